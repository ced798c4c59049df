package bench

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/baselines"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/compiler/deps"
	"github.com/tracebench/tracebench/internal/text/plain"
	"github.com/tracebench/tracebench/trace"
)

// MethodOptions configure a built-in method. The zero value gives the defaults.
type MethodOptions struct {
	// Label, if set, is the name that results give the method.
	Label string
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
		return labelMethod(deps.NewMethod(name == "compiler-hard"), opts.Label), nil
	}
	if m, ok := baselines.New(name, baselines.Options{Threshold: opts.Threshold, Seed: opts.Seed}); ok {
		return labelMethod(m, opts.Label), nil
	}
	return nil, unknown("method", name, MethodNames())
}

// A labelledMethod is a built-in method under another name.
type labelledMethod struct {
	harness.Method
	label string
}

func (m labelledMethod) Name() string { return m.label }

func (m labelledMethod) Parameters() map[string]string {
	if p, ok := m.Method.(interface{ Parameters() map[string]string }); ok {
		return p.Parameters()
	}
	return nil
}

// A labelledLearner is apart, since every learner costs a pass over the data.
type labelledLearner struct {
	labelledMethod
	learner harness.Learner
}

func (m labelledLearner) Learn(ctx context.Context, corpus iter.Seq[*trace.Trace]) error {
	return m.learner.Learn(ctx, corpus)
}

func labelMethod(m harness.Method, label string) harness.Method {
	if label == "" {
		return m
	}
	named := labelledMethod{Method: m, label: label}
	if learner, ok := m.(harness.Learner); ok {
		return labelledLearner{labelledMethod: named, learner: learner}
	}
	return named
}

func unknown(what, name string, known []string) error {
	hint := ""
	if near := plain.Nearest(name, known); near != "" {
		hint = fmt.Sprintf(" (did you mean %s?)", near)
	}
	return fmt.Errorf("unknown %s %q%s: want one of %s", what, name, hint, strings.Join(known, ", "))
}
