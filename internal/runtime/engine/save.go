package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/workflow"
)

// version must rise with any change to the order or the ids of a run's steps,
// since a state is read back by applying its results again.
const version = 2

type savedState struct {
	Version int           `json:"version"`
	Setup   Setup         `json:"setup"`
	Results []savedResult `json:"results"`
}

type savedResult struct {
	Result
	Error *string `json:"error,omitempty"`
	// Secrets names the inputs of Job that are left out of Value.
	Job     int      `json:"job,omitempty"`
	Secrets []string `json:"secrets,omitempty"`
}

// MarshalJSON writes a state without its secret inputs. Where the request or a
// result quotes one, a reference such as ${0.password.0} stands in its place.
// A credential that a tool made, such as a token, is written as it is.
func (r *State) MarshalJSON() ([]byte, error) {
	saved := savedState{version, r.setup, make([]savedResult, len(r.results))}
	for i, result := range r.results {
		saved.Results[i].Result = result
	}
	refs := references{}
	for _, j := range r.jobs {
		if j.given == nil {
			continue
		}
		result := &saved.Results[j.inputsAt]
		public := maps.Clone(j.given)
		for _, in := range j.workflow.Inputs {
			if isSecret(in) && public[in.Name] != nil {
				refs.add(j.index, in.Name, public[in.Name])
				delete(public, in.Name)
				result.Secrets = append(result.Secrets, in.Name)
			}
		}
		result.Job = j.index
		result.Value = public
	}
	hide := refs.replacer(true)
	saved.Setup.Request = hide.Replace(saved.Setup.Request)
	for i := range saved.Results {
		result := &saved.Results[i]
		result.Value = replaceIn(result.Value, hide)
		if result.Err != nil {
			result.Error = new(hide.Replace(result.Err.Error()))
		}
	}
	return json.Marshal(saved)
}

// Restore reads a state back. It asks secret for each input that was left out.
func Restore(data []byte, secret func(job int, input string) any) (*State, error) {
	var saved savedState
	if err := jsonval.DecodeInto(data, &saved); err != nil {
		return nil, fmt.Errorf("read the run's state: %w", err)
	}
	if saved.Version != version {
		return nil, fmt.Errorf("got a state of version %d, want %d", saved.Version, version)
	}
	for _, w := range saved.Setup.Workflows {
		if err := workflow.Validate(cmp.Or(w, &workflow.Workflow{})); err != nil {
			return nil, err
		}
	}
	refs := references{}
	for _, result := range saved.Results {
		for _, name := range result.Secrets {
			value := secret(result.Job, name)
			if value == nil {
				return nil, fmt.Errorf("got no value for the secret input %s, which a state does not hold", name)
			}
			refs.add(result.Job, name, value)
		}
	}
	show := refs.replacer(false)
	saved.Setup.Request = show.Replace(saved.Setup.Request)
	r, err := Start(saved.Setup)
	if err != nil {
		return nil, err
	}
	for _, result := range saved.Results {
		result.Value = replaceIn(result.Value, show)
		if inputs, ok := result.Value.(map[string]any); ok {
			for _, name := range result.Secrets {
				inputs[name] = secret(result.Job, name)
			}
		}
		if result.Error != nil {
			result.Err = errors.New(show.Replace(*result.Error))
		}
		if err := Apply(r, result.Result); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// references leads from a reference to the text of a secret.
type references map[string]string

// numberMark starts a string that stands for a number with a reference in it.
const numberMark = "${number}"

func (refs references) add(job int, name string, value any) {
	part := 0
	jsonval.Leaves(value, func(_ jsonval.Path, leaf any) {
		if text, _ := jsonval.Scalar(leaf); text != "" {
			refs[fmt.Sprintf("${%d.%s.%d}", job, name, part)] = text
		}
		part++
	})
}

// replacer puts references for secrets, or secrets for references. A text's
// own "${" becomes "${}", so that it is never taken for a reference.
func (refs references) replacer(hide bool) *strings.Replacer {
	names := slices.Sorted(maps.Keys(refs))
	// The longest comes first, since one secret may start with another.
	slices.SortStableFunc(names, func(a, b string) int { return len(refs[b]) - len(refs[a]) })
	var pairs []string
	for _, name := range names {
		pairs = append(pairs, refs[name], name)
	}
	pairs = append(pairs, "${", "${}")
	if !hide {
		slices.Reverse(pairs)
	}
	return strings.NewReplacer(pairs...)
}

// replaceIn returns a copy of a JSON value with its texts, keys and numbers replaced.
func replaceIn(v any, with *strings.Replacer) any {
	switch v := v.(type) {
	case string:
		if digits, ok := strings.CutPrefix(v, numberMark); ok && with.Replace(numberMark) == numberMark {
			return json.Number(with.Replace(digits))
		}
		return with.Replace(v)
	case json.Number:
		if text := with.Replace(string(v)); text != string(v) {
			return numberMark + text
		}
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = replaceIn(item, with)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, item := range v {
			object[with.Replace(key)] = replaceIn(item, with)
		}
		return object
	}
	return v
}
