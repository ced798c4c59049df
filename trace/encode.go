package trace

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Version is the version of the JSON Lines form that this package writes. A
// line without one is version 1.
const Version = 1

// SyntheticEnd is how the line of a synthetic record ends. The label is no part
// of the data, so a digest takes a closing brace in its place.
const SyntheticEnd = `,"synthetic":true}`

// Encode writes the record as one line. To write a blind trace, leave the
// record's key empty.
func Encode(w io.Writer, r *Record) error { return new(Encoder).Encode(w, r) }

// An Encoder writes what [Encode] does, and is quicker where records share a list
// of tools, which must not change meanwhile. It is safe for concurrent use.
type Encoder struct {
	// recent has room for the lists of a few decoders.
	recent [8]atomic.Pointer[encodedTools]
	next   atomic.Uint32
}

type encodedTools struct {
	tools []Tool
	text  []byte
}

var lines = sync.Pool{New: func() any { return new(line) }}

// Encode writes the record as one line.
func (e *Encoder) Encode(w io.Writer, r *Record) error {
	tools, err := e.tools(r.Trace.Tools)
	if err != nil {
		return err
	}
	l := lines.Get().(*line)
	defer lines.Put(l)
	*l = line{text: l.text[:0]}
	l.record(r, tools)
	if l.err != nil {
		return l.err
	}
	_, err = w.Write(l.text)
	return err
}

func (e *Encoder) tools(tools []Tool) ([]byte, error) {
	if len(tools) == 0 {
		return nil, nil
	}
	for i := range e.recent {
		known := e.recent[i].Load()
		if known != nil && len(known.tools) == len(tools) && &known.tools[0] == &tools[0] {
			return known.text, nil
		}
	}
	var l line
	l.standard(tools)
	if l.err == nil {
		e.recent[e.next.Add(1)%uint32(len(e.recent))].Store(&encodedTools{tools, l.text})
	}
	return l.text, l.err
}

// A line is a record being written. Stored digests are of these bytes, which
// are those of encoding/json. That package alone takes longer than reading a log does.
type line struct {
	text []byte
	err  error
}

func (l *line) record(r *Record, tools []byte) {
	t := &r.Trace
	l.add(`{"version":` + strconv.Itoa(Version))
	l.optional("id", t.ID)
	l.optional("task", t.Task)
	if !t.Time.IsZero() {
		l.key("time").standard(t.Time)
	}
	l.verdict("success", t.Success)
	l.optional("outage", t.Outage)
	if t.Incomplete != "" {
		l.key("incomplete").lenient(t.Incomplete)
	}
	if t.Usage != (Usage{}) {
		l.key("usage").lenient(t.Usage)
	}
	l.optional("context", t.Context)
	if tools != nil {
		l.key("tools")
		l.text = append(l.text, tools...)
	}
	addList(l.key("events"), t.Events, l.event)
	if len(t.UserCalls) > 0 {
		addList(l.key("user_calls"), t.UserCalls, l.call)
	}
	if r.Key.HasEdges {
		addList(l.key("edges"), r.Key.Edges, func(e Edge) { l.text = e.appendJSON(l.text) })
	}
	l.optional("intent", r.Key.Intent)
	if r.Key.Actions != nil {
		addList(l.key("actions"), r.Key.Actions, l.call)
	}
	l.verdict("state_ok", r.Key.StateOK)
	if r.Synthetic {
		l.add(SyntheticEnd + "\n")
	} else {
		l.add("}\n")
	}
}

func (l *line) event(e Event) {
	if e.Call != nil {
		l.call(*e.Call)
		return
	}
	l.add("{")
	l.optional("role", e.Role)
	l.key("text").quote(e.Text)
	l.mark("orphan", e.Orphan)
	l.add("}")
}

func (l *line) call(c Call) {
	l.add("{")
	l.optional("call", c.Tool)
	l.key("args").object(c.Args)
	if c.HasOutput {
		l.key("output").value(c.Output)
	}
	l.optional("error", c.Error)
	l.optional("raw_args", c.RawArgs)
	l.mark("unanswered", c.Unanswered)
	l.mark("parallel", c.Parallel)
	if c.Agent != "" {
		l.key("agent").lenient(c.Agent)
	}
	l.add("}")
}

func (l *line) add(text string) { l.text = append(l.text, text...) }

// key starts a member of the object that is open.
func (l *line) key(name string) *line {
	if l.text[len(l.text)-1] != '{' {
		l.add(",")
	}
	l.quote(name)
	l.add(":")
	return l
}

func (l *line) optional(key, text string) {
	if text != "" {
		l.key(key).quote(text)
	}
}

func (l *line) mark(key string, set bool) {
	if set {
		l.key(key).add("true")
	}
}

func (l *line) verdict(key string, verdict *bool) {
	if verdict != nil {
		l.key(key).value(*verdict)
	}
}

func addList[T any](l *line, items []T, add func(T)) {
	l.add("[")
	for i, item := range items {
		if i > 0 {
			l.add(",")
		}
		add(item)
	}
	l.add("]")
}

func (l *line) object(o map[string]any) {
	// usualKeys keeps the keys of most objects on the stack.
	const usualKeys = 16
	keys := slices.AppendSeq(make([]string, 0, usualKeys), maps.Keys(o))
	slices.Sort(keys)
	l.add("{")
	for _, key := range keys {
		l.key(key).value(o[key])
	}
	l.add("}")
}

func (l *line) value(v any) {
	switch v := v.(type) {
	case string:
		l.quote(v)
		return
	case bool:
		l.add(strconv.FormatBool(v))
		return
	case json.Number:
		if isPlain(v) {
			l.add(string(v))
			return
		}
	case []any:
		if v != nil {
			addList(l, v, l.value)
			return
		}
	case map[string]any:
		if v != nil {
			l.object(v)
			return
		}
	}
	l.standard(v)
}

// isPlain accepts 12 and 12.5, and leaves any other spelling to be checked.
func isPlain(n json.Number) bool {
	isDigits := func(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
	whole, fraction, dotted := strings.Cut(string(n), ".")
	return isDigits(whole) && (whole[0] != '0' || whole == "0") && (!dotted || isDigits(fraction))
}

func (l *line) quote(text string) {
	quoted, err := jsontext.AppendQuote(l.text, text)
	// Only encoding/json escapes these two, and bytes that are not UTF-8.
	if err != nil || strings.Contains(text, "\u2028") || strings.Contains(text, "\u2029") {
		l.standard(text)
		return
	}
	l.text = quoted
}

func (l *line) standard(v any) {
	text := bytes.NewBuffer(l.text)
	enc := json.NewEncoder(text)
	enc.SetEscapeHTML(false)
	l.err = cmp.Or(l.err, enc.Encode(v))
	l.text = bytes.TrimSuffix(text.Bytes(), []byte("\n"))
}

// lenient writes what a [lenient] reads.
func (l *line) lenient(v any) {
	text, err := jsonv2.Marshal(v, jsontext.AllowInvalidUTF8(true))
	l.err = cmp.Or(l.err, err)
	l.text = append(l.text, text...)
}
