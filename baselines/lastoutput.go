package baselines

import (
	"maps"
	"slices"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/text/words"
	"github.com/tracebench/tracebench/trace"
)

// lastOutput links each argument value to the last successful output that holds
// it. A call that took the value only echoes it, and a value that the user gave
// before any output had it makes no edge.
func lastOutput(t *trace.Trace) []trace.Edge {
	values := argumentValues(t.Calls())
	finder := words.NewFinder(values)
	fromUser := map[string]bool{}
	holders := map[string]int{}
	var edges []trace.Edge
	current := 0
	for _, event := range t.Events {
		if event.Role == trace.User {
			for _, value := range heldIn(event.Text, finder, values) {
				if _, held := holders[value]; !held {
					fromUser[value] = true
				}
			}
		}
		call := event.Call
		if call == nil {
			continue
		}
		taken := scalars(call.Args)
		for value := range taken {
			if producer, held := holders[value]; held {
				edges = append(edges, trace.Edge{Producer: producer, Consumer: current})
			}
		}
		if call.HasOutput && !call.Failed() {
			for _, value := range heldIn(call.Output, finder, values) {
				if !taken[value] && !fromUser[value] {
					holders[value] = current
				}
			}
		}
		current++
	}
	return edges
}

// scalars returns the texts and numbers in a JSON value, folded for comparison.
func scalars(v any) map[string]bool {
	found := map[string]bool{}
	jsonval.Leaves(v, func(_ jsonval.Path, leaf any) {
		if text, ok := jsonval.Scalar(leaf); ok && text != "" {
			found[words.Fold(text)] = true
		}
	})
	return found
}

// argumentValues lists the distinct scalars that the calls take.
func argumentValues(calls []*trace.Call) []string {
	all := map[string]bool{}
	for _, call := range calls {
		maps.Copy(all, scalars(call.Args))
	}
	return slices.Sorted(maps.Keys(all))
}

// heldIn returns those of the finder's values that stand whole in a JSON value:
// as a field, as a key or within a text.
func heldIn(v any, finder *words.Finder, values []string) []string {
	var held []string
	search := func(text string) {
		finder.Find(words.Fold(text), func(value int, whole bool) {
			if whole {
				held = append(held, values[value])
			}
		})
	}
	jsonval.Walk(v, func(path jsonval.Path, part any) bool {
		if len(path) > 0 && !path[len(path)-1].InList {
			search(path.Name())
		}
		if text, ok := jsonval.Scalar(part); ok {
			search(text)
		}
		return true
	})
	return held
}
