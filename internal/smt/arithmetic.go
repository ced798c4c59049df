package smt

import "math/big"

// ToReal widens an Int term and leaves any other as it is.
func ToReal(a Term) Term {
	if a.sort != Int {
		return a
	}
	if r, ok := a.Number(); ok {
		return RealOf(r)
	}
	return apply(Real, "to_real", a)
}

func widen(a, b Term) (Term, Term) {
	if a.sort == Real || b.sort == Real {
		return ToReal(a), ToReal(b)
	}
	return a, b
}

func numbers(a, b Term) (x, y *big.Rat, ok bool) {
	if a.number == "" || b.number == "" {
		return nil, nil, false
	}
	x, _ = a.Number()
	y, _ = b.Number()
	return x, y, true
}

// Lt is a < b.
func Lt(a, b Term) Term {
	a, b = widen(a, b)
	if x, y, ok := numbers(a, b); ok {
		return BoolOf(x.Cmp(y) < 0)
	}
	if a == b {
		return False
	}
	return apply(Bool, "<", a, b)
}

// Le is a <= b.
func Le(a, b Term) Term { return Not(Lt(b, a)) }

// Gt is a > b.
func Gt(a, b Term) Term { return Lt(b, a) }

// Ge is a >= b.
func Ge(a, b Term) Term { return Le(b, a) }

// Add is the sum, 0 for no terms.
func Add(terms ...Term) Term {
	sum := IntOf(0)
	for _, t := range terms {
		if sum, t = widen(sum, t); sum.number == "0" {
			sum = t
		} else {
			sum = arithmetic("+", (*big.Rat).Add, sum, t)
		}
	}
	return sum
}

// Sub is a - b.
func Sub(a, b Term) Term { return arithmetic("-", (*big.Rat).Sub, a, b) }

// Mul is a * b. Unless one operand is a literal, the solver may have to answer
// unknown.
func Mul(a, b Term) Term { return arithmetic("*", (*big.Rat).Mul, a, b) }

func arithmetic(op string, fold func(z, x, y *big.Rat) *big.Rat, a, b Term) Term {
	a, b = widen(a, b)
	if x, y, ok := numbers(a, b); ok {
		return literal(fold(x, x, y), a.sort)
	}
	return apply(a.sort, op, a, b)
}

// Floor is the greatest Int that is at most a.
func Floor(a Term) Term {
	if a.sort == Int {
		return a
	}
	if r, ok := a.Number(); ok {
		return NumberOf(new(big.Rat).SetInt(new(big.Int).Div(r.Num(), r.Denom())))
	}
	return apply(Int, "to_int", a)
}
