package deps

import (
	"cmp"
	"slices"
)

// A seat is something that only one token can have: a field of a call, or, if
// call is negative, one token's own right to share its best field.
type seat struct{ call, field int }

// assign gives each token one of its options, best first in ranked, so that the
// total score is greatest and sharing a field has its price. It is the
// Hungarian method by shortest augmenting paths, on the sparse graph.
func assign(ranked [][]option) []option {
	a := assignment{ranked: ranked, held: make([]seat, len(ranked)), holder: map[seat]int{}, price: map[seat]float64{}}
	chosen := make([]option, len(ranked))
	for i := range ranked {
		if len(ranked[i]) > 0 {
			a.augment(i)
		}
	}
	for i, s := range a.held {
		switch {
		case len(ranked[i]) == 0:
			chosen[i].call = -1
		case s.call < 0:
			chosen[i] = bestShared(ranked[i])
		default:
			chosen[i] = option{call: s.call, field: s.field}
		}
	}
	return chosen
}

// bestShared returns the option that is best if its field must be shared.
func bestShared(options []option) option {
	return slices.MaxFunc(options, func(a, b option) int { return cmp.Compare(a.sharedScore(), b.sharedScore()) })
}

type assignment struct {
	ranked [][]option
	held   []seat
	holder map[seat]int
	price  map[seat]float64
}

// offers calls f with each seat of a token and what it would cost.
func (a *assignment) offers(token int, f func(seat, float64)) {
	for _, o := range a.ranked[token] {
		s := seat{o.call, o.field}
		f(s, a.price[s]-o.score)
	}
	f(seat{-1, token}, a.price[seat{-1, token}]-bestShared(a.ranked[token]).sharedScore())
}

func (a *assignment) augment(start int) {
	type reach struct {
		seat seat
		cost float64
		by   int
		done bool
	}
	var reached []reach
	find := func(s seat) int { return slices.IndexFunc(reached, func(r reach) bool { return r.seat == s }) }
	token, base, end := start, 0.0, 0
	for {
		a.offers(token, func(s seat, cost float64) {
			if i := find(s); i < 0 {
				reached = append(reached, reach{seat: s, cost: base + cost, by: token})
			} else if !reached[i].done && base+cost < reached[i].cost {
				reached[i].cost, reached[i].by = base+cost, token
			}
		})
		end = -1
		for i, r := range reached {
			if !r.done && (end < 0 || r.cost < reached[end].cost) {
				end = i
			}
		}
		reached[end].done = true
		next, taken := a.holder[reached[end].seat]
		if !taken {
			break
		}
		token = next
		a.offers(token, func(s seat, cost float64) {
			if s == reached[end].seat {
				base = reached[end].cost - cost
			}
		})
	}
	for _, r := range reached {
		if r.done {
			a.price[r.seat] += reached[end].cost - r.cost
		}
	}
	for r := reached[end]; ; {
		freed := a.held[r.by]
		a.held[r.by], a.holder[r.seat] = r.seat, r.by
		if r.by == start {
			return
		}
		r = reached[find(freed)]
	}
}
