package encode

import (
	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/expr/symbolic"
	"github.com/tracebench/tracebench/internal/smt"
)

// Eval returns the term for an expression at this call, in the state before it.
func (ev *Event) Eval(x *expr.Expr) smt.Term {
	v, _ := ev.enc.Space.Eval(x, ev.reference)
	return ev.enc.Term(v, x.Type)
}

func (ev *Event) reference(x *expr.Expr, key *symbolic.Value) *symbolic.Value {
	var term smt.Term
	switch x.Op {
	case expr.OpArg:
		term = ev.field(x.Op, ev.Arg, x.Path, x.Type)
	case expr.OpOutput:
		term = ev.field(x.Op, ev.Output, x.Path, x.Type)
	case expr.OpConfirmed:
		term = ev.Confirmed
	case expr.OpEntry:
		term = ev.read(place{ev.enc.model.Var(x.Name), ev.enc.Space.Key(key)})
	default:
		term = ev.read(place{ev.enc.model.Var(x.Name), noKey})
	}
	return ev.enc.value(term, x.Type)
}

// value is the inverse of Term.
func (e *Encoder) value(term smt.Term, t expr.Type) *symbolic.Value {
	switch t.Sort() {
	case expr.Bool:
		return e.Space.Bool(term)
	case expr.ID:
		return e.Space.Text(term)
	case expr.List:
		return e.Space.Sized(term)
	}
	return e.Space.Number(term)
}

// Term returns what a model sees of a value that it declares as t. If the value
// is of another type, that may be anything.
func (e *Encoder) Term(v *symbolic.Value, t expr.Type) smt.Term {
	switch t {
	case expr.Bool:
		return e.Space.IsTrue(v)
	case expr.ID, expr.Enum:
		return e.Space.Key(v)
	case expr.List:
		return e.Space.Size(v)
	}
	return e.Space.Magnitude(v)
}
