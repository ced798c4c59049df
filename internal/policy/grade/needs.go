package grade

import (
	"slices"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/policy"
)

// needs holds what some rules turn on, directly or through the state.
type needs struct {
	model *policy.Model
	vars  map[string]bool
	// reads holds each tool's expressions for an argument or an output field.
	reads map[string][]*expr.Expr
}

func needsOf(m *policy.Model, rules []string) *needs {
	n := &needs{model: m, vars: map[string]bool{}, reads: map[string][]*expr.Expr{}}
	for _, tool := range m.Tools {
		for _, r := range tool.Requires {
			if slices.Contains(rules, r.Rule) {
				n.addExprs(tool, r.That)
			}
		}
	}
	return n
}

func (n *needs) addExprs(tool *policy.Tool, exprs ...*expr.Expr) {
	for _, whole := range exprs {
		if whole == nil {
			continue
		}
		whole.Walk(func(e *expr.Expr) {
			switch e.Op {
			case expr.OpArg, expr.OpOutput:
				n.reads[tool.Name] = append(n.reads[tool.Name], e)
			case expr.OpVar, expr.OpEntry:
				n.addVar(e.Name)
			}
		})
	}
}

func (n *needs) addVar(name string) {
	if n.vars[name] {
		return
	}
	n.vars[name] = true
	for _, tool := range n.model.Tools {
		for _, r := range tool.Reveals {
			if r.Fact.Name == name {
				n.addExprs(tool, r.Fact, r.Is)
			}
		}
		for _, e := range tool.Effects {
			if e.Set.Name == name {
				n.addExprs(tool, e.Set, e.To, e.When)
			}
		}
	}
}

// has reports whether the rules read the field, or something inside it.
func (n *needs) has(f *field) bool {
	path := f.path()
	sameStep := func(a, b jsonval.Step) bool { return a.InList == b.InList && a.Key == b.Key }
	return slices.ContainsFunc(n.reads[f.tool], func(e *expr.Expr) bool {
		if (e.Op == expr.OpOutput) != f.output || len(e.Path) < len(path) {
			return false
		}
		return slices.EqualFunc(e.Path[:len(path)], path, sameStep)
	})
}
