package soundness

import (
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"time"
)

// Neighbours here are one float64, or one id only if text is read as a number.
var orderIDs = []string{
	"101", "102", "7", "0101", "101.0", "W1", "w1", "W2", "W3", "20", "3",
	"9007199254740992", "9007199254740993", "18446744073709551616", "18446744073709551617",
}

var (
	// Sums and products of these are inexact as float64.
	decimals = []string{"0.1", "0.2", "0.7", "1.1", "19.99", "100", "0.30000000000000000001", "9007199254740993"}
	// These are around 2^53 and 2^63, where float64 and int64 end.
	integers = []string{"3", "1000", "9007199254740992", "9007199254740993", "9223372036854775807"}
	statuses = []string{"pending", "pending", "pending", "shipped", "paid"}
	users    = []string{"42", "42", "42", "9007199254740992", "9007199254740993", "jo"}
	// These are cutOff itself, in three spellings, and the instants around it.
	times = []string{
		"2024-05-14T00:00:00", "2024-05-14", "2024-05-13T19:00:00-05:00",
		"2024-05-13T23:59:59", "2024-05-14T00:00:01Z", "2024-05-14T01:00:00+02:00", "2024-05-13T23:00:00-02:00",
	}
)

const (
	cutOff = "2024-05-14T00:00:00"
	// places is more than any product of the numbers above has.
	places = 60
	// longestList is past the longest that the verifier searches.
	longestList = 14
)

// dice make every random choice.
type dice struct{ *rand.Rand }

func newDice(seed, stream int) dice {
	return dice{rand.New(rand.NewPCG(uint64(seed), uint64(stream)))}
}

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

// near returns the edge, or a number that is a step from it.
func (d dice) near(edge *big.Rat, steps ...string) *big.Rat {
	if d.oneIn(3) {
		return edge
	}
	return add(edge, rat(d.pick("", "-")+d.pick(steps...)))
}

func (d dice) amount(edge *big.Rat) *big.Rat {
	return d.near(edge, "0.000000000000000000001", "0.01", "0.1", "0.7", "1")
}

// spell gives an id as text or, if its digits are those of a JSON integer, as either.
func (d dice) spell(id string) any {
	if isInteger(id) && d.oneIn(2) {
		return json.Number(id)
	}
	return id
}

// idLiteral is spell for an expression, whose integers end at 2^63.
func (d dice) idLiteral(id string) string {
	if isInteger(id) && rat(id).Num().IsInt64() && d.oneIn(2) {
		return id
	}
	return fmt.Sprintf("%q", id)
}

// idList is short or long, with or without repeats, and may be the ids given.
func (d dice) idList(likely []string) []string {
	size := d.IntN(4)
	if d.oneIn(3) {
		size = d.IntN(longestList + 1)
	}
	from := orderIDs
	if d.oneIn(2) {
		from = likely
	}
	var list []string
	for _, i := range d.Perm(len(from)) {
		list = append(list, from[i])
	}
	if size <= len(list) && d.oneIn(2) {
		return list[:size]
	}
	list = nil
	for range size {
		list = append(list, d.pick(from...))
	}
	return list
}

func (d dice) spellAll(ids []string) []any {
	list := []any{}
	for _, id := range ids {
		list = append(list, d.spell(id))
	}
	return list
}

// A comparison is an operator, with the signs of a difference for which it holds.
type comparison struct {
	op                  string
	below, equal, above bool
}

func (d dice) comparison() comparison {
	all := []comparison{
		{"<", true, false, false}, {"<=", true, true, false}, {">", false, false, true},
		{">=", false, true, true}, {"==", false, true, false}, {"!=", true, false, true},
	}
	return all[d.IntN(len(all))]
}

func (c comparison) holds(sign int) bool {
	return sign < 0 && c.below || sign == 0 && c.equal || sign > 0 && c.above
}

func isInteger(id string) bool {
	n, ok := new(big.Int).SetString(id, 10)
	return ok && n.String() == id
}

func rat(text string) *big.Rat {
	r, ok := new(big.Rat).SetString(text)
	if !ok {
		panic("not a number: " + text)
	}
	return r
}

func add(a, b *big.Rat) *big.Rat { return new(big.Rat).Add(a, b) }

func mul(a, b *big.Rat) *big.Rat { return new(big.Rat).Mul(a, b) }

func digits(r *big.Rat) string {
	return strings.TrimSuffix(strings.TrimRight(r.FloatString(places), "0"), ".")
}

func number(r *big.Rat) json.Number { return json.Number(digits(r)) }

// literal spells an integer past 2^63 as a decimal, which is how CEL can hold it.
func literal(r *big.Rat) string {
	if r.IsInt() && !r.Num().IsInt64() {
		return digits(r) + ".0"
	}
	return digits(r)
}

func instant(text string) time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t
		}
	}
	panic("not a time: " + text)
}
