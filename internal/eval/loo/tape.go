package loo

import (
	"cmp"
	"slices"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/toolio"
	"github.com/tracebench/tracebench/trace"
)

// A tape is one run's calls, each with the writes that came before it.
type tape struct {
	trace  *trace.Trace
	calls  []*taped
	writes []*taped
}

// A taped call has its tool's one name, and no argument that says nothing.
type taped struct {
	trace.Call
	spec trace.Tool
	key  string
	// preview marks a call of a writing tool that changed nothing.
	preview bool
	// after holds the writes that had taken effect.
	after []*taped
}

func newTape(t *trace.Trace, catalog denoise.Catalog) *tape {
	tp := &tape{trace: t}
	for _, c := range t.Calls() {
		name, described := catalog.Describe(t, c.Tool)
		var spec trace.Tool
		if described != nil {
			spec = *described
		}
		spec.Name = name
		call := newTaped(spec, *c)
		call.after = tp.writes
		tp.calls = append(tp.calls, call)
		if call.writes() && !call.refused() {
			tp.writes = append(tp.writes, call)
		}
	}
	return tp
}

func newTaped(spec trace.Tool, c trace.Call) *taped {
	args := map[string]any{}
	for name, v := range c.Args {
		usual := jsonval.SchemaAt(spec.InputSchema, jsonval.Path{{Key: name}})["default"]
		if !jsonval.Equal(v, usual) {
			args[name] = v
		}
	}
	preview := toolio.IsPreview(&spec, &c)
	c.Tool = spec.Name
	c.Args = args
	return &taped{Call: c, spec: spec, key: spec.Name + " " + jsonval.Key(args), preview: preview}
}

func (c *taped) writes() bool { return c.spec.Effect != trace.Read && !c.preview }

func (c *taped) refused() bool {
	return c.Failed() || c.HasOutput && toolio.Failure(c.spec.Succeeds, c.Args, c.Output) != ""
}

// surelyChanges is false for a write that may leave the state as it was.
func (c *taped) surelyChanges() bool {
	mayPreview := c.spec.Previews != "" && !c.HasOutput
	return c.spec.Effect != "" && !mayPreview && !toolio.HandsOver(c.Tool)
}

// mayChange is false for a write that only hands the conversation over.
func (c *taped) mayChange() bool { return !toolio.HandsOver(c.Tool) }

func (c *taped) same(o *taped) bool { return c.key == o.key }

// alike reports whether two calls differ at most in credentials and the order
// of lists. Only the tool knows whether such calls do the same.
func (c *taped) alike(o *taped) bool {
	return c.Tool == o.Tool && jsonval.Equal(loosen(c.Args), loosen(o.Args))
}

func loosen(v any) any {
	switch v := v.(type) {
	case map[string]any:
		loose := map[string]any{}
		for name, part := range v {
			if !secret.Name(name) {
				loose[name] = loosen(part)
			}
		}
		return loose
	case []any:
		loose := make([]any, len(v))
		for i, part := range v {
			loose[i] = loosen(part)
		}
		slices.SortFunc(loose, func(a, b any) int { return cmp.Compare(jsonval.Key(a), jsonval.Key(b)) })
		return loose
	}
	return v
}

func sameWrites(a, b []*taped) bool { return slices.EqualFunc(a, b, (*taped).same) }

// answers returns the tape's results of a call that was made after just these
// writes. A refusal counts only if no retry got further.
func (tp *tape) answers(call *taped, after []*taped) []*taped {
	var given, refusals []*taped
	for _, c := range tp.calls {
		switch {
		case !c.same(call) || !sameWrites(c.after, after):
		case c.refused():
			refusals = append(refusals, c)
		case c.HasOutput:
			given = append(given, c)
		}
	}
	if given == nil {
		return refusals
	}
	return given
}
