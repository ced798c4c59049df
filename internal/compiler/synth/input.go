package synth

import (
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/text/words"
	"github.com/tracebench/tracebench/internal/workflow"
)

// typed reports whether the user gave a cell's value before any output did.
func typed(c cell) bool {
	parts := c.parts()
	return len(parts) > 0 && !slices.ContainsFunc(parts, func(part any) bool {
		heard := c.step.Heard
		normal, _ := denoise.Normal(part)
		for _, s := range c.job.Steps {
			if s.Index < c.step.Index && len(s.Find(normal)) > 0 {
				heard = s.Heard
				break
			}
		}
		return !c.job.Run.States(heard, part)
	})
}

// unsupplied returns the cells whose value neither the user nor the context gave.
// A word that every context has is no input, but an id there may say who is signed in.
func (t target) unsupplied() []cell {
	personal := !t.coarse() && (t.distinct() > 1 || t.identifies())
	_, rest := t.split(func(c cell) bool {
		return typed(c) || personal && len(c.parts()) > 0 && c.job.Run.InContext(c.value)
	})
	return rest
}

// stated is a value that the user, or the context, always gives.
func (b *builder) stated(t target) (term, bool) {
	if t.set || !t.steady() || len(t.unsupplied()) > 0 {
		return term{}, false
	}
	return b.recased(t, b.input(t, t.source())), true
}

// mostlyStated takes a value that nothing else explains for the user's, when
// they gave it in nearly every run. A credential is always asked of them.
func (b *builder) mostlyStated(t target) (term, bool) {
	// An object that holds a credential among other things is explained field by field.
	_, divisible := t.fields()
	example := t.cells[0].value
	credential := t.secret() || (!divisible || t.optional) && !b.public(example)
	exceptions := len(t.unsupplied())
	usual := few(exceptions, len(t.cells))
	if t.writes() {
		usual = rare(exceptions, len(t.cells)) && t.identifies()
	}
	if t.set || !t.steady() || !usual && (!credential || denoise.IsMasked(example)) {
		return term{}, false
	}
	return b.input(t, t.source()), true
}

func (b *builder) input(t target, source *workflow.Source) term {
	in := workflow.Input{
		Name: t.name(), Type: t.kind(), Description: b.describe(t), Source: source,
		Optional: t.optional || t.guard != "",
		Secret:   t.secret() || slices.ContainsFunc(t.cells, func(c cell) bool { return !b.public(c.value) }),
	}
	if enum := t.enum(); enum != nil && in.Type != "array" {
		in.Enum = expr.Literal(enum)
	}
	return term{cel: b.addInput(in), class: workflow.UserInput}
}

func (b *builder) describe(t target) string {
	about, _ := t.schema()["description"].(string)
	return b.secrets.Scrub(about)
}

// recased adds the change of case that the agent always made to what it was told.
func (b *builder) recased(t target, in term) term {
	changed, _ := t.split(func(c cell) bool {
		text, ok := c.value.(string)
		return ok && !strings.Contains(c.heard(), text) && words.Contains(c.heard(), text)
	})
	if len(changed) > 0 && !t.optional && t.enum() == nil {
		for _, f := range []string{"lower", "upper"} {
			if v := in.computed(f + "(" + in.cel + ")"); t.holds(v.cel) {
				return v
			}
		}
	}
	return in
}
