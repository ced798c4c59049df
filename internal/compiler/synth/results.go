package synth

import (
	"cmp"
	"slices"

	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/toolio"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// withResults returns the tools, with what the jobs show of their results.
func withResults(tools []workflow.Tool, jobs []*intents.Job) []workflow.Tool {
	public := func(key string) bool {
		return !slices.ContainsFunc(jobs, func(j *intents.Job) bool { return j.Run.Secrets().Holds(key) })
	}
	tools = slices.Clone(tools)
	for i := range tools {
		tool := &tools[i]
		byTask := map[string][]any{}
		for _, j := range jobs {
			calls := j.Run.Trace.Calls()
			for _, s := range j.Run.Steps {
				if s.Tool != tool.Name {
					continue
				}
				if declared := j.Run.Trace.Tool(calls[s.Index].Tool); declared != nil {
					tool.Succeeds = cmp.Or(tool.Succeeds, declared.Succeeds)
				}
				if !s.Guessed {
					byTask[j.Run.Task] = append(byTask[j.Run.Task], s.Output)
				}
			}
		}
		if tool.Effect != trace.Read && tool.Succeeds == "" {
			tool.Returns = toolio.Shapes(byTask, public)
		}
	}
	return tools
}
