package denoise

import (
	"maps"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/trace"
)

// markNoise labels failures, repeats, previews and schema look-ups, and keeps the rest as steps.
func (r *Run) markNoise(catalog Catalog) {
	retried := map[string]bool{}
	for i := len(r.Calls) - 1; i >= 0; i-- {
		s := r.Calls[i]
		if !s.noise {
			retried[s.Tool] = true
		} else if s.Label = Exploratory; retried[s.Tool] {
			s.Label, s.Repeat = Recovery, Retry
		}
	}
	first := map[string]*Step{}
	// renewed maps a fresh credential to the first, so that logging in again
	// leaves no trace in later arguments.
	renewed := map[string]any{}
	same := map[int]int{}
	for _, s := range r.Calls {
		s.Args = r.canonical(s, renewed)
		s.key = s.Tool + jsonval.Key(s.Args)
		for i := range s.Links {
			if original, ok := same[s.Links[i].Edge.Producer]; ok {
				s.Links[i].Edge.Producer = original
			}
		}
		if s.noise {
			continue
		}
		// A workflow knows one effect for each tool. So it holds a preview only if
		// a later call needs its answer, and then as the write that it might be.
		s.preview = s.preview && !r.suppliesID(s)
		switch earlier := first[s.key]; {
		case s.Writes():
			r.Steps = append(r.Steps, s)
			continue
		case s.preview, r.looksUpSchema(s, catalog):
			s.Label = Exploratory
		case earlier != nil && jsonval.Equal(earlier.Output, s.Output):
			s.Label, same[s.Index] = Redundant, earlier.Index
		case earlier != nil && renews(earlier.Output, s.Output, renewed):
			s.Label, same[s.Index] = Recovery, earlier.Index
		default:
			first[s.key] = s
			r.Steps = append(r.Steps, s)
			continue
		}
		s.noise = true
	}
}

// canonical returns a step's arguments with first credentials for renewed ones.
func (r *Run) canonical(s *Step, renewed map[string]any) map[string]any {
	if len(renewed) == 0 {
		return s.Args
	}
	args := maps.Clone(s.Args)
	for name, v := range args {
		if text, ok := v.(string); ok && renewed[text] != nil {
			args[name] = renewed[text]
		}
	}
	return args
}

// renews reports whether a repeated call gave new credentials, and notes them.
func renews(before, after any, renewed map[string]any) bool {
	old, _ := before.(map[string]any)
	fresh, _ := after.(map[string]any)
	found := false
	for name, v := range fresh {
		if text, ok := v.(string); ok && secret.Name(name) && old[name] != nil && !jsonval.Equal(old[name], v) {
			renewed[text], found = old[name], true
		}
	}
	return found
}

// guessOutputs stands in for unrecorded outputs with the values that later
// calls took from them, so that the rest of the compiler treats both alike.
func (r *Run) guessOutputs() {
	for _, s := range r.Calls {
		if len((&trace.Call{Args: s.Args}).Tokens()) > 0 {
			s.Args = unmask(s.Args).(map[string]any)
		}
		for _, l := range s.Links {
			producer := r.Calls[l.Edge.Producer]
			if !producer.Guessed {
				continue
			}
			jsonval.Leaves(s.Args, func(path jsonval.Path, v any) {
				if path.String() == l.Evidence.Arg {
					producer.Output = place(producer.Output, strings.Split(l.Evidence.Path, ".")[1:], v)
				}
			})
		}
	}
}

// maskMark starts the text that stands for a masked value.
const maskMark = "\x00masked"

// IsMasked reports whether a value of a step holds a stand-in for a mask.
func IsMasked(v any) bool {
	found := false
	jsonval.Leaves(v, func(_ jsonval.Path, leaf any) {
		text, _ := leaf.(string)
		found = found || strings.HasPrefix(text, maskMark)
	})
	return found
}

func unmask(v any) any {
	if token, ok := trace.Masked(v); ok {
		return maskMark + token
	}
	switch v := v.(type) {
	case map[string]any:
		out := make(map[string]any, len(v))
		for key, item := range v {
			out[key] = unmask(item)
		}
		return out
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = unmask(item)
		}
		return out
	}
	return v
}

// place puts v at a path of keys within into, unless something is there.
func place(into any, keys []string, v any) any {
	object, isObject := into.(map[string]any)
	switch {
	case into != nil && (len(keys) == 0 || !isObject):
		return into
	case len(keys) == 0:
		return v
	case object == nil:
		object = map[string]any{}
	}
	if key, _, inList := strings.Cut(keys[0], "["); inList {
		object[key] = []any{place(nil, keys[1:], v)}
	} else {
		object[key] = place(object[key], keys[1:], v)
	}
	return object
}
