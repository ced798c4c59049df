// Package denoise labels each call of a trace, and leaves the steps that are
// procedure rather than accident.
package denoise

import (
	"encoding/binary"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/text/words"
	"github.com/tracebench/tracebench/internal/toolio"
	"github.com/tracebench/tracebench/trace"
)

// A Label says what a call was for.
type Label string

// The labels, as the paper has them.
const (
	Essential      Label = "essential"
	Recovery       Label = "recovery"
	Exploratory    Label = "exploratory"
	Redundant      Label = "redundant"
	DeadOutput     Label = "dead_output"
	PolicyRequired Label = "policy_required"
	Unknown        Label = "unknown"
)

// Labels lists the labels.
var Labels = []Label{Essential, Recovery, Exploratory, Redundant, DeadOutput, PolicyRequired, Unknown}

// A Repeat says why a tool was called more than once.
type Repeat string

// The kinds of repetition.
const (
	Retry      Repeat = "retry"
	FanOut     Repeat = "fan_out"
	Pagination Repeat = "pagination"
)

// A Step is a call with what is known about it.
type Step struct {
	// Index counts the trace's calls.
	Index int
	Tool  string
	// Spec is nil for a tool that nothing describes.
	Spec   *trace.Tool
	Args   map[string]any
	Output any
	// Guessed is set when no output was recorded, and Output holds only what
	// later calls were found to take from it.
	Guessed bool
	Label   Label
	Repeat  Repeat
	// Paging is set on the calls of a paged listing.
	Paging *Paging
	// Pending holds the answers that the same read gave while the agent waited for this one.
	Pending []any
	// Heard is the length of Run.Said at the time of the call, and Turn the
	// number of user messages.
	Heard, Turn int
	// Asked is the length of Run.Said before the user's latest reply to the agent,
	// and 0 if they have only opened the conversation.
	Asked int
	// Links lead from earlier steps to this one.
	Links []trace.Link
	// Told lists the values of the output that the agent passed on to the user.
	Told []any
	// noise marks a call that the workflow cannot need.
	noise bool
	// preview marks a call of a writing tool that changed nothing.
	preview bool
	key     string
	index   valueIndex
}

// Effect returns what the step does, taking the worst if nothing says.
func (s *Step) Effect() trace.Effect {
	if s.preview {
		return trace.Read
	}
	if s.Assumed() {
		return trace.Irreversible
	}
	return s.Spec.Effect
}

// Assumed reports whether the step's effect is undeclared.
func (s *Step) Assumed() bool { return s.Spec == nil || s.Spec.Effect == "" }

// Writes reports whether the step may change the world.
func (s *Step) Writes() bool { return s.Effect() != trace.Read }

// Schema returns the schema of a part of the arguments, or nil.
func (s *Step) Schema(keys ...string) map[string]any {
	if s.Spec == nil {
		return nil
	}
	path := make(jsonval.Path, len(keys))
	for i, key := range keys {
		path[i].Key = key
	}
	return jsonval.SchemaAt(s.Spec.InputSchema, path)
}

// A Run is a labelled trace.
type Run struct {
	Trace *trace.Trace
	// Task is never empty, and Hash depends on the content alone, so neither
	// changes with the order of the input.
	Task string
	Hash uint64
	// Said is all that the user wrote, and Opening their first message.
	Said, Opening string
	// Calls has a step for every call, and Steps for those that are not noise.
	Calls, Steps []*Step
	// called has each of their tools once.
	called []string

	// These save work when a run is compiled again and again.
	secretsOnce sync.Once
	secrets     secret.Set

	personalOnce            sync.Once
	personal, personalTerms []string
	stated                  sync.Map
	named                   sync.Map

	keysOnce, daysOnce sync.Once
	keys               map[string]bool
	days               []string
}

// Named returns the values of a field in a step's output that the user says.
func (r *Run) Named(s *Step, field string) []string {
	type question struct {
		step  *Step
		field string
	}
	if known, ok := r.named.Load(question{s, field}); ok {
		return known.([]string)
	}
	var named []string
	jsonval.Leaves(s.Output, func(path jsonval.Path, v any) {
		if text, ok := v.(string); ok && path.Name() == field && words.Contains(r.Said, text) {
			named = append(named, text)
		}
	})
	r.named.Store(question{s, field}, named)
	return named
}

// Secrets returns the run's credentials.
func (r *Run) Secrets() *secret.Set {
	r.secretsOnce.Do(func() { r.secrets.AddTrace(r.Trace) })
	return &r.secrets
}

// States reports whether the user gave a value within the first bytes of Said.
func (r *Run) States(heard int, v any) bool { return r.states(heard, r.Said[:heard], v) }

// InContext reports whether the agent was told a value beforehand.
func (r *Run) InContext(v any) bool { return r.states(-1, r.Trace.Context, v) }

// states remembers its answers by a number that stands for the text.
func (r *Run) states(number int, text string, v any) bool {
	type question struct {
		number int
		value  string
	}
	q := question{number, jsonval.Key(v)}
	answer, ok := r.stated.Load(q)
	if !ok {
		answer = words.States(text, v)
		r.stated.Store(q, answer)
	}
	return answer.(bool)
}

// Clean labels the calls of a trace, given its dependencies.
func Clean(t *trace.Trace, links []trace.Link, catalog Catalog) *Run {
	r := &Run{Trace: t, Task: t.Task}
	var said strings.Builder
	r.Calls = make([]*Step, 0, len(t.Events))
	var turn, spoken, asked int
	for _, e := range t.Events {
		if e.Call == nil {
			if e.Role == trace.Assistant {
				spoken = said.Len()
			}
			if e.Role == trace.User {
				asked = spoken
				if turn++; turn == 1 {
					r.Opening = e.Text
				}
				said.WriteString(e.Text + "\n")
			}
			continue
		}
		s := &Step{Index: len(r.Calls), Args: e.Call.Args, Output: e.Call.Output, Heard: said.Len(), Turn: turn}
		s.Asked = asked
		s.Guessed, s.noise = !e.Call.HasOutput, e.Call.Failed()
		s.Tool, s.Spec = catalog.Describe(t, e.Call.Tool)
		s.preview = s.Writes() && toolio.IsPreview(s.Spec, e.Call)
		r.Calls = append(r.Calls, s)
	}
	r.Said = said.String()
	r.called = make([]string, len(r.Calls))
	for i, s := range r.Calls {
		r.called[i] = s.Tool
	}
	slices.Sort(r.called)
	r.called = slices.Compact(r.called)
	for _, l := range links {
		consumer := r.Calls[l.Edge.Consumer]
		consumer.Links = append(consumer.Links, l)
	}
	r.guessOutputs()
	r.markNoise(catalog)
	r.findWaits()
	r.findRepeats()
	r.findTold()
	r.label()

	h := fnv.New64a()
	h.Write([]byte(t.Task + "\x00" + r.Said))
	for _, s := range r.Calls {
		h.Write(binary.AppendUvarint([]byte(s.key), uint64(s.Turn)))
		s.key = ""
	}
	if r.Hash = h.Sum64(); r.Task == "" {
		r.Task = strconv.FormatUint(r.Hash, 16)
	}
	return r
}
