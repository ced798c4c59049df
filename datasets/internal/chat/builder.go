package chat

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/datasets/internal/source"
	"github.com/tracebench/tracebench/trace"
)

// Build pairs results with calls, and returns a trace with its context and events.
// A result with no call makes it incomplete.
func Build(steps []Step) (*trace.Trace, error) {
	b := builder{t: &trace.Trace{}, open: map[slot][]*queue{}}
	b.t.Events = slices.Grow(b.t.Events, len(steps))
	end := 0
	together := false
	for i := range steps {
		s := &steps[i]
		if i >= end {
			var length int
			length, together = turn(steps[i:])
			end = i + length
			b.newRound()
		} else if s.Opens && !together {
			b.newRound()
		}
		switch s.Role {
		case Called:
			b.call(s)
		case Returned:
			b.result(s)
		default:
			b.say(s)
		}
		if len(b.calls) > source.MaxCalls {
			return nil, source.ErrCalls
		}
	}
	nameAgents(b.calls)
	return b.t, nil
}

// turn measures the model's steps that come first, and reports whether they are
// one round: some logs give each parallel call a message of its own. With fewer
// results than calls after them, the earlier calls were given up.
func turn(steps []Step) (length int, together bool) {
	waiting := 0
	for _, s := range steps {
		if s.Role != Called && s.Role != trace.Assistant {
			break
		}
		length++
		if s.Role == Called && !s.Answered {
			waiting++
		}
	}
	for _, s := range steps[length:] {
		if s.Role != Returned || waiting == 0 {
			break
		}
		waiting--
	}
	return length, waiting == 0
}

// nameAgents keeps the names only where they tell calls apart.
func nameAgents(calls []*trace.Call) {
	several := slices.ContainsFunc(calls, func(c *trace.Call) bool { return c.Agent != calls[0].Agent })
	for _, c := range calls {
		c.Agent = cmp.Or(c.Agent, "main")
		if !several {
			c.Agent = ""
		}
	}
}

type builder struct {
	t     *trace.Trace
	calls []*trace.Call
	round int
	open  map[slot][]*queue
	// last is the round's latest call, while it has no result.
	last *trace.Call
}

// A slot is one way to look up the calls that wait for a result.
type slot struct {
	id, tool string
	anyID    bool
}

// A queue holds one round's calls, in order.
type queue struct {
	round int
	calls []*trace.Call
}

func (b *builder) newRound() {
	b.round++
	b.last = nil
}

// say adds a message. System messages before any event form the context.
func (b *builder) say(s *Step) {
	switch {
	case s.Role != trace.System || len(b.t.Events) > 0:
		b.t.Events = append(b.t.Events, trace.Event{Role: s.Role, Text: s.Text})
	case b.t.Context == "":
		b.t.Context = s.Text
	default:
		b.t.Context += "\n\n" + s.Text
	}
}

func (b *builder) call(s *Step) {
	call := &trace.Call{Tool: s.Name, Agent: s.Agent, Unanswered: true}
	call.Parallel = len(b.calls) > 0 && (s.Parallel || b.last != nil && b.last.Agent == s.Agent)
	SetArguments(call, s.Args)
	b.calls = append(b.calls, call)
	b.t.Events = append(b.t.Events, trace.Event{Call: call})
	if s.Answered {
		answer(call, s)
		b.last = nil
		return
	}
	b.last = call
	for _, key := range []slot{{id: s.ID, tool: s.Name}, {id: s.ID}, {tool: s.Name, anyID: true}, {anyID: true}} {
		rounds := b.open[key]
		if len(rounds) == 0 || rounds[len(rounds)-1].round != b.round {
			rounds = append(rounds, &queue{round: b.round})
			b.open[key] = rounds
		}
		last := rounds[len(rounds)-1]
		last.calls = append(last.calls, call)
	}
}

// waiting returns the first unanswered call of the latest round that has one:
// ids that restart each round must not reach back to a call left unanswered.
func (b *builder) waiting(s slot) *trace.Call {
	for rounds := b.open[s]; len(rounds) > 0; b.open[s] = rounds {
		for q := rounds[len(rounds)-1]; len(q.calls) > 0; q.calls = q.calls[1:] {
			if q.calls[0].Unanswered {
				return q.calls[0]
			}
		}
		rounds = rounds[:len(rounds)-1]
	}
	return nil
}

// result answers a call. Two different ids never pair, but a missing one may.
func (b *builder) result(s *Step) {
	slots := []slot{{id: s.ID, tool: s.Name}, {id: s.ID}, {tool: s.Name}, {}}
	if s.ID == "" {
		slots = []slot{{tool: s.Name, anyID: true}, {anyID: true}}
	}
	for _, key := range slots {
		if call := b.waiting(key); call != nil && !s.orphan {
			answer(call, s)
			return
		}
	}
	said := cmp.Or(s.Failure, text(flatten(s.Output)))
	b.t.Events = append(b.t.Events, trace.Event{Role: trace.System, Text: said, Orphan: true})
	if b.t.Incomplete == "" {
		const format = "the result %.40q has no call: export the whole conversation"
		b.t.Incomplete = fmt.Sprintf(format, cmp.Or(s.ID, s.Name, fmt.Sprint("at event ", len(b.t.Events))))
	}
}

func answer(call *trace.Call, s *Step) {
	call.Unanswered = false
	call.Error = s.Failure
	if call.Failed() || !s.HasOutput {
		return
	}
	result := readResult(s.Output)
	call.Output = result.Value
	call.Error = result.Error
	call.HasOutput = !call.Failed()
}

// SetArguments keeps in RawArgs what [Arguments] cannot read.
func SetArguments(call *trace.Call, logged any) {
	args := Arguments(logged)
	call.RawArgs, _ = args.(string)
	call.Args, _ = args.(object)
	if call.Args == nil {
		call.Args = object{}
	}
}
