package trace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
	"unicode/utf8"
)

// maxCachedTools bounds, in bytes of JSON, the tool lists that one decoder keeps.
const maxCachedTools = 4 << 20

var decoders = sync.Pool{New: func() any { return &decoder{tools: map[string][]Tool{}} }}

type decoder struct {
	scanner
	// Logs repeat one tool list on every line, so lists are kept by their text.
	tools      map[string][]Tool
	toolsBytes int
}

// Decode reads one line as [Encode] writes it. Unknown keys are ignored, and
// null stands for an absent key everywhere but in an output. The record does
// not refer to line. Decode may be called from several goroutines.
func Decode(line []byte) (*Record, error) {
	if !utf8.Valid(line) {
		return nil, errors.New("got bytes that are not UTF-8: save the file as UTF-8")
	}
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)
	d.reset(line)
	r := d.record()
	switch {
	case errors.Is(d.err, io.ErrUnexpectedEOF) || errors.Is(d.err, io.EOF):
		return nil, errors.New("the JSON ends early, want one whole trace a line: is the file truncated or pretty-printed?")
	case d.err != nil:
		return nil, d.err
	case len(bytes.TrimSpace(line[d.dec.InputOffset():])) > 0:
		return nil, errors.New("more text follows the trace, want one trace a line")
	case r.Trace.Events == nil:
		return nil, errors.New(`got an object with no "events", want a trace`)
	}
	if len(r.Key.Edges) > 0 {
		calls := len(r.Trace.Calls())
		for _, e := range r.Key.Edges {
			if err := e.Check(calls); err != nil {
				return nil, err
			}
		}
	}
	return r, nil
}

func (d *decoder) record() *Record {
	r := new(Record)
	t := &r.Trace
	for key := range d.members() {
		switch key {
		case "version":
			if v := d.integer(); v > Version {
				d.fail("got trace format version %d, want at most %d: upgrade tracebench", v, Version)
			} else if v < 1 {
				d.fail("got trace format version %d, want %d", v, Version)
			}
		case "id":
			t.ID = d.label()
		case "task":
			t.Task = d.label()
		case "success":
			t.Success = d.boolean()
		case "outage":
			t.Outage = d.text()
		case "context":
			t.Context = d.text()
		case "tools":
			t.Tools = d.cachedTools()
		case "events":
			t.Events = make([]Event, 0, 8)
			for range d.items() {
				t.Events = append(t.Events, d.event())
			}
		case "user_calls":
			t.UserCalls = d.actions()
		case "edges":
			r.Key.Edges, r.Key.HasEdges = d.edges(), true
		case "intent":
			r.Key.Intent = d.label()
		case "actions":
			r.Key.Actions = d.actions()
		case "state_ok":
			r.Key.StateOK = d.boolean()
		default:
			d.raw()
		}
	}
	return r
}

func (d *decoder) event() Event {
	var e Event
	var c Call
	for key := range d.members() {
		switch key {
		case "role":
			e.Role = d.name()
		case "text":
			e.Text = d.text()
		case "call":
			c.Tool = d.name()
		case "args":
			c.Args = d.object()
		case "output":
			c.Output, c.HasOutput = d.value(), true
		case "error":
			c.Error = d.text()
		case "raw_args":
			c.RawArgs = d.text()
		case "unanswered":
			c.Unanswered = *d.boolean()
		case "orphan":
			e.Orphan = *d.boolean()
		default:
			d.raw()
		}
	}
	switch {
	case c.Tool != "":
		if c.Args == nil {
			c.Args = map[string]any{}
		}
		call := c
		return Event{Call: &call}
	case e.Role != User && e.Role != Assistant && e.Role != System:
		d.fail(`%s: got role %q and no "call", want a call or a message from user, assistant or system`, d.where(), e.Role)
	}
	return e
}

func (d *decoder) actions() []Call {
	actions := []Call{}
	for range d.items() {
		if e := d.event(); e.Call != nil {
			actions = append(actions, *e.Call)
		} else {
			d.fail("%s: got a message, want a call", d.where())
		}
	}
	return actions
}

func (d *decoder) edges() []Edge {
	var edges []Edge
	for range d.items() {
		var ends [2]int
		n := 0
		for range d.items() {
			ends[n%2] = d.integer()
			n++
		}
		if n != 2 {
			d.fail("%s: got %d numbers, want [producer, consumer]", d.where(), n)
		}
		edges = append(edges, Edge{ends[0], ends[1]})
	}
	return edges
}

func (d *decoder) cachedTools() []Tool {
	raw := d.raw()
	if tools, ok := d.tools[string(raw)]; ok || d.err != nil {
		return tools
	}
	s := scanner{prefix: "/tools", names: d.names}
	s.reset(raw)
	var tools []Tool
	for range s.items() {
		tools = append(tools, s.tool())
	}
	if d.err = s.err; d.err != nil {
		return nil
	}
	if d.toolsBytes += len(raw); d.toolsBytes > maxCachedTools {
		clear(d.tools)
		d.toolsBytes = len(raw)
	}
	// With no spare capacity, appending to one trace's list leaves the others alone.
	tools = tools[:len(tools):len(tools)]
	d.tools[string(raw)] = tools
	return tools
}

func (s *scanner) tool() Tool {
	var t Tool
	for key := range s.members() {
		switch key {
		case "name":
			t.Name = s.name()
		case "description":
			t.Description = s.text()
		case "effect":
			t.Effect = Effect(s.name())
			if t.Effect != "" && t.Effect != Read && t.Effect != Write && t.Effect != Irreversible {
				s.fail("%s: got %q, want read, write or irreversible", s.where(), t.Effect)
			}
		case "succeeds":
			t.Succeeds = s.text()
		case "input_schema":
			t.InputSchema = s.object()
		case "output_schema":
			t.OutputSchema = s.object()
		default:
			s.raw()
		}
	}
	if t.Name == "" {
		s.fail(`%s: got a tool with no "name"`, s.where())
	}
	return t
}

func (s *scanner) fail(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf(format, args...)
	}
}
