package grade

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/text/plain"
	"github.com/tracebench/tracebench/trace"
)

const (
	// leastRespelt is how many calls must spell a name another way: one may be the agent's mistake.
	leastRespelt = 2
	// leastLacking is how many calls must lack a name that resembles none of theirs. An
	// optional field that one call in ten has is absent from so many in under 5% of logs.
	leastLacking = 30
	// shortestSlip is the shortest name in which one letter more or less is a slip, not another word.
	shortestSlip = 5
)

// A Fields sets the arguments and output fields that a policy names against
// those that recorded calls have.
type Fields struct {
	model *policy.Model
	// all is in the order of the policy.
	all    []*field
	byTool map[string][]*field
}

// A field is one key that the policy expects, in an object at parent.
type field struct {
	tool   string
	output bool
	parent jsonval.Path
	key    string

	// seen is set once a call has the key, or the tool's schema lists it.
	seen bool
	// unlisted is set if a schema lists the tool's arguments without it.
	unlisted bool
	// lacking counts the accepted calls without it, and others the keys that they have.
	lacking int
	others  map[string]int
}

func (f *field) path() jsonval.Path { return append(slices.Clone(f.parent), jsonval.Step{Key: f.key}) }

// NewFields returns a Fields that has seen no call.
func NewFields(m *policy.Model) *Fields {
	f := &Fields{model: m, byTool: map[string][]*field{}}
	for _, tool := range m.Tools {
		for _, declared := range tool.Args {
			f.expect(tool.Name, false, declared.Path)
		}
		for _, declared := range tool.Output {
			f.expect(tool.Name, true, declared.Path)
		}
	}
	return f
}

func (f *Fields) expect(tool string, output bool, path jsonval.Path) {
	for i, step := range path {
		next := &field{tool: tool, output: output, parent: path[:i], key: step.Key, others: map[string]int{}}
		if !step.InList && !f.declares(next, step.Key) {
			f.all = append(f.all, next)
			f.byTool[tool] = append(f.byTool[tool], next)
		}
	}
}

// declares reports whether the policy names key in the same object as beside.
func (f *Fields) declares(beside *field, key string) bool {
	return slices.ContainsFunc(f.byTool[beside.tool], func(o *field) bool {
		return o.key == key && o.output == beside.output && slices.Equal(o.parent, beside.parent)
	})
}

// Add looks at the calls of one trace.
func (f *Fields) Add(t *trace.Trace) {
	for _, call := range t.Calls() {
		for _, want := range f.byTool[call.Tool] {
			if !want.seen {
				want.readSchema(t.Tool(call.Tool))
				want.readCall(call)
			}
		}
	}
}

func (f *field) readSchema(tool *trace.Tool) {
	if tool == nil {
		return
	}
	schema := tool.InputSchema
	if f.output {
		schema = tool.OutputSchema
	}
	for _, step := range f.parent {
		if step.InList {
			schema, _ = schema["items"].(map[string]any)
		} else {
			schema, _ = properties(schema)[step.Key].(map[string]any)
		}
	}
	listed := properties(schema)
	if _, ok := listed[f.key]; ok {
		f.seen = true
	} else if len(listed) > 0 && !f.output && !admitsMore(schema) {
		f.unlisted = true
	}
}

func properties(schema map[string]any) map[string]any {
	listed, _ := schema["properties"].(map[string]any)
	return listed
}

// admitsMore reports whether a schema says that it has keys beyond its properties.
func admitsMore(schema map[string]any) bool {
	keywords := []string{"additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "$ref", "if"}
	return slices.ContainsFunc(keywords, func(k string) bool { return schema[k] != nil && schema[k] != false })
}

// readCall takes only a call that the tool accepted as evidence that a key is absent.
func (f *field) readCall(call *trace.Call) {
	var root any = call.Args
	if f.output {
		root = call.Output
	}
	keys := map[string]bool{}
	holders := valuesAt(root, f.parent)
	for _, holder := range holders {
		object, _ := holder.(map[string]any)
		for key := range object {
			keys[key] = true
		}
	}
	if keys[f.key] {
		f.seen = true
		return
	}
	if len(holders) == 0 || call.Failed() || call.RawArgs != "" {
		return
	}
	f.lacking++
	for key := range keys {
		f.others[key]++
	}
}

// valuesAt returns what is at path and is not null. An index stands for every element.
func valuesAt(v any, path jsonval.Path) []any {
	if v == nil {
		return nil
	}
	if len(path) == 0 {
		return []any{v}
	}
	if !path[0].InList {
		object, _ := v.(map[string]any)
		return valuesAt(object[path[0].Key], path[1:])
	}
	var found []any
	list, _ := v.([]any)
	for _, item := range list {
		found = append(found, valuesAt(item, path[1:])...)
	}
	return found
}

// Check returns an error for the names that the policy has wrong, and a sentence
// for each absent one that may be merely optional. Those matter only if one of
// the undecided rules turns on them.
func (f *Fields) Check(undecided []string) (doubts []string, err error) {
	absent := slices.DeleteFunc(slices.Clone(f.all), func(want *field) bool { return want.seen || want.lacking == 0 })
	// One wrong name is often given to several tools, so their calls count together.
	respelt := map[string]int{}
	for _, want := range absent {
		if f.isRespelt(want) {
			respelt[want.key] += want.lacking
		}
	}
	needed := needsOf(f.model, undecided)
	var faults []error
	for _, want := range absent {
		wrong := want.unlisted || f.isRespelt(want) && respelt[want.key] >= leastRespelt
		switch {
		case wrong || needed.has(want) && want.lacking >= leastLacking:
			faults = append(faults, errors.New(f.describe(want)))
		case needed.has(want):
			doubts = append(doubts, f.describe(want))
		}
	}
	return doubts, errors.Join(faults...)
}

// nearest returns the key of the calls that most resembles want's, among those that the policy does not name.
func (f *Fields) nearest(want *field) string {
	keys := slices.Sorted(maps.Keys(want.others))
	keys = slices.DeleteFunc(keys, func(key string) bool { return f.declares(want, key) })
	for _, key := range keys {
		if sameWord(want.key, key) {
			return key
		}
	}
	if near := plain.Nearest(want.key, keys); near != "" {
		return near
	}
	for _, key := range keys {
		if strings.Contains(folded(key), folded(want.key)) {
			return key
		}
	}
	return ""
}

// isRespelt reports whether every call has want's key in another spelling.
func (f *Fields) isRespelt(want *field) bool {
	near := f.nearest(want)
	return sameWord(want.key, near) && want.others[near] == want.lacking
}

func (f *Fields) describe(want *field) string {
	noun := "argument"
	if want.output {
		noun = "output field"
	}
	text := fmt.Sprintf("the policy %q names the %s %q of %s, which no call has (%d checked)",
		f.model.Name, noun, want.path().String(), want.tool, want.lacking)
	if near := f.nearest(want); near != "" {
		return fmt.Sprintf("%s: did you mean %q?", text, near)
	}
	return text + "."
}

// sameWord reports whether two names differ only in case and separators, or by a slip
// of one letter. It keeps address1 apart from address2, and min_fee from max_fee.
func sameWord(a, b string) bool {
	a = folded(a)
	b = folded(b)
	if a == b {
		return a != ""
	}
	if min(len(a), len(b)) < shortestSlip || digits(a) != digits(b) {
		return false
	}
	distance := levenshtein.ComputeDistance(a, b)
	swapped := distance == 2 && slices.Equal(sortedRunes(a), sortedRunes(b))
	return distance == 1 || swapped
}

func folded(name string) string {
	return only(strings.ToLower(name), func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

func digits(name string) string { return only(name, unicode.IsDigit) }

func only(text string, keep func(rune) bool) string {
	return string(slices.DeleteFunc([]rune(text), func(r rune) bool { return !keep(r) }))
}

func sortedRunes(text string) []rune { return slices.Sorted(slices.Values([]rune(text))) }
