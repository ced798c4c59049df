// Package dialog reads the logs that hold lists of messages: OpenAI's Chat
// Completions and Responses, Anthropic's Messages, τ²-bench, STATE-Bench and Inspect.
package dialog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/datasets/internal/chat"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/toolio"
	"github.com/tracebench/tracebench/trace"
)

type object = map[string]any

// at follows keys into v, and gives the zero value if there is no T there.
func at[T any](v any, keys ...string) T {
	for _, key := range keys {
		m, _ := v.(object)
		v = m[key]
	}
	t, _ := v.(T)
	return t
}

// label returns the first of the keys that holds a string or a number.
func label(v any, keys ...string) string {
	for _, key := range keys {
		if s, _ := jsonval.Scalar(at[any](v, key)); s != "" {
			return s
		}
	}
	return ""
}

// An Exchange is a request to a model, its response, or both.
type Exchange struct {
	// ID is the response's, and Previous that of the response it continues.
	ID, Previous string
	Items        []any

	outer, request, response object
	// Calls holds, after Record, those of [chat.Builder].
	Calls []uint64
}

// body unwraps the envelopes of batch files and proxies.
func body(v any) object {
	v = unquoted(v)
	if list, ok := v.([]any); ok {
		return object{"messages": list}
	}
	for _, key := range []string{"body", "params"} {
		if inner := at[object](unquoted(at[any](v, key))); inner != nil && at[any](v, "messages") == nil {
			return inner
		}
	}
	return at[object](v)
}

// unquoted decodes a body that was logged as text.
func unquoted(v any) any {
	if s, ok := v.(string); ok && strings.HasPrefix(s, "{") {
		if decoded, err := jsonval.Decode([]byte(s)); err == nil {
			return decoded
		}
	}
	return v
}

// isStream reports whether a response was logged as server-sent events.
func isStream(response any) bool {
	s := cmp.Or(at[string](response), at[string](response, "body"))
	return strings.HasPrefix(s, "data: {") || strings.HasPrefix(s, "event: ")
}

func sides(v any) (request, response object) {
	request, response = body(at[any](v, "request")), body(at[any](v, "response"))
	if request == nil {
		request = body(v)
	}
	if response == nil {
		response = body(v)
	}
	return request, response
}

func startsWithItem(v any) bool {
	list, _ := v.([]any)
	return len(list) > 0 && chat.IsItem(list[0])
}

// IsExchange reports whether v is a request, a response, a pair of them or a
// list of messages.
func IsExchange(v any) bool {
	if _, ok := v.([]any); ok {
		return startsWithItem(v)
	}
	request, response := sides(v)
	return at[[]any](request, "messages") != nil || startsWithItem(request["input"]) || startsWithItem(response["output"]) ||
		at[string](request, "input") != "" && request["model"] != nil ||
		at[[]any](response, "choices") != nil || isReply(response)
}

// isReply reports whether m is a response of Anthropic's.
func isReply(m object) bool {
	_, stopped := m["stop_reason"]
	return m["role"] == "assistant" && (stopped || m["type"] == "message" && m["model"] != nil)
}

// IsTurn reports whether v is part of a conversation, and not a record itself.
func IsTurn(v any) bool { return chat.IsItem(v) && !IsExchange(v) }

// ReadExchange finds the messages in v.
func ReadExchange(v any) (*Exchange, error) {
	x := &Exchange{outer: at[object](v)}
	x.request, x.response = sides(v)
	x.ID = label(x.response, "id")
	x.Previous = cmp.Or(label(x.request, "previous_response_id"), label(x.response, "previous_response_id"))
	if x.Items = at[[]any](x.request, "messages"); x.Items == nil {
		x.Items = at[[]any](x.request, "input")
		if s := at[string](x.request, "input"); s != "" {
			x.Items = []any{object{"role": trace.User, "content": s}}
		}
	}
	_, listed := x.outer["response"].([]any)
	switch choices := at[[]any](x.response, "choices"); {
	case listed && startsWithItem(x.outer["response"]):
		x.Items = append(x.Items, at[[]any](x.outer, "response")...)
	case listed && len(at[[]any](x.outer, "response")) > 0, isStream(x.outer["response"]):
		return nil, errors.New(`got a "response" in chunks, want a whole response: join a stream's chunks before logging it`)
	case at[string](x.response, "message", "role") == trace.Assistant:
		x.Items = append(x.Items, x.response["message"])
	case len(choices) > 0:
		message := at[object](choices[0], "message")
		if message == nil {
			return nil, errors.New(`got a choice with no "message", want a whole response: join a stream's chunks before logging it`)
		}
		x.Items = append(x.Items, message)
	case startsWithItem(x.response["output"]):
		x.Items = append(x.Items, at[[]any](x.response, "output")...)
	case x.response["role"] == "assistant":
		x.Items = append(x.Items, x.response)
	}
	if x.Items == nil {
		return nil, errors.New(`got no "messages", "input", "choices" or "output", want a request or a response`)
	}
	return x, nil
}

// Record returns the trace, with earlier items before the exchange's own. If
// the exchange is API traffic, which the next request repeats, it also returns
// the steps of [chat.Builder]. So it does if linked, by previous_response_id.
func (x *Exchange) Record(earlier []any, linked bool) (*trace.Record, []uint64, error) {
	// A request has no id or outcome: a record with one is a conversation that someone saved.
	b := chat.Builder{Track: linked || x.request["model"] != nil && x.request["id"] == nil && x.outer["success"] == nil || x.outer["request"] != nil || x.outer["response"] != nil}
	lone := x.request["messages"] == nil && x.request["input"] == nil && !linked
	b.Track = b.Track || lone
	b.Say(trace.System, x.request["system"])
	b.Say(trace.System, cmp.Or(at[string](x.request, "instructions"), at[string](x.response, "instructions")))
	if err := b.Add(slices.Concat(earlier, x.Items)); err != nil {
		return nil, nil, err
	}
	listed := slices.Concat(at[[]any](x.request, "tools"), at[[]any](x.request, "functions"), at[[]any](x.response, "tools"))
	r, err := newRecord(&b, listed)
	if err != nil {
		return nil, nil, err
	}
	r.Trace.ID = cmp.Or(label(x.outer, "id", "custom_id"), x.ID)
	r.Trace.Task = label(x.outer, "task", "task_id")
	r.Trace.Success, err = verdict(x.outer["success"])
	if err != nil {
		return nil, nil, err
	}
	x.Calls = b.Calls
	// A response logged apart from its request is found again by its last call.
	if lone {
		return r, b.Calls[max(0, len(b.Calls)-1):], nil
	}
	return r, append(b.Calls, b.Steps...), nil
}

// newRecord sorts the tools by name, and keeps the first of each name.
func newRecord(b *chat.Builder, listed []any) (*trace.Record, error) {
	var tools []trace.Tool
	for i, v := range listed {
		tool, err := toolio.Tool(v)
		if err != nil {
			return nil, fmt.Errorf("tool %d: %w", i+1, err)
		}
		tools = append(tools, tool)
	}
	slices.SortStableFunc(tools, func(a, b trace.Tool) int { return strings.Compare(a.Name, b.Name) })
	tools = slices.CompactFunc(tools, func(a, b trace.Tool) bool { return a.Name == b.Name })
	c := b.Finish()
	return &trace.Record{Trace: trace.Trace{Context: c.Context, Events: c.Events, Tools: tools}}, nil
}
