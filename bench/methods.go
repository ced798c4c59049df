package bench

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/baselines"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/compiler/deps"
	"github.com/tracebench/tracebench/internal/text/plain"
)

// MethodOptions configure a built-in method. The zero value gives the defaults.
type MethodOptions struct {
	// Threshold is the least number of traces in which a pair of tools must
	// occur, for directly-follows and recurring-pairs.
	Threshold int
	// Seed drives the method named random.
	Seed uint64
}

// MethodNames lists the built-in methods.
func MethodNames() []string {
	return slices.Concat([]string{"compiler", "compiler-hard"}, baselines.Names())
}

// Method returns a new instance of the named built-in method.
func Method(name string, opts MethodOptions) (harness.Method, error) {
	if opts.Threshold < 0 {
		return nil, fmt.Errorf("got threshold %d, want a number of traces, or 0 for the default", opts.Threshold)
	}
	if name == "compiler" || name == "compiler-hard" {
		return deps.NewMethod(name == "compiler-hard"), nil
	}
	if m, ok := baselines.New(name, baselines.Options{Threshold: opts.Threshold, Seed: opts.Seed}); ok {
		return m, nil
	}
	return nil, unknown("method", name, MethodNames())
}

func unknown(what, name string, known []string) error {
	hint := ""
	if near := plain.Nearest(name, known); near != "" {
		hint = fmt.Sprintf(" (did you mean %s?)", near)
	}
	return fmt.Errorf("unknown %s %q%s: want one of %s", what, name, hint, strings.Join(known, ", "))
}
