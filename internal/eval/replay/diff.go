package replay

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/text/plain"
)

const (
	mostLines = 10
	mostRunes = 80
	whole     = "(whole value)"
)

// absent stands for the side of a difference that has no value.
type absent struct{}

type difference struct {
	path      jsonval.Path
	want, got any
}

// Diff returns a line "path: got X, want Y" for each of the first places at
// which two JSON values differ, with secrets withheld, and nil for equal values.
func Diff(want, got any) []string { return diff(new(secret.Set), want, got) }

func diff(secrets *secret.Set, want, got any) []string {
	found := differences(nil, want, got)
	if len(found) == 0 {
		return nil
	}
	secrets.Add(want)
	secrets.Add(got)
	var lines []string
	for _, d := range found[:min(len(found), mostLines)] {
		lines = append(lines, fmt.Sprintf("%s: got %s, want %s", place(secrets, d.path), show(secrets, d.path, d.got),
			show(secrets, d.path, d.want)))
	}
	if more := len(found) - mostLines; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
}

func differences(path jsonval.Path, want, got any) (found []difference) {
	into := func(step jsonval.Step, want, got any) {
		found = append(found, differences(append(path, step), want, got)...)
	}
	switch w := want.(type) {
	case map[string]any:
		if g, ok := got.(map[string]any); ok {
			keys := slices.AppendSeq(slices.Collect(maps.Keys(w)), maps.Keys(g))
			slices.Sort(keys)
			for _, key := range slices.Compact(keys) {
				into(jsonval.Step{Key: key}, field(w, key), field(g, key))
			}
			return found
		}
	case []any:
		if g, ok := got.([]any); ok {
			for i := range max(len(w), len(g)) {
				into(jsonval.Step{Index: i, InList: true}, item(w, i), item(g, i))
			}
			return found
		}
	}
	if want != (absent{}) && got != (absent{}) && jsonval.Equal(want, got) {
		return nil
	}
	return []difference{{slices.Clone(path), want, got}}
}

func field(object map[string]any, key string) any {
	if v, ok := object[key]; ok {
		return v
	}
	return absent{}
}

func item(list []any, i int) any {
	if i < len(list) {
		return list[i]
	}
	return absent{}
}

func place(secrets *secret.Set, path jsonval.Path) string {
	if len(path) == 0 {
		return whole
	}
	path = slices.Clone(path)
	for i := range path {
		path[i].Key = shorten(secrets.Scrub(path[i].Key))
	}
	return path.String()
}

func show(secrets *secret.Set, path jsonval.Path, v any) string {
	switch {
	case v == absent{}:
		return "nothing"
	case secret.Path(path):
		return secret.Withheld
	}
	return shorten(jsonval.Text(withhold(secrets, v)))
}

// withhold works on values and not on their JSON, whose escapes would hide a secret.
func withhold(secrets *secret.Set, v any) any {
	switch v := v.(type) {
	case map[string]any:
		safe := make(map[string]any, len(v))
		for _, key := range jsonval.Keys(v) {
			var part any = secret.Withheld
			if !secret.Name(key) {
				part = withhold(secrets, v[key])
			}
			safe[secrets.Scrub(key)] = part
		}
		return safe
	case []any:
		safe := make([]any, len(v))
		for i, part := range v {
			safe[i] = withhold(secrets, part)
		}
		return safe
	}
	if text, ok := jsonval.Scalar(v); ok && secrets.Scrub(text) != text {
		return secrets.Scrub(text)
	}
	return v
}

func shorten(s string) string { return plain.Clip(s, mostRunes) }
