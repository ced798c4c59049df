package source

import (
	"strconv"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/trace"
)

// A Ref stands, inside arguments, for part of an earlier call's result.
type Ref struct {
	Call  int
	Field string
}

// A Builder assembles a record from calls whose arguments hold [Ref] values.
// Each becomes an edge in the key and a token in the trace.
type Builder struct {
	Record trace.Record
	// Calls counts the calls, and Uses the references in their arguments.
	Calls, Uses int
	tokens      map[Ref]string
}

// Say adds a message.
func (b *Builder) Say(role, text string) {
	b.Record.Trace.Events = append(b.Record.Trace.Events, trace.Event{Role: role, Text: text})
}

// Call adds a call and returns its index.
func (b *Builder) Call(tool string, args map[string]any) int {
	call := &trace.Call{Tool: tool, Args: jsonval.Map(args, b.mask).(map[string]any)}
	b.Record.Trace.Events = append(b.Record.Trace.Events, trace.Event{Call: call})
	b.Calls++
	return b.Calls - 1
}

// mask numbers tokens by first use, taking keys in sorted order. The numbers
// then follow from what a method sees anyway, and say nothing of a producer.
func (b *Builder) mask(v any) any {
	ref, ok := v.(Ref)
	if !ok {
		return v
	}
	if b.tokens == nil {
		b.tokens = map[Ref]string{}
	}
	if b.tokens[ref] == "" {
		b.tokens[ref] = "k" + strconv.Itoa(len(b.tokens)+1)
	}
	b.Uses++
	b.Record.Key.Edges = append(b.Record.Key.Edges, trace.Edge{Producer: ref.Call, Consumer: b.Calls})
	return trace.Mask(b.tokens[ref])
}

// Done returns the record with its answer key.
func (b *Builder) Done() *trace.Record {
	r := b.Record
	r.Key.Edges, r.Key.HasEdges = trace.SortEdges(r.Key.Edges), true
	return &r
}
