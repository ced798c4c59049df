package endtoend

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/text/words"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/trace"
)

// A solved request is one that a run got right.
type solved struct {
	words []string
	run   *trace.Trace
}

func wordsOf(text string) []string {
	var all []string
	for _, word := range words.Split(text) {
		all = append(all, word)
	}
	return all
}

// learnNearest is the control. It repeats the right run whose request was most
// alike, with the words that differ put in, and with what the tools answer now
// in place of what they answered then.
func learnNearest(_ context.Context, traces []*trace.Trace) (server, error) {
	var examples []solved
	seen := map[string]bool{}
	for _, t := range traces {
		if succeeded(t) && whole(t) && !seen[opening(t)] {
			seen[opening(t)] = true
			examples = append(examples, solved{wordsOf(opening(t)), t})
		}
	}
	return func(ctx context.Context, r request, w world.World) (harness.HoldoutCase, error) {
		asked := wordsOf(r.text)
		var nearest *solved
		best := 0.0
		for i, e := range examples {
			shared := align(e.words, asked)[0][0]
			if likeness := float64(shared) / float64(len(e.words)+len(asked)); likeness > best {
				nearest, best = &examples[i], likeness
			}
		}
		if nearest == nil {
			return harness.HoldoutCase{Kind: unrouted}, nil
		}
		return repeat(ctx, nearest.run, differences(nearest.words, asked), w)
	}, nil
}

// align gives the length of the longest common subsequence of each two suffixes.
func align(a, b []string) [][]int {
	common := make([][]int, len(a)+1)
	cells := make([]int, (len(a)+1)*(len(b)+1))
	for i := range common {
		common[i] = cells[i*(len(b)+1):]
	}
	for i := range slices.Backward(a) {
		for j := range slices.Backward(b) {
			common[i][j] = max(common[i+1][j], common[i][j+1])
			if strings.EqualFold(a[i], b[j]) {
				common[i][j] = common[i+1][j+1] + 1
			}
		}
	}
	return common
}

// A substitution puts new words for old ones, wherever those stand whole in a text.
type substitution struct {
	old *regexp.Regexp
	new string
}

func substitutions(old, new []string) []substitution {
	if len(old) == 0 || len(new) == 0 {
		return nil
	}
	if len(old) == len(new) && len(old) > 1 {
		// Both "6 March" and "6" may be what a call holds.
		return slices.Concat(substitutions(old[:1], new[:1]), substitutions(old[1:], new[1:]))
	}
	whole := func(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?i)\b` + pattern + `\b`) }
	from, to := strings.Join(old, `\W+`), strings.Join(new, " ")
	// In a date or a time, a number has two digits.
	padded := func(s string) string { return strings.Repeat("0", max(0, 2-len(s))) + s }
	if strings.Trim(from+to, "0123456789") == "" {
		return []substitution{{whole(padded(from)), padded(to)}, {whole(from), to}}
	}
	return []substitution{{whole(from), to}}
}

func differences(a, b []string) []substitution {
	common := align(a, b)
	var found []substitution
	i, j, fromI, fromJ := 0, 0, 0, 0
	for i < len(a) && j < len(b) {
		switch {
		case strings.EqualFold(a[i], b[j]):
			found = append(found, substitutions(a[fromI:i], b[fromJ:j])...)
			i, j = i+1, j+1
			fromI, fromJ = i, j
		case common[i+1][j] >= common[i][j+1]:
			i++
		default:
			j++
		}
	}
	return append(found, substitutions(a[fromI:], b[fromJ:])...)
}

// repeat makes a run's calls again, and stops at one that the world refuses.
func repeat(ctx context.Context, t *trace.Trace, changes []substitution, w world.World) (harness.HoldoutCase, error) {
	// answered maps a value of a recorded output to the value now at its place, or to nil.
	answered := map[string]any{}
	for _, c := range t.Calls() {
		if c.Failed() {
			continue
		}
		args, ok := substitute(c.Args, changes, answered)
		if !ok {
			return harness.HoldoutCase{Kind: "missing value"}, nil
		}
		output, err := w.Call(ctx, c.Tool, args)
		if _, refused := errors.AsType[*world.ToolError](err); refused {
			return harness.HoldoutCase{Kind: "tool error"}, nil
		}
		if err != nil {
			return harness.HoldoutCase{}, err
		}
		jsonval.Leaves(c.Output, func(path jsonval.Path, old any) {
			if key := jsonval.Key(old); answered[key] == nil {
				answered[key] = jsonval.At(output, path)
			}
		})
	}
	return harness.HoldoutCase{}, nil
}

func substitute(recorded map[string]any, changes []substitution, answered map[string]any) (map[string]any, bool) {
	var args any = map[string]any{}
	complete := true
	jsonval.Leaves(recorded, func(path jsonval.Path, v any) {
		text, isText := v.(string)
		now, wasAnswered := answered[jsonval.Key(v)]
		switch {
		case wasAnswered:
			v = now
			complete = complete && now != nil
		case isText:
			for _, s := range changes {
				text = s.old.ReplaceAllLiteralString(text, s.new)
			}
			v = text
		}
		args = jsonval.Put(args, path, v)
	})
	return args.(map[string]any), complete
}
