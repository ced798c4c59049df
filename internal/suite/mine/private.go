package mine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/suite"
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
			if tool == nil || len(path) == 0 || suite.Declares(tool, path[0].Key) {
				return
			}
			text, _ := jsonval.Scalar(leaf)
			for _, span := range secret.Find(text) {
				part := span.In(text)
				bare := strings.ToLower(strings.TrimLeft(part, "#"))
				if !strings.Contains(strings.ToLower(shown.String()), bare) {
					t.secrets.AddCredential(part)
				}
			}
		})
		fmt.Fprintln(&shown, jsonval.Text(e.Call.Output), e.Call.Error)
	}
}

// embedsOpaque reports whether a URL or a command has an opaque part. An opaque
// identifier by itself is what a check is about.
func embedsOpaque(text string) bool {
	return (strings.Contains(text, "://") || strings.Contains(text, " -")) && len(secret.Find(text)) > 0
}

// hidden reports whether a value holds a credential or an opaque token.
func (t *task) hidden(name string, v any) bool {
	found := secret.Name(name)
	jsonval.Leaves(v, func(path jsonval.Path, leaf any) {
		text, _ := jsonval.Scalar(leaf)
		found = found || secret.Path(path) || path.Name() == "$masked" || t.secrets.Scrub(text) != text
		found = found || embedsOpaque(text)
	})
	return found
}
