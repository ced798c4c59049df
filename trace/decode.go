package trace

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Python writes half a surrogate pair when it cuts a string short.
var lax = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// options are for types that have a JSON value in them.
var options = json.JoinOptions(lax, json.WithUnmarshalers(
	json.UnmarshalFromFunc(func(dec *jsontext.Decoder, v *any) (err error) {
		*v, err = ReadValue(dec)
		return err
	}),
))

// Decode reads one line as [Encode] writes it. Unknown keys are ignored, and
// null stands for an absent key everywhere but in an output. The record does
// not refer to line. Decode may be called from several goroutines.
func Decode(line []byte) (*Record, error) {
	cache := toolCaches.Get().(*toolCache)
	defer toolCaches.Put(cache)
	if abridged, end := cache.abridge(line); abridged != nil {
		// An error is worded from the whole line, where its offset is right.
		if wire, err := decodeWire(abridged); err == nil && wire.Tools.end == end {
			return wire.record(cache.tools)
		}
	}
	wire, err := decodeWire(line)
	if err != nil {
		return nil, err
	}
	tools, err := cache.decode(wire.Tools.text)
	if err != nil {
		return nil, err
	}
	return wire.record(tools)
}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

func decodeWire(line []byte) (*wireRecord, error) {
	if !utf8.Valid(line) {
		return nil, errors.New("got bytes that are not UTF-8: save the file as UTF-8")
	}
	var wire wireRecord
	dec := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(dec)
	dec.Reset(bytes.NewBuffer(line), lax)
	err := json.UnmarshalDecode(dec, &wire)
	switch {
	case wire.Version != nil && *wire.Version > Version:
		return nil, fmt.Errorf("got trace format version %d, want at most %d: upgrade tracebench", *wire.Version, Version)
	case err != nil:
		return nil, explain("", err)
	case wire.Version != nil && *wire.Version < 1:
		return nil, fmt.Errorf("got trace format version %d, want %d", *wire.Version, Version)
	case len(bytes.TrimSpace(line[dec.InputOffset():])) > 0:
		return nil, errors.New("more text follows the trace, want one trace a line")
	case wire.Events.events == nil:
		return nil, errors.New(`got an object with no "events", want a trace`)
	}
	return &wire, nil
}

// The words for what was found, and for what was wanted.
var (
	jsonKinds = map[jsontext.Kind]string{
		't': "true", 'f': "false", '"': "a string", '0': "a number", '{': "an object", '[': "a list",
	}
	goKinds = map[reflect.Kind]string{
		reflect.Bool: "true or false", reflect.String: "a string", reflect.Int: "a whole number",
		reflect.Struct: "an object", reflect.Map: "an object", reflect.Slice: "a list",
	}
)

// explain rewords an error in the value at the JSON Pointer base.
func explain(base string, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return errors.New("the JSON ends early, want one whole trace a line: is the file truncated or pretty-printed?")
	}
	if errors.Is(err, ErrDepth) {
		return ErrDepth
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("invalid JSON at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
	}
	wrong, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	where := cmp.Or(base+string(wrong.JSONPointer), "the line")
	if wrong.GoType == reflect.TypeFor[Edge]() {
		return fmt.Errorf("%s: %w", where, wrong.Err)
	}
	return fmt.Errorf("%s: got %s, want %s", where, jsonKinds[wrong.JSONKind], goKinds[wrong.GoType.Kind()])
}

func (w *wireRecord) record(tools []Tool) (*Record, error) {
	r := &Record{
		Trace: Trace{
			ID: string(w.ID), Task: string(w.Task), Success: w.Success, Outage: w.Outage,
			Time: w.Time.at, Context: string(w.Context), Tools: tools, Events: w.Events.events,
			Incomplete: w.Incomplete.value, Usage: w.Usage.value,
		},
		Key:       Key{Edges: slices.Concat(w.Edges), HasEdges: w.Edges != nil, Intent: string(w.Intent), StateOK: w.StateOK},
		Synthetic: w.Synthetic.value,
	}
	if i := w.Events.stray - 1; i >= 0 {
		const want = "want a call or a message from user, assistant or system"
		return nil, fmt.Errorf(`/events/%d: got role %q and no "call", %s`, i, r.Trace.Events[i].Role, want)
	}
	calls := len(r.Trace.Calls())
	for _, e := range w.Edges {
		if err := e.Check(calls); err != nil {
			return nil, err
		}
	}
	var err error
	if r.Trace.UserCalls, err = onlyCalls("user_calls", w.UserCalls); err != nil {
		return nil, err
	}
	if r.Key.Actions, err = onlyCalls("actions", w.Actions); err != nil {
		return nil, err
	}
	return r, nil
}

// onlyCalls keeps an absent list apart from an empty one.
func onlyCalls(key string, events []wireEvent) ([]Call, error) {
	if events == nil {
		return nil, nil
	}
	calls := make([]Call, len(events))
	for i, e := range events {
		if e.Call == "" {
			return nil, fmt.Errorf("/%s/%d: got a message, want a call", key, i)
		}
		calls[i] = e.call()
	}
	return calls, nil
}
