// Package trace is the data model that every part of tracebench shares, and
// its JSON Lines form.
//
// A JSON value is held as nil, bool, string, [encoding/json.Number], []any or
// map[string]any. Numbers stay text so that long integers stay exact.
//
// It imports no other package of tracebench. For example:
//
//	r, err := trace.Decode([]byte(`{"events": [{"call": "find", "args": {"id": 7}}]}`))
//	r.Trace.Calls()[0].Args["id"] // json.Number("7")
package trace

import "time"

// A Trace is one run of an agent, as a method may see it. Nothing in it holds
// the answer key: that is in the [Record] around it.
type Trace struct {
	ID string
	// Task names the problem that was attempted. Runs of one task are not
	// independent.
	Task string
	// Time is when the request was made, from which "tomorrow" is counted. It
	// is zero when unknown.
	Time time.Time
	// Success is nil when the outcome was not recorded.
	Success *bool
	// Outage names the fault outside the agent, such as a model's endpoint being
	// down, that ended the run. Such a run neither succeeded nor failed.
	Outage string
	// Incomplete says why calls may be missing. Such a run teaches nothing, and is not graded.
	Incomplete string
	// Usage is what the log says that the run took.
	Usage Usage
	// Context is what the agent knew from the start, such as a system prompt.
	Context string
	// Tools may be shared between traces and must not be changed.
	Tools  []Tool
	Events []Event
	// UserCalls are tools that the user ran, which the agent did not see.
	UserCalls []Call
}

// Failed reports whether the run is known not to have succeeded.
func (t *Trace) Failed() bool { return t.Success != nil && !*t.Success }

// An Event is a tool call if Call is set, and otherwise a message.
type Event struct {
	Role string
	Text string
	Call *Call
	// Orphan marks a system message that holds a tool result with no call.
	Orphan bool
}

// The roles of a message.
const (
	User      = "user"
	Assistant = "assistant"
	System    = "system"
)

// A Call is one use of a tool.
type Call struct {
	Tool string
	Args map[string]any
	// Output means something only if HasOutput: null is an output too. Like
	// Tools, it may be shared between traces.
	Output    any
	HasOutput bool
	// Error is set when the call failed.
	Error string
	// RawArgs holds logged arguments that are not a JSON object. Args is then empty.
	RawArgs string
	// Unanswered marks a call to which its log holds no result.
	Unanswered bool
	// Parallel marks a call that was sent together with the call before it, so
	// that the agent had not seen that call's result.
	Parallel bool
	// Agent names who made the call, in a run of several agents.
	Agent string
}

// Failed reports whether the call ended in an error.
func (c *Call) Failed() bool { return c.Error != "" }

// An Effect says what a tool does to the world. Empty means unknown.
type Effect string

// The effects that a tool can declare.
const (
	Read         Effect = "read"
	Write        Effect = "write"
	Irreversible Effect = "irreversible"
)

// A Tool describes something that an agent can call, with JSON Schemas.
type Tool struct {
	Name         string         `json:"name"`
	Description  string         `json:"description,omitempty"`
	Effect       Effect         `json:"effect,omitempty"`
	InputSchema  map[string]any `json:"input_schema,omitempty"`
	OutputSchema map[string]any `json:"output_schema,omitempty"`
	// Succeeds is the user's test of success, a condition on output and args.
	Succeeds string `json:"succeeds,omitempty"`
	// Previews is a condition on output and args, under which a call changes nothing.
	Previews string `json:"previews,omitempty"`
	// Static is the scope, in the user's words, within which a read always gives one answer.
	Static string `json:"static,omitempty"`
}

// Calls returns the calls in order. Edges are indexes into this list.
func (t *Trace) Calls() []*Call {
	calls := make([]*Call, 0, len(t.Events))
	for _, e := range t.Events {
		if e.Call != nil {
			calls = append(calls, e.Call)
		}
	}
	return calls
}

// Tool returns the description of the named tool, or nil.
func (t *Trace) Tool(name string) *Tool {
	for i := range t.Tools {
		if t.Tools[i].Name == name {
			return &t.Tools[i]
		}
	}
	return nil
}

// A Record is a trace with what is known about its right answer.
type Record struct {
	Trace Trace
	Key   Key
	// Synthetic labels the line of a generated trace.
	Synthetic bool
}

// A Key holds the labels that a trace is scored against.
type Key struct {
	// Edges means something only if HasEdges: no edges is an answer too.
	Edges    []Edge
	HasEdges bool
	// Intent is the true class of the request, for scoring a clustering.
	Intent string
	// Actions lead from a fresh world to the expected final state. They are
	// nil when unknown, and empty when nothing should change.
	Actions []Call
	// StateOK is the recorded verdict on the run's final state, if any.
	StateOK *bool
}
