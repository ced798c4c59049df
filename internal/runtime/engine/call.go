package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/toolio"
	"github.com/tracebench/tracebench/trace"
)

// read waits for all the reads under way, and then logs them in the file's order.
// One that fails cancels no other, or the log would depend on which was quicker.
func (r *State) read() (stop *Escalation) {
	var calls []Call
	var askers []*job
	for _, t := range r.tasks {
		for _, p := range t.passes {
			r.recall(t.step, p)
			if p.done {
				continue
			}
			if r.holdsLost(p.args) {
				return t.fail(errLost)
			}
			call := Call{p.id, t.Tool, p.args, false}
			// Another job's call will serve this one too.
			if i := slices.IndexFunc(calls, call.same); i < 0 || askers[i] == t.job {
				calls = append(calls, call)
				askers = append(askers, t.job)
			}
		}
	}
	if calls != nil {
		r.next = &Step{Calls: calls}
		return nil
	}
	for _, t := range r.tasks {
		for _, p := range t.passes {
			for _, c := range p.calls {
				r.log(trace.Event{Call: c})
			}
			stop = cmp.Or(stop, t.stopAt(p))
		}
	}
	return stop
}

func (c Call) same(o Call) bool { return c.Tool == o.Tool && jsonval.Equal(c.Args, o.Args) }

// A reading is a read's output, which stands until the next write.
type reading struct {
	Call
	job    *job
	output any
}

// recall gives a pass the outputs that another job has had for its calls.
func (r *State) recall(s *step, p *pass) {
	for !p.done {
		call := Call{Tool: s.Tool, Args: p.args}
		i := slices.IndexFunc(r.readings, func(e reading) bool { return e.job != s.job && e.same(call) })
		if i < 0 || toolio.Failure(s.tool.Succeeds, p.args, r.readings[i].output) != "" {
			return
		}
		p.take(r.readings[i].output)
	}
}

// send has the run wait for a write, unless that is not allowed.
func (r *State) send(s *step, p *pass) *Escalation {
	if r.holdsLost(p.args) {
		return s.fail(errLost)
	}
	if stop := r.permit(s, p); stop != nil {
		return stop
	}
	r.next = &Step{Calls: []Call{{p.id, s.Tool, p.args, true}}}
	return nil
}

// takeOutput gives a pass the result of its call.
func (r *State) takeOutput(s *step, p *pass, result Result) {
	if result.Failure == NotTried || result.Failure == NeverRecorded {
		p.stop = s.stop(result.kind(Interrupted), result.Err)
		p.done = true
		return
	}
	c := &trace.Call{Tool: s.Tool, Args: p.args}
	p.calls = append(p.calls, c)
	status, stop := s.judge(c, result)
	if s.writes {
		if len(p.calls) == 1 {
			s.tried++
		}
		r.log(trace.Event{Call: c})
		r.sent = append(r.sent, s.write(c.Args, status))
		r.readings = nil
		if status == Unknown {
			r.unsettled = &task{s, []*pass{p}}
		}
	} else if stop == nil && len(r.jobs) > 1 {
		r.readings = append(r.readings, reading{Call{Tool: c.Tool, Args: c.Args}, s.job, c.Output})
	}
	if r.doesWithout(s, stop) {
		p.end(nil, nil)
		return
	}
	if stop == nil {
		p.take(c.Output)
		repeats := func(c *trace.Call) bool { return jsonval.Equal(c.Args, p.args) }
		if p.done || !s.writes || !slices.ContainsFunc(p.calls, repeats) {
			return
		}
		stop = s.stop(LoopBound, fmt.Errorf("%s: the next page would repeat a write", s.Tool))
	}
	p.stop = stop
	p.done = true
}

// doesWithout reports whether an optional read's error only makes it null. One
// that is made again after a write does not lose the value that it had.
func (r *State) doesWithout(s *step, stop *Escalation) bool {
	hadValue := r.refresh != nil && r.refresh.before[s] != nil
	return s.Optional && !s.writes && !hadValue && stop != nil && stop.Kind == ToolError
}

// judge completes a call from its result, and returns its status as a write.
// A tool may report an error after it has done its work, so no error is sure.
func (s *step) judge(c *trace.Call, result Result) (status string, stop *Escalation) {
	err := result.Err
	if err == nil {
		if why := toolio.Failure(s.tool.Succeeds, c.Args, result.Value); why != "" {
			err = errors.New(why)
		}
	}
	if err == nil {
		c.Output = result.Value
		c.HasOutput = true
		if err := s.checkShape(c.Args, c.Output); err != nil {
			return Unknown, s.stop(UnseenResult, fmt.Errorf("%s: %w; the write %s", s.Tool, err, Unknown))
		}
		return Made, nil
	}
	if s.writes {
		err = fmt.Errorf("%w; the write %s", err, Unknown)
	}
	c.Error = cmp.Or(err.Error(), "failed")
	if result.Failure == TimedOut {
		return Unknown, s.stop(TimedOut, fmt.Errorf("%s: %w", s.Tool, err))
	}
	return Unknown, s.stop(ToolError, fmt.Errorf("%s: %w", s.Tool, err))
}

// kind returns the kind of escalation for a result that has no value.
func (r Result) kind(usual string) string {
	if r.Failure == NeverRecorded {
		return NeverRecorded
	}
	return usual
}
