package denoise

import (
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/text/words"
)

// looksUpSchema reports whether a read asks about tools rather than about the
// world: it takes or returns the name of another tool, and supplies no data.
// If its output was not recorded, its own name may be all there is to go by.
func (r *Run) looksUpSchema(s *Step, catalog Catalog) bool {
	found := s.Guessed && words.Related(s.Tool, "tool api function") && words.Related(s.Tool, "doc docs documentation")
	check := func(path jsonval.Path, v any) bool {
		// A one-word tool name may well be an ordinary value too.
		text, ok := v.(string)
		if ok && text != s.Tool && r.knows(text, catalog) {
			found = found || strings.ContainsAny(text, "._") || words.Related(path.Name(), "tool api function")
		}
		return !found && len(path) < 2
	}
	jsonval.Walk(s.Args, check)
	if list, ok := s.Output.([]any); ok && len(list) > 0 {
		jsonval.Walk(list[:1], check)
	}
	return found && !r.suppliesID(s)
}

// suppliesID reports whether a later call surely took from s a value with a
// digit in it. A manual gives names and keywords only.
func (r *Run) suppliesID(s *Step) bool {
	found := false
	for _, later := range r.Calls[s.Index+1:] {
		for _, l := range later.Links {
			if l.Edge.Producer != s.Index || !l.Evidence.Hard {
				continue
			}
			jsonval.Leaves(later.Args, func(path jsonval.Path, v any) {
				text, _ := jsonval.Scalar(v)
				found = found || path.String() == l.Evidence.Arg && strings.ContainsAny(text, "0123456789@")
			})
		}
	}
	return found
}

// knows reports whether a tool is listed or called, with or without its app's name.
func (r *Run) knows(tool string, catalog Catalog) bool {
	is := func(name string) bool {
		app, ends := strings.CutSuffix(name, tool)
		return ends && (app == "" || strings.HasSuffix(app, "."))
	}
	for name := range catalog.Tools {
		if is(name) {
			return true
		}
	}
	for i := range r.Trace.Tools {
		if is(r.Trace.Tools[i].Name) {
			return true
		}
	}
	return catalog.Aliases[tool] != "" || slices.ContainsFunc(r.called, is)
}
