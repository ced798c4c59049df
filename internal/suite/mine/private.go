package mine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/trace"
)

// addUnexplained takes for credentials the opaque parts of a run's arguments that
// nothing before the call showed. No agent could know them from the task, so no
// check may ask for them. An argument that the model declares is left alone.
func (t *task) addUnexplained(run *trace.Trace) {
	// Without the request, any id seems to come from nowhere.
	if !slices.ContainsFunc(run.Events, func(e trace.Event) bool { return e.Call == nil && e.Role == trace.User }) {
		return
	}
	var shown strings.Builder
	shown.WriteString(run.Context)
	for _, e := range run.Events {
		if e.Call == nil {
			fmt.Fprintln(&shown, e.Text)
			continue
		}
		tool := t.model.Tool(e.Call.Tool)
		jsonval.Leaves(e.Call.Args, func(path jsonval.Path, leaf any) {
			if tool == nil || len(path) == 0 || declares(tool, path[0].Key) {
				return
			}
			text, _ := jsonval.Scalar(leaf)
			for _, span := range secret.Find(text) {
				part := span.In(text)
				bare := strings.ToLower(strings.TrimLeft(part, "#"))
				if !strings.Contains(strings.ToLower(shown.String()), bare) {
					t.secrets.Add(map[string]any{"secret": part})
				}
			}
		})
		fmt.Fprintln(&shown, jsonval.Text(e.Call.Output), e.Call.Error)
	}
}
