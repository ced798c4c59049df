package engine

import (
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/workflow"
)

// leastDerived is the length below which a part of a secret is in other texts by chance.
const leastDerived = 4

// noteDerived takes a text for a secret if it was computed from one, as by cutting
// or encoding it, and from no tool's output. A text that holds the secret whole is masked in part already.
func (j *job) noteDerived(source string, v any) {
	text, _ := v.(string)
	hasSecret := slices.ContainsFunc(j.workflow.Inputs, func(in workflow.Input) bool { return in.Secret })
	if !hasSecret || len(text) < leastDerived || j.run.replaying {
		return
	}
	fromSecret, fromOutput := j.origins(source, map[string]bool{})
	if fromSecret && !fromOutput && !j.run.secrets.Holds(text) {
		j.run.secrets.AddCredential(text)
	}
}

func (j *job) origins(source string, seen map[string]bool) (fromSecret, fromOutput bool) {
	tree, err := expr.Parse(source)
	if err != nil {
		return false, false
	}
	for _, name := range withoutConditions(tree).Names() {
		input, isInput := strings.CutPrefix(name, workflow.InputsVar+".")
		s := j.steps[name]
		switch {
		case isInput:
			in := j.workflow.Input(input)
			fromSecret = fromSecret || in != nil && in.Secret
		case s == nil || seen[name]:
		case s.Kind == workflow.TransformNode:
			seen[name] = true
			secret, output := j.origins(s.Expr, seen)
			fromSecret = fromSecret || secret
			fromOutput = fromOutput || output
		default:
			fromOutput = true
		}
	}
	return fromSecret, fromOutput
}

// withoutConditions leaves what a value is made of. One that a secret only chooses holds none of it.
func withoutConditions(e *expr.Expr) *expr.Expr {
	parts := e.Args
	if e.Op == expr.OpIf {
		parts = parts[1:]
	}
	bare := *e
	bare.Args = nil
	for _, part := range parts {
		bare.Args = append(bare.Args, withoutConditions(part))
	}
	return &bare
}
