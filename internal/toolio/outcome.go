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
		if short && public(text) && r.endsIn(keys, text) {
			found[strings.Join(keys, ".")] = text
		}
	})
	return found
}

// endsIn reports whether the result has a text under some keys, which the call itself brought about.
func (r Recording) endsIn(keys []string, text string) bool {
	path := make(jsonval.Path, len(keys))
	leaf := r.Output
	for i, key := range keys {
		path[i].Key = key
		object, _ := leaf.(map[string]any)
		var present bool
		if leaf, present = object[key]; !present {
			return false
		}
	}
	return outcomeText(leaf) == text && !r.wasGiven(path.Name(), text) && !r.wasKept(path, leaf)
}

func (r Recording) wasGiven(name, text string) bool {
	given := false
	jsonval.Parts(r.Args, func(argument string, v any) bool {
		switch v := v.(type) {
		case string:
			given = given || strings.EqualFold(v, text)
		case bool, nil:
			given = given || argument == name && jsonval.Text(v) == text
		}
		return true
	})
	return given
}

// wasKept reports whether a field had its value already, in a record that was
// read earlier and that the call returns updated.
func (r Recording) wasKept(path jsonval.Path, leaf any) bool {
	kept := false
	for depth := range path {
		after, _ := jsonval.At(r.Output, path[:depth]).(map[string]any)
		jsonval.Parts(r.Earlier, func(_ string, earlier any) bool {
			before, _ := earlier.(map[string]any)
			if before == nil || !r.updates(before, after) {
				return true
			}
			holder, _ := jsonval.At(before, path[depth:len(path)-1]).(map[string]any)
			was, present := holder[path.Name()]
			kept = kept || present && jsonval.Equal(was, leaf)
			return false
		})
	}
	return kept
}

// updates reports whether after is a changed before: it has all its keys, and
// one of the call's arguments names both.
func (r Recording) updates(before, after map[string]any) bool {
	if len(before) > len(after) {
		return false
	}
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
			if shared == nil {
				shared = r.outcomes(public)
			}
			maps.DeleteFunc(shared, func(path, text string) bool {
				return !r.endsIn(strings.FieldsFunc(path, func(c rune) bool { return c == '.' }), text)
			})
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

// Unlike says in which of the shape's values a call's result differs, or returns "".
func (s Shape) Unlike(args map[string]any, v any) string {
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
	return s.unechoed(args, v)
}
