package compiler

import (
	"errors"
	"iter"

	"github.com/tracebench/tracebench/trace"
)

// A ring reads traces, and starts again when they end.
type ring struct {
	traces iter.Seq2[*trace.Trace, error]
	next   func() (*trace.Trace, error, bool)
	stop   func()
	// given counts the traces of all rounds, and at those of this one.
	given, at int
	// size is the number in a round, once the first has ended.
	size  int
	sized bool
	err   error
}

var errChanged = errors.New("the traces changed while they were read: compile from a copy")

// left returns how many must still be taken for a whole round after some were given. The first must have ended.
func (r *ring) left(since int) int {
	if r.err != nil {
		return 0
	}
	return since + r.size - r.given
}

// take yields up to n traces with their places. It stops early at an error or at the end of a round.
func (r *ring) take(n int) iter.Seq2[int, *trace.Trace] {
	return func(yield func(int, *trace.Trace) bool) {
		if r.next == nil {
			r.next, r.stop = iter.Pull2(r.traces)
		}
		for range n {
			t, err, more := r.next()
			r.err = err
			if !more {
				r.endRound()
			}
			if !more || err != nil {
				return
			}
			r.given++
			r.at++
			if !yield(r.at-1, t) {
				return
			}
		}
	}
}

func (r *ring) endRound() {
	if r.sized && r.at != r.size {
		r.err = errChanged
	}
	r.close()
	r.size = r.at
	r.sized = true
	r.at = 0
}

func (r *ring) close() {
	if r.stop != nil {
		r.stop()
	}
	r.next = nil
}
