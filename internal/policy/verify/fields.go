package verify

import (
	"maps"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/expr/symbolic"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/policy/encode"
	"github.com/tracebench/tracebench/internal/smt"
)

// encodeCall shows the model one call of a pass: the one that fetches page.
func (r *runs) encodeCall(n *node, p *pass, page symbolic.Element, isNew smt.Term) encode.Call {
	args := p.args
	if n.Pages != nil {
		args = maps.Clone(args)
		args[n.Pages.Arg] = page.Key
	}
	if len(r.tool(n.Node).Output) > 0 {
		r.script.Assert(smt.Not(r.space.IsNull(page.Value)))
	}
	return encode.Call{
		Tool:      n.Tool,
		Active:    smt.And(n.ready, p.due, page.Present, isNew),
		Confirmed: r.confirmed(n, p),
		Arg:       func(path jsonval.Path, t expr.Type) smt.Term { return r.argument(args, path, t) },
		Output:    func(path jsonval.Path, t expr.Type) smt.Term { return r.output(page.Value, path, t) },
	}
}

// argument lets one that was left out, or is not of its declared type, be
// anything: what the tool makes of it is not known.
func (r *runs) argument(args map[string]*symbolic.Value, path jsonval.Path, t expr.Type) smt.Term {
	if len(path) == 0 || args[path[0].Key] == nil {
		return smt.Term{}
	}
	v, given := r.part(args[path[0].Key], path[1:])
	term, typed := r.read(v, t)
	given = smt.And(given, typed)
	if given == smt.True {
		return term
	}
	other := r.script.Declare(encode.Sort(t), "an argument left out")
	if t == expr.List {
		r.script.Assert(smt.Ge(other, smt.IntOf(0)))
	}
	return smt.Ite(given, term, other)
}

// output takes a field to be null or of its declared type.
func (r *runs) output(whole *symbolic.Value, path jsonval.Path, t expr.Type) smt.Term {
	v, _ := r.part(whole, path)
	term, typed := r.read(v, t)
	if t == expr.Int {
		var isWhole smt.Term
		term, isWhole = r.space.Whole(v)
		typed = smt.And(typed, isWhole)
	}
	r.script.Assert(smt.Or(r.space.IsNull(v), typed))
	return term
}

// read is expr.Read: the term for v as a value of type t, and whether it is one.
func (r *runs) read(v *symbolic.Value, t expr.Type) (term, typed smt.Term) {
	switch t {
	case expr.Bool:
		typed = r.space.IsBool(v)
	case expr.List:
		typed = smt.True
	case expr.ID, expr.Enum:
		_, typed = r.space.Apply(t.Reader(), v)
	default:
		v, typed = r.space.Apply(t.Reader(), v)
	}
	return r.encoder.Term(v, t), typed
}

func (r *runs) part(v *symbolic.Value, path jsonval.Path) (part *symbolic.Value, given smt.Term) {
	given = smt.True
	for _, step := range path {
		var key any = step.Key
		if step.InList {
			key = jsonval.Int(step.Index)
		}
		var found smt.Term
		v, found = r.space.Index(v, r.space.Literal(key))
		given = smt.And(given, found)
	}
	return v, smt.And(given, smt.Not(r.space.IsNull(v)))
}
