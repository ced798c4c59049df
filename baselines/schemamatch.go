package baselines

import (
	"cmp"
	"slices"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/trace"
)

// schemaWindow is how many successful calls before a value's first use may have
// made it. Without a limit a long trace would cost its length squared.
const schemaWindow = 64

// A maskedValue is a token with the arguments that take it.
type maskedValue struct {
	arguments []field
	consumers []int
	// candidates are the successful calls before the first consumer, in order.
	candidates []int
}

// A slot is one declared field of one call's output.
type slot struct{ call, field int }

// A match is a slot that resembles an argument which takes a value.
type match struct {
	value      int
	slot       slot
	similarity float64
}

// schemaMatch links each masked value to the earlier call with the most similar
// unused output field, or else to the latest call.
func schemaMatch(t *trace.Trace) []trace.Edge {
	values := maskedValues(t)
	producers := map[int]int{}
	used := map[slot]bool{}
	for _, m := range rankMatches(t, values) {
		if _, settled := producers[m.value]; !settled && !used[m.slot] {
			producers[m.value] = m.slot.call
			used[m.slot] = true
		}
	}
	var edges []trace.Edge
	for i, value := range values {
		if len(value.candidates) == 0 {
			continue
		}
		producer, matched := producers[i]
		if !matched {
			producer = value.candidates[len(value.candidates)-1]
		}
		for _, consumer := range value.consumers {
			edges = append(edges, trace.Edge{Producer: producer, Consumer: consumer})
		}
	}
	return edges
}

// maskedValues lists a trace's masked values in order of first use.
func maskedValues(t *trace.Trace) []*maskedValue {
	var values []*maskedValue
	var succeeded []int
	byToken := map[string]*maskedValue{}
	for c, call := range t.Calls() {
		var schema map[string]any
		if tool := t.Tool(call.Tool); tool != nil {
			schema = tool.InputSchema
		}
		jsonval.Walk(call.Args, func(path jsonval.Path, part any) bool {
			token, masked := trace.Masked(part)
			if !masked {
				return true
			}
			value := byToken[token]
			if value == nil {
				value = &maskedValue{candidates: succeeded[max(len(succeeded)-schemaWindow, 0):]}
				byToken[token] = value
				values = append(values, value)
			}
			value.arguments = append(value.arguments, argumentField(schema, path))
			value.consumers = append(value.consumers, c)
			return false
		})
		if !call.Failed() {
			succeeded = append(succeeded, c)
		}
	}
	return values
}

// argumentField describes the argument at path. An element goes by its list.
func argumentField(schema map[string]any, path jsonval.Path) field {
	for len(path) > 0 && path[len(path)-1].InList {
		path = path[:len(path)-1]
	}
	return newField(path.Name(), jsonval.SchemaAt(schema, path))
}

// rankMatches lets calls choose in order. Within a call the most similar comes
// first, so that a vague argument cannot take the field that another one names.
// In a tie the later producer comes first.
func rankMatches(t *trace.Trace, values []*maskedValue) []match {
	calls := t.Calls()
	outputs := map[string][]field{}
	var matches []match
	for i, value := range values {
		for _, c := range value.candidates {
			name := calls[c].Tool
			if _, known := outputs[name]; !known {
				outputs[name] = outputFields(t.Tool(name))
			}
			for f, output := range outputs[name] {
				best := 0.0
				for _, argument := range value.arguments {
					best = max(best, similarity(argument, output))
				}
				if best > 0 {
					matches = append(matches, match{value: i, slot: slot{call: c, field: f}, similarity: best})
				}
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int {
		return cmp.Or(
			cmp.Compare(values[a.value].consumers[0], values[b.value].consumers[0]),
			cmp.Compare(b.similarity, a.similarity),
			cmp.Compare(b.slot.call, a.slot.call),
		)
	})
	return matches
}

// outputFields counts a name once: a nested copy of a field is no second value.
func outputFields(tool *trace.Tool) []field {
	if tool == nil {
		return nil
	}
	var distinct []field
	for _, f := range declaredFields(tool.OutputSchema) {
		if !slices.ContainsFunc(distinct, func(seen field) bool { return slices.Equal(seen.name, f.name) }) {
			distinct = append(distinct, f)
		}
	}
	return distinct
}
