package symbolic

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/smt"
)

// An encoding gives the meaning of a row of expr's table of operators.
type encoding struct {
	arity  int
	encode func(s *Space, op expr.Op, a []*Value) (v *Value, ok smt.Term)
}

// An operator with no encoding may return anything, the same for the same operands.
var encodings = map[expr.Op]encoding{
	expr.OpNot: {1, (*Space).not},
	expr.OpEq:  {2, (*Space).equality},
	expr.OpNe:  {2, (*Space).equality},
	expr.OpLt:  {2, (*Space).ordering},
	expr.OpLe:  {2, (*Space).ordering},
	expr.OpGt:  {2, (*Space).ordering},
	expr.OpGe:  {2, (*Space).ordering},

	expr.OpNegate: {1, (*Space).negate},
	expr.OpAdd:    {2, (*Space).add},
	expr.OpSub:    {2, (*Space).subtract},
	expr.OpMul:    {2, (*Space).multiply},
	expr.OpDiv:    {2, (*Space).divide},
	expr.OpMod:    {2, (*Space).remainder},
	"int":         {1, (*Space).truncate},
	"round":       {2, (*Space).round},
	"sum":         {1, (*Space).sum},

	"dyn":          {1, (*Space).read},
	"double":       {1, (*Space).read},
	expr.OpNumber:  {1, (*Space).read},
	expr.OpText:    {1, (*Space).read},
	expr.OpSeconds: {1, (*Space).read},
	"same":         {2, (*Space).same},

	expr.OpIndex: {2, func(s *Space, _ expr.Op, a []*Value) (*Value, smt.Term) { return s.Index(a[0], a[1]) }},
	expr.OpIn:    {2, (*Space).contains},
	expr.OpSize:  {1, (*Space).measure},
	"keys":       {1, (*Space).listEntries},
	"values":     {1, (*Space).listEntries},
	"compact":    {1, (*Space).compact},
	"distinct":   {1, (*Space).onElements},
	"flatten":    {1, (*Space).onElements},
	"one":        {1, (*Space).onElements},
}

// Apply is [expr.Apply] on values that may be unknown.
func (s *Space) Apply(op expr.Op, args ...*Value) (v *Value, ok smt.Term) {
	return s.operate(&expr.Expr{Op: op}, args)
}

// operate applies an operator that needs all of its operands.
func (s *Space) operate(e *expr.Expr, a []*Value) (*Value, smt.Term) {
	if known, ok := allKnown(a); ok {
		v, err := e.Apply(known)
		if err != nil {
			return s.null, smt.False
		}
		if expr.IsJSON(v) {
			return s.Literal(v), smt.True
		}
	}
	var parts []*Part
	switch e.Op {
	case expr.OpField:
		return s.Index(a[0], s.Literal(e.Name))
	case expr.OpHas:
		_, found := s.Index(a[0], s.Literal(e.Name))
		return s.Bool(found), s.given(a)
	case expr.OpList:
		for _, v := range a {
			parts = append(parts, Single(Element{Present: smt.True, Value: v}))
		}
		return s.List(parts), smt.True
	case expr.OpObject:
		for pair := range slices.Chunk(a, 2) {
			parts = append(parts, Single(Element{smt.True, pair[0], pair[1]}))
		}
		return s.Object(parts), smt.True
	}
	if row, ok := encodings[e.Op]; ok && row.arity == len(a) {
		return row.encode(s, e.Op, a)
	}
	return s.opaqueResult(string(e.Op), a...), smt.True
}

func allKnown(values []*Value) ([]any, bool) {
	known := make([]any, len(values))
	for i, v := range values {
		if !v.isKnown {
			return nil, false
		}
		known[i] = v.known
	}
	return known, true
}

// opaqueResult stands for an operation that is not encoded.
func (s *Space) opaqueResult(name string, operands ...*Value) *Value {
	// The 0 gives even a function of nothing an argument.
	ids := []smt.Term{smt.IntOf(0)}
	for _, v := range operands {
		ids = append(ids, s.identity(v))
	}
	return &Value{term: s.apply(fmt.Sprintf("result of %s/%d", name, len(operands)), smt.Int, ids...)}
}

func (s *Space) opaqueNumber(op expr.Op, a []*Value) *Value {
	return s.Number(s.Magnitude(s.opaqueResult(string(op), a...)))
}

// given says that no operand is null.
func (s *Space) given(a []*Value) smt.Term {
	all := smt.True
	for _, v := range a {
		all = smt.And(all, smt.Not(s.IsNull(v)))
	}
	return all
}

func (s *Space) allNumeric(a []*Value) smt.Term {
	all := smt.True
	for _, v := range a {
		all = smt.And(all, s.IsNumeric(v))
	}
	return all
}

func (s *Space) not(_ expr.Op, a []*Value) (*Value, smt.Term) {
	return s.Bool(smt.Not(s.IsTrue(a[0]))), s.IsBool(a[0])
}

func (s *Space) equality(op expr.Op, a []*Value) (*Value, smt.Term) {
	return s.Bool(smt.Eq(s.Equal(a[0], a[1]), smt.BoolOf(op == expr.OpEq))), smt.True
}

// numerically is an operation's value where numbers holds, and else that of
// otherwise. Beside a sure number there is no otherwise: the operation fails.
func (s *Space) numerically(a []*Value, numbers smt.Term, value *Value, otherwise func() *Value) (*Value, smt.Term) {
	if numbers == smt.True || slices.ContainsFunc(a, func(v *Value) bool { return v.form == number }) {
		return value, numbers
	}
	someNumber := smt.False
	for _, v := range a {
		someNumber = smt.Or(someNumber, s.IsNumber(v))
	}
	return s.If(numbers, value, otherwise()), smt.And(s.given(a), smt.Implies(someNumber, numbers))
}

var orderings = map[expr.Op]func(a, b smt.Term) smt.Term{
	expr.OpLt: smt.Lt, expr.OpLe: smt.Le, expr.OpGt: smt.Gt, expr.OpGe: smt.Ge,
}

func (s *Space) ordering(op expr.Op, a []*Value) (*Value, smt.Term) {
	holds := orderings[op]
	rank := func(v *Value) smt.Term { return s.apply("rank", smt.Real, s.Key(v)) }
	byRank := func() *Value { return s.Bool(holds(rank(a[0]), rank(a[1]))) }
	return s.numerically(a, s.allNumeric(a), s.Bool(holds(s.Magnitude(a[0]), s.Magnitude(a[1]))), byRank)
}

// compute is arithmetic for the operators that also take texts, lists or times.
func (s *Space) compute(op expr.Op, a []*Value, numbers, magnitude smt.Term) (*Value, smt.Term) {
	return s.numerically(a, numbers, s.Number(magnitude), func() *Value { return s.opaqueResult(string(op), a...) })
}

func negative(t smt.Term) smt.Term { return smt.Sub(smt.IntOf(0), t) }

func (s *Space) negate(op expr.Op, a []*Value) (*Value, smt.Term) {
	return s.compute(op, a, s.allNumeric(a), negative(s.Magnitude(a[0])))
}

func (s *Space) subtract(op expr.Op, a []*Value) (*Value, smt.Term) {
	return s.compute(op, a, s.allNumeric(a), smt.Sub(s.Magnitude(a[0]), s.Magnitude(a[1])))
}

func (s *Space) add(op expr.Op, a []*Value) (*Value, smt.Term) {
	if a[0].form == list || a[1].form == list {
		left, leftOK := s.Elements(a[0])
		right, rightOK := s.Elements(a[1])
		return s.List(slices.Concat(left, right)), smt.And(leftOK, rightOK)
	}
	// Two texts are joined, even if they spell numbers.
	numbers := smt.And(s.allNumeric(a), smt.Or(s.IsNumber(a[0]), s.IsNumber(a[1])))
	return s.compute(op, a, numbers, smt.Add(s.Magnitude(a[0]), s.Magnitude(a[1])))
}

// multiply needs one known factor, since a solver may never finish with more.
func (s *Space) multiply(op expr.Op, a []*Value) (*Value, smt.Term) {
	if !a[0].isKnown && !a[1].isKnown {
		return s.opaqueNumber(op, a), s.allNumeric(a)
	}
	return s.Number(smt.Mul(s.Magnitude(a[0]), s.Magnitude(a[1]))), s.allNumeric(a)
}

// reciprocal returns 1/v for a known divisor, or nil.
func reciprocal(v *Value) *big.Rat {
	r, err := expr.Rat(v.known)
	if err != nil || r.Sign() == 0 {
		return nil
	}
	return r.Inv(r)
}

// divide needs a divisor by which every quotient ends, since others are rounded.
func (s *Space) divide(op expr.Op, a []*Value) (*Value, smt.Term) {
	ok := smt.And(s.allNumeric(a), smt.Not(smt.Eq(s.Magnitude(a[1]), smt.IntOf(0))))
	if factor := reciprocal(a[1]); factor != nil {
		if _, ends := factor.FloatPrec(); ends {
			return s.Number(smt.Mul(smt.RealOf(factor), s.Magnitude(a[0]))), ok
		}
	}
	return s.opaqueNumber(op, a), ok
}

// towardZero drops the fraction of t, after adding bias to its size.
func (s *Space) towardZero(t, bias smt.Term) smt.Term {
	t = s.script.Name(t)
	up, down := smt.Floor(smt.Add(t, bias)), smt.Floor(smt.Sub(bias, t))
	return smt.Ite(smt.Ge(t, smt.IntOf(0)), up, negative(down))
}

func (s *Space) remainder(op expr.Op, a []*Value) (*Value, smt.Term) {
	x, y := s.Magnitude(a[0]), s.Magnitude(a[1])
	ok := smt.And(s.allNumeric(a), smt.Not(smt.Eq(y, smt.IntOf(0))))
	factor := reciprocal(a[1])
	if factor == nil {
		return s.opaqueNumber(op, a), ok
	}
	times := s.towardZero(smt.Mul(smt.RealOf(factor), x), smt.IntOf(0))
	return s.Number(smt.Sub(x, smt.Mul(y, times))), ok
}

func (s *Space) truncate(op expr.Op, a []*Value) (*Value, smt.Term) {
	return s.compute(op, a, s.allNumeric(a), s.towardZero(s.Magnitude(a[0]), smt.IntOf(0)))
}

func (s *Space) round(op expr.Op, a []*Value) (*Value, smt.Term) {
	scale, err := expr.Rat(fmt.Sprint("1e", a[1].known))
	if err != nil || !a[1].isKnown {
		return s.opaqueNumber(op, a), s.allNumeric(a)
	}
	half := smt.RealOf(big.NewRat(1, 2))
	units := s.towardZero(smt.Mul(smt.RealOf(scale), s.Magnitude(a[0])), half)
	return s.Number(smt.Mul(smt.RealOf(reciprocal(s.Number(smt.RealOf(scale)))), units)), s.allNumeric(a)
}

func (s *Space) sum(op expr.Op, a []*Value) (*Value, smt.Term) {
	parts, ok := s.Elements(a[0])
	if HasFamily(parts) {
		return s.opaqueNumber(op, a), ok
	}
	total := smt.IntOf(0)
	for _, p := range parts {
		e := p.At(Only)
		total = smt.Add(total, smt.Ite(e.Present, s.Magnitude(e.Value), smt.IntOf(0)))
	}
	return s.Number(total), smt.And(ok, s.Every(parts, func(e Element) smt.Term { return s.IsNumeric(e.Value) }))
}

// read gives a value another spelling.
func (s *Space) read(op expr.Op, a []*Value) (*Value, smt.Term) {
	v := a[0]
	switch op {
	case "dyn":
		return v, smt.True
	case expr.OpText:
		return s.Text(s.Key(v)), smt.And(s.given(a), smt.Not(s.IsBool(v)), smt.Not(s.IsList(v)))
	case expr.OpSeconds:
		return s.Number(s.apply("seconds", smt.Int, s.Key(v))), s.given(a)
	}
	return s.Number(s.Magnitude(v)), s.IsNumeric(v)
}

func (s *Space) same(op expr.Op, a []*Value) (*Value, smt.Term) {
	return s.Bool(smt.And(s.given(a), s.IsTrue(s.opaqueResult(string(op), a...)))), smt.True
}

func (s *Space) contains(_ expr.Op, a []*Value) (*Value, smt.Term) {
	equals := func(e Element) smt.Term { return s.Equal(e.Value, a[0]) }
	if a[1].form == object {
		return s.Bool(s.Any(s.replace(a[1].parts, keyOfElement), equals)), smt.True
	}
	parts, ok := s.Elements(a[1])
	return s.Bool(s.Any(parts, equals)), ok
}

func (s *Space) measure(_ expr.Op, a []*Value) (*Value, smt.Term) {
	return s.Number(s.Size(a[0])), s.given(a)
}

func (s *Space) listEntries(op expr.Op, a []*Value) (*Value, smt.Term) {
	if op == "keys" {
		return s.entries(a[0], keyOfElement, string(op)), s.given(a)
	}
	return s.entries(a[0], valueOfElement, string(op)), s.given(a)
}

func (s *Space) compact(op expr.Op, a []*Value) (*Value, smt.Term) {
	if a[0].form != object {
		return s.opaqueResult(string(op), a...), s.given(a)
	}
	kept := s.Where(a[0].parts, func(e Element) smt.Term { return smt.Not(s.IsNull(e.Value)) })
	return &Value{form: object, parts: kept}, smt.True
}

func (s *Space) onElements(op expr.Op, a []*Value) (*Value, smt.Term) {
	parts, within := s.Elements(a[0])
	switch op {
	case "distinct":
		return s.List(s.unique(parts, valueOfElement, true)), within
	case "flatten":
		flat, ok := s.flatten(parts)
		return flat, smt.And(within, ok)
	}
	first := s.Some(parts, always)
	alike := s.Every(parts, func(e Element) smt.Term { return s.Equal(e.Value, first.Value) })
	return first.Value, smt.And(within, first.Present, alike)
}
