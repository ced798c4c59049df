package toolio

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
)

var (
	// shortWord matches a state such as paid or IN_PROGRESS, and no id or date.
	shortWord = regexp.MustCompile(`^\pL[\pL_-]{0,23}$`)
	// shortPhrase matches a whole answer such as "Refund sent."
	shortPhrase = regexp.MustCompile(`^\pL[\pL _-]{0,39}[.!]?$`)
)

// A Recording is one successful call of a tool.
type Recording struct {
	Args   map[string]any
	Output any
	// Earlier are the results of the run's reads before it.
	Earlier []any
}

// outcomes returns the booleans and short words of a result, by their paths
// through its objects. One that repeats an argument, or that a record had
// already, says nothing of how the call ended.
func (r Recording) outcomes(public func(string) bool) map[string]string {
	given := map[string]bool{}
	jsonval.Leaves(r.Args, func(path jsonval.Path, leaf any) {
		if text, ok := leaf.(string); ok {
			given[strings.ToLower(text)] = true
		} else {
			given[path.Name()+"="+jsonval.Text(leaf)] = true
		}
	})
	kept := r.unchanged()
	found := map[string]string{}
	jsonval.Leaves(r.Output, func(path jsonval.Path, leaf any) {
		var keys []string
		for _, step := range path {
			if step.InList || !fieldName.MatchString(step.Key) || !public(step.Key) {
				return
			}
			keys = append(keys, step.Key)
		}
		text := outcomeText(leaf)
		short := shortWord.MatchString(text) || len(path) == 0 && shortPhrase.MatchString(text)
		repeated := given[strings.ToLower(text)] || given[path.Name()+"="+text] || kept[path.String()]
		if short && public(text) && !repeated {
			found[strings.Join(keys, ".")] = text
		}
	})
	return found
}

// unchanged returns the paths of the fields that the call left as they were, in
// each record that was read earlier and that it returns updated.
func (r Recording) unchanged() map[string]bool {
	kept := map[string]bool{}
	jsonval.Walk(r.Output, func(at jsonval.Path, part any) bool {
		after, _ := part.(map[string]any)
		if after == nil {
			return false
		}
		jsonval.Walk(r.Earlier, func(_ jsonval.Path, earlier any) bool {
			before, _ := earlier.(map[string]any)
			if !r.updates(before, after) {
				return true
			}
			was := map[string]string{}
			jsonval.Leaves(before, func(path jsonval.Path, leaf any) { was[path.String()] = jsonval.Text(leaf) })
			jsonval.Leaves(after, func(path jsonval.Path, leaf any) {
				if was[path.String()] == jsonval.Text(leaf) {
					kept[slices.Concat(at, path).String()] = true
				}
			})
			return false
		})
		return true
	})
	return kept
}

// updates reports whether after is a changed before: it has all its keys, and
// one of the call's arguments names both.
func (r Recording) updates(before, after map[string]any) bool {
	named := false
	for key, was := range before {
		now, ok := after[key]
		if !ok {
			return false
		}
		for _, arg := range r.Args {
			named = named || arg != nil && jsonval.Equal(arg, was) && jsonval.Equal(arg, now)
		}
	}
	return named && !jsonval.Equal(before, after)
}

// sharedOutcomes returns those that every recording has.
func sharedOutcomes(byTask map[string][]Recording, public func(string) bool) map[string]string {
	var shared map[string]string
	for _, recordings := range byTask {
		for _, r := range recordings {
			own := r.outcomes(public)
			if shared == nil {
				shared = own
			}
			maps.DeleteFunc(shared, func(path, text string) bool { return own[path] != text })
		}
	}
	if len(shared) == 0 {
		return nil
	}
	return shared
}

func outcomeText(v any) string {
	if text, ok := v.(string); ok {
		return strings.TrimSpace(text)
	}
	return jsonval.Text(v)
}

// Unlike says in which of the shape's values v differs, or returns "".
func (s Shape) Unlike(v any) string {
	if s.Text != "" && !strings.EqualFold(outcomeText(v), s.Text) {
		return fmt.Sprintf("%s, want %q", jsonval.Text(v), s.Text)
	}
	for _, path := range slices.Sorted(maps.Keys(s.Values)) {
		part := v
		for key := range strings.SplitSeq(path, ".") {
			object, _ := part.(map[string]any)
			part = object[key]
		}
		if !strings.EqualFold(outcomeText(part), s.Values[path]) {
			return fmt.Sprintf("%s is %s, want %s", path, jsonval.Text(part), s.Values[path])
		}
	}
	return ""
}
