package loo

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/runtime/engine"
	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/trace"
)

// mostFetched ends a crawl in which every record leads to another.
const mostFetched = 200

// A lead says that a field of one tool's output was all that another read needed.
type lead struct{ from, field, to, arg string }

func leadsOf(r *denoise.Run) (leads []lead) {
	for i, s := range r.Steps {
		if s.Writes() || len(s.Args) != 1 {
			continue
		}
		arg := jsonval.Keys(s.Args)[0]
		for _, earlier := range r.Steps[:i] {
			jsonval.Leaves(earlier.Output, func(path jsonval.Path, v any) {
				if jsonval.Equal(v, s.Args[arg]) {
					leads = addLead(leads, lead{earlier.Tool, path.Name(), s.Tool, arg})
				}
			})
		}
	}
	return leads
}

func addLead(leads []lead, l lead) []lead {
	if slices.Contains(leads, l) {
		return leads
	}
	return append(leads, l)
}

// fetchAll compiles nothing. It reads all that the user's words lead to, and
// makes the held-out trace's own writes if it then has their values, by the rule
// of the recorded resolver.
func (t *trial) fetchAll() action {
	leads := map[*denoise.Run][]lead{}
	for _, r := range t.corpus.Runs {
		leads[r] = leadsOf(r)
	}
	return func(ctx context.Context, _ *fold, r *denoise.Run, w world.World) (harness.HoldoutCase, error) {
		c := &crawl{world: w, seen: map[string]bool{}}
		for _, other := range t.corpus.Runs {
			if sameTask(other, r) {
				continue
			}
			for _, l := range leads[other] {
				c.leads = addLead(c.leads, l)
			}
		}
		resolver := recorded{intents.Whole(r)}
		var writes []trace.Call
		for _, s := range r.Steps {
			call := trace.Call{Tool: s.Tool, Args: s.Args}
			var needed any = s.Args
			if !s.Writes() {
				needed = jsonval.Map(s.Args, textOnly)
			}
			known := slices.DeleteFunc(slices.Collect(maps.Values(s.Args)), func(v any) bool { return !resolver.known(v) })
			founded := resolver.founded(needed, []any{c.outputs, enums(s), known})
			switch {
			case s.Writes() && !founded && c.gaps:
				return harness.HoldoutCase{Kind: engine.NeverRecorded}, nil
			case s.Writes() && !founded:
				return harness.HoldoutCase{Kind: engine.Unanswered}, nil
			case s.Writes():
				writes = append(writes, call)
				c.outputs = append(c.outputs, s.Output)
			case founded:
				if err := c.follow(ctx, call); err != nil {
					return harness.HoldoutCase{}, err
				}
			}
		}
		return repeat(ctx, w, writes)
	}
}

// textOnly lets a read have a page number or a switch that nobody stated.
func textOnly(leaf any) any {
	if isText(leaf) {
		return leaf
	}
	return nil
}

// enums returns the values that a step's schema lists.
func enums(s *denoise.Step) (values []any) {
	jsonval.Walk(s.Schema(), func(path jsonval.Path, v any) bool {
		if len(path) > 0 && path[len(path)-1].Key == "enum" {
			values = append(values, v)
		}
		return true
	})
	return values
}

// A crawl gathers the outputs of reads.
type crawl struct {
	world   world.World
	leads   []lead
	seen    map[string]bool
	outputs []any
	// gaps says that some read was never recorded.
	gaps bool
}

// follow makes a read, and all those that its output leads to.
func (c *crawl) follow(ctx context.Context, first trace.Call) error {
	for queue := []trace.Call{first}; len(queue) > 0; queue = queue[1:] {
		call := queue[0]
		key := call.Tool + " " + jsonval.Key(call.Args)
		if c.seen[key] {
			continue
		}
		c.seen[key] = true
		output, err := c.world.Call(ctx, call.Tool, call.Args)
		_, refused := errors.AsType[*world.ToolError](err)
		switch {
		case errors.Is(err, execute.ErrNeverRecorded):
			c.gaps = true
		case err != nil && !refused:
			return err
		}
		c.outputs = append(c.outputs, output)
		if len(c.seen) >= mostFetched {
			return nil
		}
		jsonval.Leaves(output, func(path jsonval.Path, v any) {
			for _, l := range c.leads {
				if v != nil && l.from == call.Tool && l.field == path.Name() {
					queue = append(queue, trace.Call{Tool: l.to, Args: map[string]any{l.arg: v}})
				}
			}
		})
	}
	return nil
}
