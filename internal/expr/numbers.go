package expr

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/text/amounts"
)

const (
	// maxDigits keeps arithmetic quick. It is more than any float64 needs.
	maxDigits = 1000
	// quotientPlaces is where a quotient that never ends, such as 1/3, is rounded.
	quotientPlaces = 20
)

var (
	jsonNumber = regexp.MustCompile(`^-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?$`)
	// decimalText also allows the leading zeros and the plus sign of padded fields.
	decimalText = regexp.MustCompile(`^\+?(-?)0*([0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)$`)

	errDivision = errors.New("division by zero")
)

// AsNumber returns the number that v is, or that it spells if it is text.
func AsNumber(v any) (json.Number, bool) {
	switch v := v.(type) {
	case json.Number:
		return v, true
	case string:
		if jsonNumber.MatchString(v) {
			return json.Number(v), true
		}
		if m := decimalText.FindStringSubmatch(strings.TrimSpace(v)); m != nil {
			return json.Number(m[1] + m[2]), true
		}
	}
	return "", false
}

// Rat returns the exact value of what [AsNumber] reads.
func Rat(v any) (*big.Rat, error) {
	n, ok := AsNumber(v)
	if !ok {
		return nil, mismatch(v, "a number")
	}
	// The plain spelling keeps an exponent only if it is huge.
	plain := jsonval.Number(n)
	if len(plain) <= maxDigits && !strings.ContainsAny(plain, "eE") {
		if r, ok := new(big.Rat).SetString(plain); ok {
			return r, nil
		}
	}
	return nil, fmt.Errorf("got the number %.20s..., which is too long to compute with", plain)
}

// FromRat returns r as a JSON number, exactly if its digits end.
func FromRat(r *big.Rat) json.Number {
	places, exact := r.FloatPrec()
	if !exact {
		// A small quotient keeps as many digits as one near 1 does.
		zeros := len(r.Denom().String()) - len(new(big.Int).Abs(r.Num()).String())
		places = quotientPlaces + max(0, zeros)
	}
	return json.Number(jsonval.Number(json.Number(r.FloatString(places))))
}

func rats(a, b any) (x, y *big.Rat, err error) {
	x, err = Rat(a)
	if err != nil {
		return nil, nil, err
	}
	y, err = Rat(b)
	return x, y, err
}

func arithmetic(op func(z, x, y *big.Rat) *big.Rat) func([]any) (any, error) {
	return func(a []any) (any, error) {
		x, y, err := rats(a[0], a[1])
		if err != nil {
			return nil, err
		}
		return FromRat(op(x, x, y)), nil
	}
}

// add also joins two texts, or two lists.
func add(a []any) (any, error) {
	switch x := a[0].(type) {
	case string:
		if y, ok := a[1].(string); ok {
			return x + y, nil
		}
	case []any:
		y, err := asList(a[1])
		return append(slices.Clip(x), y...), err
	}
	return arithmetic((*big.Rat).Add)(a)
}

func negate(a []any) (any, error) {
	return arithmetic((*big.Rat).Sub)([]any{jsonval.Int(0), a[0]})
}

// quotient returns both operands too.
func quotient(a []any) (q, x, y *big.Rat, err error) {
	x, y, err = rats(a[0], a[1])
	if err != nil {
		return nil, nil, nil, err
	}
	if y.Sign() == 0 {
		return nil, nil, nil, errDivision
	}
	return new(big.Rat).Quo(x, y), x, y, nil
}

func divide(a []any) (any, error) {
	q, _, _, err := quotient(a)
	if err != nil {
		return nil, err
	}
	return FromRat(q), nil
}

// remainder has the sign of the dividend, as in CEL.
func remainder(a []any) (any, error) {
	q, x, y, err := quotient(a)
	if err != nil {
		return nil, err
	}
	return FromRat(x.Sub(x, y.Mul(y, wholePart(q)))), nil
}

func wholePart(r *big.Rat) *big.Rat {
	return new(big.Rat).SetInt(new(big.Int).Quo(r.Num(), r.Denom()))
}

func truncate(a []any) (any, error) {
	r, err := Rat(a[0])
	if err != nil {
		return nil, err
	}
	return FromRat(wholePart(r)), nil
}

func number(a []any) (any, error) {
	n, ok := AsNumber(a[0])
	if !ok {
		return nil, fmt.Errorf("got %.60s, want a number", jsonval.Text(a[0]))
	}
	// The plain spelling, since a tool may refuse 1e3 or 10.0 for a whole number.
	return json.Number(jsonval.Number(n)), nil
}

// amountIn makes an operator that reads numbers in one form.
func amountIn(form amounts.Form, example string) func([]any) (any, error) {
	return func(a []any) (any, error) {
		// The point of a JSON number never separates thousands.
		if _, isNumber := a[0].(json.Number); isNumber {
			return number(a)
		}
		text, err := asText(a[0])
		if err != nil {
			return nil, err
		}
		r, ok := form.Read(strings.TrimSpace(text))
		if !ok {
			return nil, fmt.Errorf("got %.60q, want a number such as %s", text, example)
		}
		return FromRat(r), nil
	}
}

func sum(a []any) (any, error) {
	list, err := asList(a[0])
	if err != nil {
		return nil, err
	}
	total := new(big.Rat)
	for _, item := range list {
		r, err := Rat(item)
		if err != nil {
			return nil, fmt.Errorf("want a list of numbers: %w", err)
		}
		total.Add(total, r)
	}
	return FromRat(total), nil
}

// round takes a half away from zero. Negative places round to tens, hundreds and so on.
func round(a []any) (any, error) {
	x, err := Rat(a[0])
	if err != nil {
		return nil, err
	}
	places, err := smallInt(a[1])
	if err != nil {
		return nil, err
	}
	scale, err := Rat(json.Number(fmt.Sprint("1e", places)))
	if err != nil {
		return nil, err
	}
	x.SetString(x.Mul(x, scale).FloatString(0))
	return FromRat(x.Quo(x, scale)), nil
}

// smallInt reads an index or a count.
func smallInt(v any) (int, error) {
	r, err := Rat(v)
	if err != nil {
		return 0, err
	}
	if !r.IsInt() || !r.Num().IsInt64() {
		return 0, fmt.Errorf("got %.20s, want a whole number", FromRat(r))
	}
	return int(r.Num().Int64()), nil
}
