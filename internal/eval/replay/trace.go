package replay

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/trace"
)

// Expected resets w, makes the calls and returns the state. A call that the
// tool refuses is passed over, as an answer key may hold one.
func Expected(ctx context.Context, w world.World, actions []trace.Call) (state any, err error) {
	if err := w.Reset(ctx); err != nil {
		return nil, fmt.Errorf("reset: %w", err)
	}
	for i := range actions {
		if _, err := ask(ctx, w, &actions[i]); err != nil {
			return nil, fmt.Errorf("action %d: %w", i, err)
		}
	}
	return w.State(ctx)
}

// An answer is an output or, if refused, the tool's message.
type answer struct {
	value   any
	refused bool
}

func ask(ctx context.Context, w world.World, c *trace.Call) (answer, error) {
	out, err := w.Call(ctx, c.Tool, c.Args)
	if refusal, ok := errors.AsType[*world.ToolError](err); ok {
		return answer{refusal.Message, true}, nil
	} else if err != nil {
		return answer{}, fmt.Errorf("%s: %w", c.Tool, err)
	}
	return answer{value: out}, nil
}

// An outcome is what the replay of one trace found.
type outcome struct {
	harness.ReplaySummary
	differences []harness.ReplayDifference
	disputes    []harness.Dispute
	// unchecked is set for a verdict that comes without the expected actions.
	unchecked bool
	err       error
}

// A player replays one record.
type player struct {
	outcome
	world   world.World
	record  *trace.Record
	secrets secret.Set
	learned bool
}

func play(ctx context.Context, w world.World, r *trace.Record) outcome {
	p := player{world: w, record: r}
	err := p.calls(ctx)
	if err == nil {
		err = p.verdict(ctx)
	}
	if err != nil {
		p.err = fmt.Errorf("trace %s: %s", r.Trace.ID, p.known().Scrub(err.Error()))
	}
	return p.outcome
}

// known returns the trace's secrets, which a trace that matches never needs.
func (p *player) known() *secret.Set {
	if !p.learned {
		p.learned = true
		p.secrets.AddTrace(&p.record.Trace)
	}
	return &p.secrets
}

func (p *player) calls(ctx context.Context) error {
	if err := p.world.Reset(ctx); err != nil {
		return fmt.Errorf("reset: %w", err)
	}
	for i, c := range p.record.Trace.Calls() {
		got, err := ask(ctx, p.world, c)
		switch {
		case err != nil:
			return fmt.Errorf("call %d: %w", i, err)
		case c.Failed():
			p.compare(i, c.Tool, answer{c.Error, true}, got)
		case c.HasOutput:
			p.compare(i, c.Tool, answer{value: c.Output}, got)
		default:
			p.Unrecorded++
		}
	}
	return nil
}

var index = regexp.MustCompile(`\[\d+\]`)

func (p *player) compare(call int, tool string, want, got answer) {
	p.Calls++
	if want.refused == got.refused && jsonval.Equal(want.value, got.value) {
		p.Matched++
		return
	}
	secrets := p.known()
	secrets.Add(got.value)
	note := func(path, got, want string) {
		p.differences = append(p.differences, harness.ReplayDifference{
			Tool: shorten(secrets.Scrub(tool)), Path: path, Calls: 1, Trace: p.record.Trace.ID, Call: call, Got: got, Want: want,
		})
	}
	if want.refused || got.refused {
		note("(error)", got.text(secrets), want.text(secrets))
		return
	}
	seen := map[string]bool{}
	for _, d := range differences(nil, want.value, got.value) {
		if path := index.ReplaceAllString(place(secrets, d.path), "[]"); !seen[path] {
			seen[path] = true
			note(path, show(secrets, d.path, d.got), show(secrets, d.path, d.want))
		}
	}
}

func (a answer) text(secrets *secret.Set) string {
	if a.refused {
		return "error " + show(secrets, nil, a.value)
	}
	return "output " + show(secrets, nil, a.value)
}

// verdict checks the recorded verdict against the state that the calls left.
func (p *player) verdict(ctx context.Context) error {
	key := p.record.Key
	if key.StateOK == nil || key.Actions == nil {
		p.unchecked = key.StateOK != nil
		return nil
	}
	got, err := p.world.State(ctx)
	if err != nil {
		return err
	}
	want, err := Expected(ctx, p.world, key.Actions)
	if err != nil {
		return err
	}
	p.Verdicts++
	if jsonval.Equal(want, got) == *key.StateOK {
		p.Agreed++
	} else {
		p.disputes = []harness.Dispute{{Trace: p.record.Trace.ID, Recorded: *key.StateOK, Diff: diff(p.known(), want, got)}}
	}
	return nil
}
