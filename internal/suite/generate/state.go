package generate

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/suite"
)

var stateStep = step{"state", `Give the values that a world model's facts have at the start of a scenario, as far as its prompt and outputs show them.
"fact" is one of "facts", "key" is the key if that is a map and otherwise "", and "is" is the value as JSON text.`,
	object(schema{"facts": listOf(object(schema{"fact": text, "key": text, "is": text}))})}

type stateAnswer struct {
	Facts []struct{ Fact, Key, Is string }
}

// bindState gives a scenario its initial facts, in the world model's terms. The
// step sees no check, and of the model only its variables.
func (d *draft) bindState(ctx context.Context, sc *suite.Scenario) (err error) {
	facts := map[string]any{}
	for _, v := range d.model.State {
		if v.Initial == nil {
			facts[v.Name] = map[string]any{"type": v.Type, "map": v.Map, "values": v.Values}
		}
	}
	if len(facts) == 0 {
		return nil
	}
	shown, stale := d.revealed(sc)
	input := map[string]any{"facts": facts, "scenario": situation(sc)}
	sc.State, err = ask(ctx, d.client, stateStep, input, func(a stateAnswer) (map[policy.Place]any, error) {
		state := maps.Clone(shown)
		for _, f := range a.Facts {
			v := d.model.Var(f.Fact)
			place := policy.Place{Var: f.Fact, Key: f.Key}
			value, _ := jsonval.Decode([]byte(f.Is))
			typed := func(value any) any { return d.model.Start(map[policy.Place]any{place: value}).Get(place) }
			switch {
			case facts[f.Fact] == nil:
				return nil, unknown("fact", f.Fact, jsonval.Keys(facts))
			case v.Map == (f.Key == ""):
				return nil, fmt.Errorf("%s: got the key %q, want a key for a map and for nothing else", f.Fact, f.Key)
			case typed(value) == nil:
				return nil, fmt.Errorf("%s: got %.60q, want JSON of type %s", f.Fact, f.Is, v.Type)
			case state[place] != nil && !jsonval.Equal(typed(state[place]), typed(value)):
				return nil, fmt.Errorf("%s %q: got %s, want %s as shown before", f.Fact, f.Key, f.Is, jsonval.Text(state[place]))
			}
			state[place] = value
		}
		return state, nil
	})
	for _, f := range stale {
		delete(f.object, f.key)
	}
	return err
}

type outputField struct {
	object map[string]any
	key    string
}

// revealed returns the facts that a scenario's outputs show, and the fields that
// show them. Those must give way to the state, or a read after a write would
// return the old value.
func (d *draft) revealed(sc *suite.Scenario) (map[policy.Place]any, []outputField) {
	facts := map[policy.Place]any{}
	start := d.model.Start(nil)
	var fields []outputField
	for _, c := range sc.Calls {
		call := policy.Call{Tool: c.Tool, Args: c.Args, Output: c.Output}
		for _, r := range d.model.Tool(c.Tool).Reveals {
			place := policy.Place{Var: r.Fact.Name}
			known := true
			if r.Fact.Op == expr.OpEntry {
				place.Key, known = jsonval.Scalar(start.Eval(r.Fact.Args[0], call))
			}
			if !known || r.Is.Op != expr.OpOutput || len(r.Is.Path) == 0 || start.Eval(r.Is, call) == nil {
				continue
			}
			within := r.Is.Path[:len(r.Is.Path)-1]
			key := r.Is.Path.Name()
			jsonval.Walk(c.Output, func(path jsonval.Path, v any) bool {
				if object, ok := v.(map[string]any); ok && slices.Equal(path, within) {
					facts[place] = object[key]
					fields = append(fields, outputField{object, key})
				}
				return len(path) < len(within)
			})
		}
	}
	return facts, fields
}
