// Package smt builds SMT-LIB 2 queries and puts them to a solver.
//
// A query holds generated symbols and numbers only, so no text from a user's
// file can change its meaning.
package smt

import (
	"math/big"
	"strings"
)

// A Sort is the type of a term.
type Sort string

// The sorts. Where Int and Real meet, the constructors widen the Int.
const (
	Bool Sort = "Bool"
	Int  Sort = "Int"
	Real Sort = "Real"
)

// A Term is an expression. Terms compare with ==, and constructors fold
// constants. A term repeats the text of its operands: pass one that is used
// more than once through Script.Name.
type Term struct {
	text   string
	sort   Sort
	number string // The value of a numeric literal, as a fraction.
}

// The boolean literals.
var (
	True  = Term{text: "true", sort: Bool}
	False = Term{text: "false", sort: Bool}
)

func (t Term) String() string { return t.text }

// Sort returns the term's sort, which is empty for the zero Term.
func (t Term) Sort() Sort { return t.sort }

// Number returns the value of a numeric literal.
func (t Term) Number() (*big.Rat, bool) { return new(big.Rat).SetString(t.number) }

// BoolOf returns True or False.
func BoolOf(b bool) Term {
	if b {
		return True
	}
	return False
}

// IntOf returns an Int literal.
func IntOf(n int) Term { return literal(big.NewRat(int64(n), 1), Int) }

// RealOf returns a Real literal.
func RealOf(r *big.Rat) Term { return literal(r, Real) }

// NumberOf returns an Int literal if r is whole, and else a Real one.
func NumberOf(r *big.Rat) Term {
	if r.IsInt() {
		return literal(r, Int)
	}
	return RealOf(r)
}

func literal(r *big.Rat, sort Sort) Term {
	text := new(big.Int).Abs(r.Num()).String()
	if sort == Real {
		text += ".0"
		if !r.IsInt() {
			text = "(/ " + text + " " + r.Denom().String() + ".0)"
		}
	}
	if r.Sign() < 0 {
		text = "(- " + text + ")"
	}
	return Term{text, sort, r.RatString()}
}

func apply(sort Sort, op string, args ...Term) Term {
	var b strings.Builder
	b.WriteString("(" + op)
	for _, a := range args {
		b.WriteByte(' ')
		b.WriteString(a.text)
	}
	b.WriteByte(')')
	return Term{text: b.String(), sort: sort}
}

// Not negates a term.
func Not(a Term) Term {
	if a == True || a == False {
		return BoolOf(a == False)
	}
	if inner, ok := strings.CutPrefix(a.text, "(not "); ok {
		return Term{text: inner[:len(inner)-1], sort: Bool}
	}
	return apply(Bool, "not", a)
}

// And is True for no terms.
func And(terms ...Term) Term { return connect("and", True, terms) }

// Or is False for no terms.
func Or(terms ...Term) Term { return connect("or", False, terms) }

func connect(op string, neutral Term, terms []Term) Term {
	var kept []Term
	seen := map[Term]bool{neutral: true}
	for _, t := range terms {
		if t == Not(neutral) {
			return t
		}
		if !seen[t] {
			seen[t] = true
			kept = append(kept, t)
		}
	}
	switch len(kept) {
	case 0:
		return neutral
	case 1:
		return kept[0]
	}
	return apply(Bool, op, kept...)
}

// Implies is "if a then b".
func Implies(a, b Term) Term { return Or(Not(a), b) }

// Ite is "if cond then a else b".
func Ite(cond, a, b Term) Term {
	a, b = widen(a, b)
	switch {
	case cond == True || a == b:
		return a
	case cond == False:
		return b
	case a == True:
		return Or(cond, b)
	case b == False:
		return And(cond, a)
	}
	return apply(a.sort, "ite", cond, a, b)
}

// Eq is equality.
func Eq(a, b Term) Term {
	a, b = widen(a, b)
	switch {
	case a == b:
		return True
	case a.number != "" && b.number != "":
		return False
	case a == True:
		return b
	case b == True:
		return a
	case a == False:
		return Not(b)
	case b == False:
		return Not(a)
	}
	return apply(Bool, "=", a, b)
}

// Distinct says that no two terms, all of one sort, are equal.
func Distinct(terms ...Term) Term {
	if len(terms) < 2 {
		return True
	}
	return apply(Bool, "distinct", terms...)
}
