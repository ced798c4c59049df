package toolio

import (
	"fmt"
	"strings"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/trace"
)

// IsPreview reports whether the tool declares that this call changed nothing.
// A condition that cannot be evaluated is not met, so the call stays a write.
func IsPreview(tool *trace.Tool, call *trace.Call) bool {
	if tool == nil || tool.Previews == "" {
		return false
	}
	vars := map[string]any{argsVar: call.Args}
	if call.HasOutput {
		vars[outputVar] = call.Output
	}
	met, err := expr.Eval(tool.Previews, func(name string) (any, bool) {
		v, ok := vars[name]
		return v, ok
	})
	return err == nil && met == true
}

// CheckPreviews refuses a condition that does not look at the call.
func CheckPreviews(condition string) error {
	names := expr.Names(condition)
	valid := len(names) > 0
	for _, name := range names {
		variable, _, _ := strings.Cut(name, ".")
		valid = valid && (variable == argsVar || variable == outputVar)
	}
	if !valid {
		return fmt.Errorf("got %.80q, want a condition on args and output, such as args.dry_run == true", condition)
	}
	return nil
}
