package engine

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/workflow"
)

// A Vault keeps secrets in memory, and gives out references to them, such as
// [secret]{w1.3}. Equal secrets get equal references. A text with a secret
// inside it is hidden whole.
type Vault struct {
	name    string
	secrets *secret.Set
	// references is by a secret's JSON, and values by reference.
	references map[string]string
	values     map[string]any
}

const referenceMark = secret.Withheld + "{"

var reference = regexp.MustCompile(regexp.QuoteMeta(referenceMark) + `\w+\.\d+\}`)

// NewVault takes a name of letters and digits, which no other vault of the run has.
func NewVault(name string) *Vault { return newVault(name, &secret.Set{}) }

func newVault(name string, secrets *secret.Set) *Vault {
	return &Vault{name: name, secrets: secrets, references: map[string]string{}, values: map[string]any{}}
}

// Note learns of the secrets in a value, such as a call's arguments.
func (v *Vault) Note(value any) { v.secrets.Add(value) }

// Scrub withholds the secrets from a text, for good.
func (v *Vault) Scrub(text string) string { return v.secrets.Scrub(text) }

// Hide returns a copy of a JSON value with references for its secrets.
func (v *Vault) Hide(value any) any {
	v.Note(value)
	return v.hide(value)
}

// HideInputs is Hide for a workflow's inputs, some of which it may mark as secret.
func (v *Vault) HideInputs(w *workflow.Workflow, inputs map[string]any) map[string]any {
	noteInputs(v.secrets, w, inputs)
	return v.hide(inputs).(map[string]any)
}

func (v *Vault) hide(value any) any {
	switch value := value.(type) {
	case nil, bool:
		return value
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = v.hide(item)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(value))
		for _, key := range jsonval.Keys(value) {
			object[v.hide(key).(string)] = v.hide(value[key])
		}
		return object
	}
	text, _ := jsonval.Scalar(value)
	if !v.secrets.Holds(text) || isReference(text) {
		return value
	}
	key := jsonval.Text(value)
	if v.references[key] == "" {
		v.references[key] = fmt.Sprintf("%s%s.%d}", referenceMark, v.name, len(v.references))
		v.values[v.references[key]] = value
	}
	return v.references[key]
}

// Reveal returns a copy of a call's arguments with secrets for references. It
// reports false if one of them is another vault's.
func (v *Vault) Reveal(args map[string]any) (map[string]any, bool) {
	revealed := v.reveal(args).(map[string]any)
	return revealed, !holdsReference(revealed)
}

func (v *Vault) reveal(value any) any {
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = v.reveal(item)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, item := range value {
			object[v.revealText(key)] = v.reveal(item)
		}
		return object
	case string:
		if whole, ok := v.values[value]; ok {
			return whole
		}
		return v.revealText(value)
	}
	return value
}

func (v *Vault) revealText(text string) string {
	return reference.ReplaceAllStringFunc(text, func(found string) string {
		if text, ok := jsonval.Scalar(v.values[found]); ok && v.values[found] != nil {
			return text
		}
		return found
	})
}

func referencesIn(text string) []string {
	if !strings.Contains(text, referenceMark) {
		return nil
	}
	return reference.FindAllString(text, -1)
}

func isReference(text string) bool { return slices.Contains(referencesIn(text), text) }

// anyText reports whether any text or key of a JSON value passes a test.
func anyText(value any, test func(string) bool) bool {
	switch value := value.(type) {
	case string:
		return test(value)
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return anyText(item, test) })
	case map[string]any:
		for key, item := range value {
			if test(key) || anyText(item, test) {
				return true
			}
		}
	}
	return false
}

func holdsReference(value any) bool {
	return anyText(value, func(text string) bool { return referencesIn(text) != nil })
}

var errLost = errors.New("this needs a secret that was not kept, and that no read can give again")

// lose takes every reference that the run holds to lead nowhere.
func (r *State) lose() {
	for _, entry := range r.entries {
		anyText(entry.Value, func(text string) bool {
			for _, found := range referencesIn(text) {
				r.lost[found] = true
				r.secrets.AddCredential(found)
			}
			return false
		})
	}
}

func (r *State) holdsLost(value any) bool {
	return len(r.lost) > 0 && anyText(value, func(text string) bool {
		return slices.ContainsFunc(referencesIn(text), func(found string) bool { return r.lost[found] })
	})
}

// needsLost reports whether an expression names a field that holds a lost secret.
func (j *job) needsLost(sources ...string) bool {
	if len(j.run.lost) == 0 {
		return false
	}
	all := strings.Join(sources, " ")
	needs := false
	for _, source := range sources {
		for _, name := range expr.Names(source) {
			value, _ := j.state.Value(name)
			jsonval.Leaves(value, func(path jsonval.Path, leaf any) {
				needs = needs || j.run.holdsLost(leaf) && strings.Contains(all, path.Name())
			})
		}
	}
	return needs
}
