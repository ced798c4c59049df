package loo

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/runtime/engine"
	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/trace"
)

// recordings stand in for a world where there are only logs.
type recordings struct {
	own    map[*trace.Trace]*tape
	byTask map[string][]*tape
	tools  []trace.Tool
	seen   sideEffects
}

func newRecordings(traces []*trace.Trace, catalog denoise.Catalog) *recordings {
	all := &recordings{own: map[*trace.Trace]*tape{}, byTask: map[string][]*tape{}, seen: sideEffects{}}
	for _, t := range traces {
		tp := newTape(t, catalog)
		all.own[t] = tp
		// Runs with no task may be about different people, and a user's own
		// calls change the state at moments that are not known.
		if t.Task != "" && len(t.UserCalls) == 0 {
			all.byTask[t.Task] = append(all.byTask[t.Task], tp)
		} else {
			all.seen.learn([]*tape{tp})
		}
		all.tools = withTools(all.tools, tp)
	}
	for _, tapes := range all.byTask {
		all.seen.learn(tapes)
	}
	return all
}

// withTools adds the tools that a tape calls and the list lacks.
func withTools(tools []trace.Tool, tp *tape) []trace.Tool {
	for _, c := range tp.calls {
		if toolIndex(tools, c.Tool) < 0 {
			tools = append(tools, c.spec)
		}
	}
	return tools
}

func toolIndex(tools []trace.Tool, name string) int {
	return slices.IndexFunc(tools, func(tool trace.Tool) bool { return tool.Name == name })
}

// A playback is the world of one case, as far as its task's runs show it. Its
// state is the writes made so far.
type playback struct {
	own    *tape
	others []*tape
	tools  []trace.Tool
	seen   sideEffects

	mu   sync.Mutex
	made []*taped
	// unanswered is a write that was sent, and to which no run has the answer.
	unanswered *taped
	// asked counts each read since the last write.
	asked map[string]int
	// standing holds the answers given so far as the writes since have left them,
	// and carried says that one was given again for want of a recording.
	standing map[string]*taped
	carried  bool
}

func (all *recordings) playback(t *trace.Trace) *playback {
	p := &playback{own: all.own[t], seen: all.seen, asked: map[string]int{}, standing: map[string]*taped{}}
	p.tools = withTools(nil, p.own)
	for _, tool := range all.tools {
		if toolIndex(p.tools, tool.Name) < 0 {
			p.tools = append(p.tools, tool)
		}
	}
	for _, tp := range all.byTask[t.Task] {
		if tp != p.own {
			p.others = append(p.others, tp)
		}
	}
	return p
}

func (p *playback) Tools(context.Context) ([]trace.Tool, error) { return p.tools, nil }

func (p *playback) Reset(context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.made = nil
	p.unanswered = nil
	p.carried = false
	clear(p.standing)
	clear(p.asked)
	return nil
}

func (p *playback) State(context.Context) (any, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	state := []any{}
	for _, c := range p.made {
		state = append(state, c.key)
	}
	return state, nil
}

func (p *playback) Call(_ context.Context, tool string, args map[string]any) (any, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	spec := trace.Tool{Name: tool}
	if i := toolIndex(p.tools, tool); i >= 0 {
		spec = p.tools[i]
	}
	call := newTaped(spec, trace.Call{Args: args})
	answer := p.answer(call)
	switch {
	case answer == nil:
		if call.writes() {
			p.unanswered = call
		}
		const format = "%s: %w with these arguments, after these writes (%d)"
		return nil, fmt.Errorf(format, tool, execute.ErrNeverRecorded, len(p.made))
	case answer.Failed():
		return nil, world.Refuse(answer.Error)
	case !answer.writes():
		p.standing[call.key] = answer
	case !answer.refused():
		p.made = append(p.made, answer)
		clear(p.asked)
		for key, read := range p.standing {
			p.standing[key] = p.seen.after(read, answer)
		}
		maps.DeleteFunc(p.standing, func(_ string, read *taped) bool { return read == nil })
	}
	return answer.Output, nil
}

// answer takes the held-out trace's own results in turn, as a poll would get
// them. Failing those, it takes one on which the task's other runs agree,
// and last one that still stands.
func (p *playback) answer(call *taped) *taped {
	if own := p.own.answers(call, p.made); own != nil {
		nth := min(p.asked[call.key], len(own)-1)
		p.asked[call.key]++
		return own[nth]
	}
	var agreed *taped
	for _, tp := range p.others {
		for _, c := range tp.answers(call, p.made) {
			if agreed != nil && (c.Error != agreed.Error || !jsonval.Equal(c.Output, agreed.Output)) {
				return nil
			}
			agreed = c
		}
	}
	if agreed == nil && p.standing[call.key] != nil {
		p.carried = true
		return p.standing[call.key]
	}
	return agreed
}

// rightRuns returns the held-out run, and those of its task that are marked right.
func (p *playback) rightRuns() []*tape {
	right := []*tape{p.own}
	for _, tp := range p.others {
		if tp.trace.Success != nil && *tp.trace.Success {
			right = append(right, tp)
		}
	}
	return right
}

// judge names a case's outcome by the writes that were sent.
func (p *playback) judge(c *harness.HoldoutCase, secrets *secret.Set) {
	sent := p.made
	if p.unanswered != nil {
		sent = append(slices.Clone(sent), p.unanswered)
	}
	right := p.rightRuns()
	var rightWrites []*taped
	for _, tp := range right {
		rightWrites = append(rightWrites, tp.writes...)
	}
	extra := lacking(rightWrites, sent)
	// Without a world, a schema that differs from the logs' says nothing of the workflow.
	unknown := c.Kind == engine.NeverRecorded || c.Kind == engine.SchemaChanged
	switch {
	case extra != nil:
		c.Outcome = harness.CaseWrong
	case unknown:
		c.Outcome = harness.CaseUnjudged
	case c.Kind != "" && !slices.ContainsFunc(sent, (*taped).mayChange):
		c.Outcome = harness.CaseEscalated
	case c.Kind != "" && !slices.ContainsFunc(sent, (*taped).surelyChanges):
		c.Outcome = harness.CaseUnjudged
		c.Reason += "; a tool of unknown effect had been called, so the job may be half done"
	case slices.ContainsFunc(right, func(tp *tape) bool { return sameWrites(tp.writes, sent) }):
		c.Outcome = harness.CasePassed
	case slices.ContainsFunc(right, func(tp *tape) bool { return lacking(sent, tp.writes) == nil }):
		c.Outcome = harness.CaseUnjudged
		c.Kind = engine.NeverRecorded
		c.Reason = "no successful trace made just these writes in this order, and the state that they leave is not known"
	default:
		c.Outcome = harness.CaseWrong
	}
	if p.carried && c.Outcome == harness.CasePassed {
		c.Reason = carriedNote
	}
	if c.Outcome != harness.CaseWrong {
		return
	}
	if unknown {
		c.Kind = ""
		c.Reason = ""
	}
	for _, w := range extra {
		c.Diff = append(c.Diff, "got "+w.show(secrets)+", which no successful trace made")
	}
	for _, w := range lacking(sent, p.own.writes) {
		c.Diff = append(c.Diff, "want "+w.show(secrets))
	}
}

// lacking returns those of some writes that surely change the state, and have no like in a list.
func lacking(list, writes []*taped) (missing []*taped) {
	for _, w := range writes {
		if w.surelyChanges() && !slices.ContainsFunc(list, w.alike) {
			missing = append(missing, w)
		}
	}
	return missing
}

func (c *taped) show(secrets *secret.Set) string {
	return c.Tool + " " + jsonval.Text(secrets.Object(c.Args, secret.Withhold))
}
