package compiling

import (
	"encoding/json"
	"hash/maphash"
	"reflect"
	"slices"
	"unique"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/trace"
)

// A sharer keeps one copy of each distinct value. A month of logs repeats the
// same prompts, listings and look-ups thousands of times, and the compiler
// changes none of them.
type sharer struct {
	seed   maphash.Seed
	values map[uint64]any
	// objects are those among the values, which a reader may have shared already.
	objects map[uintptr]any
}

func newSharer() *sharer { return &sharer{maphash.MakeSeed(), map[uint64]any{}, map[uintptr]any{}} }

// compact replaces a trace's events with ones that use the shared values.
func (s *sharer) compact(t *trace.Trace) {
	t.Context = s.share(t.Context).(string)
	t.Events = slices.Clone(t.Events)
	for i, e := range t.Events {
		if e.Call != nil {
			call := *e.Call
			call.Tool = unique.Make(call.Tool).Value()
			call.Args = s.share(call.Args).(map[string]any)
			call.Output = s.share(call.Output)
			t.Events[i].Call = &call
		}
	}
}

func (s *sharer) share(v any) any {
	object, isObject := v.(map[string]any)
	address := reflect.ValueOf(object).Pointer()
	if isObject && s.objects[address] != nil {
		return v
	}
	h := s.hash(v)
	if known, ok := s.values[h]; ok && jsonval.Equal(known, v) {
		return known
	}
	s.values[h] = v
	if isObject {
		s.objects[address] = v
	}
	return v
}

func (s *sharer) hash(v any) (h uint64) {
	const prime = 1099511628211
	switch v := v.(type) {
	case string:
		return maphash.String(s.seed, v)
	case json.Number:
		return maphash.String(s.seed, string(v)) + 1
	case bool:
		return maphash.Comparable(s.seed, v)
	case []any:
		for _, item := range v {
			h = h*prime + s.hash(item) + 2
		}
	case map[string]any:
		// A sum does not depend on the order of the keys.
		for key, item := range v {
			h += maphash.Comparable(s.seed, maphash.String(s.seed, key)*prime^s.hash(item))
		}
	}
	return h
}
