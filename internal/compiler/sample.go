package compiler

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tracebench/tracebench/trace"
)

// A sample draws so many traces evenly from a log of unknown length. A log's
// start would not do, since what an agent does changes over a month.
type sample struct {
	size  int
	drawn []drawn
	// lots is seeded alike each time, and no lot above bound can win.
	lots  *rand.Rand
	bound uint64
}

type drawn struct {
	at    int
	lot   uint64
	trace *trace.Trace
}

func newSample(size int) *sample {
	return &sample{size: size, lots: rand.New(rand.NewPCG(0, 0)), bound: math.MaxUint64}
}

func (s *sample) offer(at int, t *trace.Trace) {
	if lot := s.lots.Uint64(); lot <= s.bound {
		s.drawn = append(s.drawn, drawn{at, lot, t})
	}
	if len(s.drawn) > 2*s.size {
		s.bound = s.winners()[s.size-1].lot
	}
}

func (s *sample) winners() []drawn {
	slices.SortFunc(s.drawn, func(a, b drawn) int { return cmp.Compare(a.lot, b.lot) })
	s.drawn = slices.Delete(s.drawn, min(s.size, len(s.drawn)), len(s.drawn))
	return s.drawn
}
