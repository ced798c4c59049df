package nest

import (
	"regexp"

	"github.com/tracebench/tracebench/datasets/internal/source"
	"github.com/tracebench/tracebench/internal/jsonval"
)

// A resolver replaces the references that a corpus writes inside strings.
type resolver struct {
	pattern *regexp.Regexp
	// lookup gets the text of one match.
	lookup    func(string) (source.Ref, bool)
	undefined int
}

func (r *resolver) object(args map[string]any) map[string]any {
	return jsonval.Map(args, r.leaf).(map[string]any)
}

func (r *resolver) leaf(v any) any {
	s, _ := v.(string)
	var parts []any
	done := 0
	for _, m := range r.pattern.FindAllStringIndex(s, -1) {
		if m[0] > done {
			parts = append(parts, s[done:m[0]])
		}
		if ref, ok := r.lookup(s[m[0]:m[1]]); ok {
			parts = append(parts, ref)
		} else {
			r.undefined++
			parts = append(parts, map[string]any{"$expr": []any{}})
		}
		done = m[1]
	}
	switch {
	case parts == nil:
		return v
	case done < len(s):
		parts = append(parts, s[done:])
	case len(parts) == 1:
		return parts[0]
	}
	return map[string]any{"$concat": parts}
}

func newResult() *source.Result {
	return &source.Result{Counts: map[string]int{"calls": 0, "occurrences": 0, "undefined_references": 0}}
}

// add appends a finished plan to the result.
func add(res *source.Result, b *source.Builder, r *resolver) {
	res.Records = append(res.Records, b.Done())
	res.Counts["calls"] += b.Calls
	res.Counts["occurrences"] += b.Uses
	res.Counts["undefined_references"] += r.undefined
}

func warnUndefined(res *source.Result) {
	if n := res.Counts["undefined_references"]; n > 0 {
		res.Warnf("references that no earlier call defines, and that give no edge: %d", n)
	}
}
