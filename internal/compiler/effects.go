package compiler

import (
	"maps"
	"slices"

	"github.com/tracebench/tracebench/trace"
)

// declaredEffects has, for each tool, the mildest and the gravest effect that a trace gave it.
type declaredEffects map[string][2]int

var byGravity = []trace.Effect{trace.Read, trace.Write, trace.Irreversible}

func (d declaredEffects) add(t *trace.Trace) {
	for _, e := range t.Events {
		if e.Call == nil {
			continue
		}
		tool := t.Tool(e.Call.Tool)
		if tool == nil || tool.Effect == "" {
			continue
		}
		gravity := slices.Index(byGravity, tool.Effect)
		span, known := d[tool.Name]
		if !known {
			span = [2]int{gravity, gravity}
		}
		d[tool.Name] = [2]int{min(span[0], gravity), max(span[1], gravity)}
	}
}

// settle takes the gravest effect where traces disagree, unless the options say otherwise.
func (d declaredEffects) settle(opts Options) Options {
	var tools []trace.Tool
	for _, name := range slices.Sorted(maps.Keys(d)) {
		if span := d[name]; span[0] != span[1] {
			tools = append(tools, trace.Tool{Name: name, Effect: byGravity[span[1]]})
		}
	}
	opts.Tools = append(tools, opts.Tools...)
	return opts
}

func withGravestEffects(opts Options, traces []*trace.Trace) Options {
	effects := declaredEffects{}
	for _, t := range traces {
		effects.add(t)
	}
	return effects.settle(opts)
}
