package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/parallel"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/trace"
)

// A fetch is one pass of a TOOL node, which is several calls if it has pages.
type fetch struct {
	step *step
	pass
	calls []*trace.Call
	value any
	stop  *Escalation
	// unsure is set if the last call neither clearly worked nor was refused.
	unsure bool
}

// fetch changes nothing in r, so that several may run at once.
func (r *run) fetch(ctx context.Context, f *fetch) *fetch {
	s := f.step
	v, err := s.job.state.Fetch(s.Node, f.frame, f.args, func(args map[string]any) (any, error) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if s.writes && slices.ContainsFunc(f.calls, func(c *trace.Call) bool { return jsonval.Equal(c.Args, args) }) {
			f.stop = s.stop(LoopBound, fmt.Errorf("%s: the next page would repeat a write", s.Tool))
			return nil, f.stop.Cause
		}
		c := &trace.Call{Tool: s.Tool, Args: args}
		f.calls = append(f.calls, c)
		out, err := within(ctx, r.Timeout, func(ctx context.Context) (any, error) { return r.world.Call(ctx, s.Tool, args) })
		out, err = s.judge(args, out, err)
		if err == nil {
			c.Output, c.HasOutput = out, true
			if err := s.checkShape(out); err != nil {
				f.unsure = true
				f.stop = s.stop(UnseenResult, fmt.Errorf("%s: %w; the write %s", s.Tool, err, Unknown))
				return nil, err
			}
			return out, nil
		}
		kind := ToolError
		if errors.Is(err, errTimeout) {
			kind = TimedOut
		}
		refusal, refused := errors.AsType[*world.ToolError](err)
		f.unsure = !refused || refusal.Unmarked
		if f.unsure && s.writes {
			err = fmt.Errorf("%w; the write %s", err, Unknown)
		}
		c.Error = cmp.Or(err.Error(), "failed")
		f.stop = s.stop(kind, fmt.Errorf("%s: %w", s.Tool, err))
		return nil, err
	})
	if f.value = v; err != nil && f.stop == nil {
		f.stop = s.fail(err)
	}
	return f
}

// read makes independent reads at once. One that fails does not cancel the
// others, or the log would depend on which was quicker.
func (r *run) read(ctx context.Context, steps []*step) (stop *Escalation) {
	var fetches []*fetch
	frames, values := map[*step][]workflow.Frame{}, map[*step]map[int]any{}
	for _, s := range steps {
		all, passes, err := s.plan()
		if err != nil {
			return s.fail(err)
		}
		frames[s], values[s] = all, map[int]any{}
		for _, p := range passes {
			fetches = append(fetches, &fetch{step: s, pass: p})
		}
	}
	for f := range parallel.Map(slices.Values(fetches), min(r.Workers, len(fetches)), func(f *fetch) *fetch { return r.fetch(ctx, f) }) {
		for _, c := range f.calls {
			r.log(trace.Event{Call: c})
		}
		values[f.step][f.frame.Index], stop = f.value, cmp.Or(stop, f.stop)
	}
	if stop == nil {
		for _, s := range steps {
			s.finish(frames[s], values[s])
		}
	}
	return stop
}

// write makes a node's calls one by one, each at most once.
func (r *run) write(ctx context.Context, s *step) *Escalation {
	frames, passes, err := s.plan()
	if err != nil {
		return s.fail(err)
	}
	values := map[int]any{}
	for _, p := range passes {
		f := r.fetch(ctx, &fetch{step: s, pass: p})
		if len(f.calls) > 0 {
			s.tried++
		}
		for i, c := range f.calls {
			r.log(trace.Event{Call: c})
			status := Made
			if f.unsure && i == len(f.calls)-1 {
				status = Unknown
			} else if c.Failed() {
				status = Refused
			}
			r.sent = append(r.sent, s.record(c.Args, status))
		}
		if f.stop != nil {
			return f.stop
		}
		values[p.frame.Index] = f.value
	}
	s.finish(frames, values)
	return nil
}

func (r *run) log(e trace.Event) {
	r.events = append(r.events, e)
	r.secrets.AddTrace(&trace.Trace{Events: []trace.Event{e}})
}
