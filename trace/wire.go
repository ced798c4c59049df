package trace

import (
	"errors"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A wireRecord is a line as it is read.
type wireRecord struct {
	Version    *int            `json:"version"`
	ID         label           `json:"id"`
	Task       label           `json:"task"`
	Time       instant         `json:"time"`
	Success    *bool           `json:"success"`
	Outage     string          `json:"outage"`
	Incomplete lenient[string] `json:"incomplete"`
	Usage      lenient[Usage]  `json:"usage"`
	Context    prompt          `json:"context"`
	Tools      toolList        `json:"tools"`
	Events     eventList       `json:"events"`
	UserCalls  []wireEvent     `json:"user_calls"`
	Edges      []Edge          `json:"edges"`
	Intent     label           `json:"intent"`
	Actions    []wireEvent     `json:"actions"`
	StateOK    *bool           `json:"state_ok"`
	Synthetic  lenient[bool]   `json:"synthetic"`
}

type wireEvent struct {
	Role   string    `json:"role"`
	Text   string    `json:"text"`
	Call   string    `json:"call"`
	Args   arguments `json:"args"`
	Output output    `json:"output"`
	Error  string    `json:"error"`

	RawArgs    string `json:"raw_args"`
	Unanswered bool   `json:"unanswered"`
	Orphan     bool   `json:"orphan"`

	Parallel lenient[bool]   `json:"parallel"`
	Agent    lenient[string] `json:"agent"`
}

// An eventList is converted as it is read, so that the room for its wire form is used again.
type eventList struct {
	events []Event
	// stray is the first that is neither a call nor a message, counted from 1.
	stray int
}

var wireEvents = sync.Pool{New: func() any { return new([]wireEvent) }}

func (l *eventList) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	*l = eventList{}
	if dec.PeekKind() == 'n' {
		return dec.SkipValue()
	}
	wire := wireEvents.Get().(*[]wireEvent)
	defer wireEvents.Put(wire)
	if err := json.UnmarshalDecode(dec, wire); err != nil {
		return err
	}
	l.events = make([]Event, len(*wire))
	for i, e := range *wire {
		if e.Call != "" {
			l.events[i].Call = new(e.call())
			continue
		}
		l.events[i] = Event{Role: e.Role, Text: e.Text, Orphan: e.Orphan}
		if l.stray == 0 && e.Role != User && e.Role != Assistant && e.Role != System {
			l.stray = i + 1
		}
	}
	return nil
}

func (e *wireEvent) call() Call {
	c := Call{
		Tool: e.Call, Args: e.Args, Output: e.Output.value, HasOutput: e.Output.present, Error: e.Error,
		RawArgs: e.RawArgs, Unanswered: e.Unanswered, Parallel: e.Parallel.value, Agent: e.Agent.value,
	}
	if c.Args == nil {
		c.Args = map[string]any{}
	}
	return c
}

// A label is an identifier, which many logs write as a number.
type label string

func (l *label) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '0' {
		return json.UnmarshalDecode(dec, (*string)(l))
	}
	number, err := dec.ReadValue()
	*l = label(number)
	return err
}

// A prompt is a text that many lines repeat, and then share.
type prompt string

func (p *prompt) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '"' {
		return errors.ErrUnsupported
	}
	v, err := ReadAnyDepth(dec)
	text, _ := v.(string)
	*p = prompt(text)
	return err
}

type arguments map[string]any

func (a *arguments) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '{' {
		return errors.ErrUnsupported
	}
	// The limit is on each argument.
	v, err := readValue(dec, MaxDepth+1)
	*a, _ = v.(map[string]any)
	return err
}

// An output is present even if it is null.
type output struct {
	value   any
	present bool
}

func (o *output) UnmarshalJSONFrom(dec *jsontext.Decoder) (err error) {
	o.present = true
	o.value, err = ReadValue(dec)
	return err
}
