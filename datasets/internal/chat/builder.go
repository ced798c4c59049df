package chat

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/tracebench/tracebench/datasets/internal/source"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/toolio"
	"github.com/tracebench/tracebench/trace"
)

// A Builder gathers a conversation and pairs results with calls. Its zero
// value is ready for use.
type Builder struct {
	// Track asks for Steps: after each message, call and result, a hash of all
	// so far. The steps of a request's history begin those of the next request.
	Track bool
	Steps []uint64
	// Calls holds, if Track is set, a hash of each call that has an id.
	Calls []uint64

	c            Conversation
	calls, round int
	open         map[slot][]*queue
	// sameRound is set while a message goes on with the round of the one before.
	sameRound bool
}

// A slot is one way to look up the calls that wait for a result.
type slot struct {
	id, tool string
	anyID    bool
}

// A queue holds one round's calls, in order.
type queue struct {
	round int
	calls []*trace.Call
}

// Finish returns the conversation.
func (b *Builder) Finish() *Conversation { return &b.c }

func (b *Builder) step(kind string, v any) {
	if !b.Track {
		return
	}
	var last uint64
	if len(b.Steps) > 0 {
		last = b.Steps[len(b.Steps)-1]
	}
	b.Steps = append(b.Steps, xxhash.Sum64(fmt.Appendf(nil, "%d %q %s", last, kind, jsonval.Key(v))))
}

// Say adds a message. System messages before any event form the context.
func (b *Builder) Say(role string, content any) {
	switch text := text(content); {
	case text == "":
	case role != trace.System || len(b.c.Events) > 0:
		b.c.Events = append(b.c.Events, trace.Event{Role: role, Text: text})
		b.step(role, text)
	case b.c.Context == "":
		b.c.Context = text
	default:
		b.c.Context += "\n\n" + text
	}
}

func (b *Builder) call(id, tool string, args any) error {
	if tool == "" {
		return errors.New("got a tool call with no name, want one")
	}
	if b.calls++; b.calls > source.MaxCalls {
		return source.ErrCalls
	}
	call := &trace.Call{Tool: tool, Unanswered: true}
	if SetArguments(call, args); call.RawArgs != "" {
		b.c.BadArguments++
	}
	b.c.Unanswered++
	b.c.Events = append(b.c.Events, trace.Event{Call: call})
	b.step("call "+tool, call.Args)
	if b.Track && id != "" {
		b.Calls = append(b.Calls, xxhash.Sum64(fmt.Appendf(nil, "%q %q %s", id, tool, jsonval.Key(call.Args))))
	}
	if b.open == nil {
		b.open = map[slot][]*queue{}
	}
	for _, s := range []slot{{id: id, tool: tool}, {id: id}, {tool: tool, anyID: true}, {anyID: true}} {
		rounds := b.open[s]
		if len(rounds) == 0 || rounds[len(rounds)-1].round != b.round {
			rounds = append(rounds, &queue{round: b.round})
			b.open[s] = rounds
		}
		last := rounds[len(rounds)-1]
		last.calls = append(last.calls, call)
	}
	return nil
}

// waiting returns the first unanswered call of the latest round that has one:
// ids that restart each round must not reach back to a call left unanswered.
func (b *Builder) waiting(s slot) *trace.Call {
	for rounds := b.open[s]; len(rounds) > 0; b.open[s] = rounds {
		for q := rounds[len(rounds)-1]; len(q.calls) > 0; q.calls = q.calls[1:] {
			if q.calls[0].Unanswered {
				return q.calls[0]
			}
		}
		rounds = rounds[:len(rounds)-1]
	}
	return nil
}

// result answers a call. Two different ids never pair, but a missing one may.
func (b *Builder) result(id, tool string, content any, failed bool) {
	slots := []slot{{id: id, tool: tool}, {id: id}, {tool: tool}, {}}
	if id == "" {
		slots = []slot{{tool: tool, anyID: true}, {anyID: true}}
	}
	b.step("result", flatten(content))
	var call *trace.Call
	for _, s := range slots {
		if call = b.waiting(s); call != nil {
			break
		}
	}
	if call == nil {
		b.c.Orphans++
		b.c.Events = append(b.c.Events, trace.Event{Role: trace.System, Text: text(flatten(content)), Orphan: true})
		return
	}
	b.c.Unanswered--
	call.Unanswered = false
	result := toolio.Content(content)
	if failed {
		call.Error = cmp.Or(result.Error, text(content), "error")
		return
	}
	call.Output = result.Value
	call.Error = result.Error
	call.HasOutput = !call.Failed()
}

// SetArguments takes an object, or its text encoded once or twice. Anything
// else that is not empty is kept in RawArgs.
func SetArguments(call *trace.Call, logged any) {
	v := logged
	for range 2 {
		if s, ok := v.(string); ok {
			if decoded, err := jsonval.Decode([]byte(cmp.Or(strings.TrimSpace(s), "{}"))); err == nil {
				v = decoded
			}
		}
	}
	if call.Args, _ = v.(object); call.Args != nil {
		return
	}
	call.Args = object{}
	if s, ok := logged.(string); ok && v != nil {
		call.RawArgs = s
	} else if v != nil {
		call.RawArgs = jsonval.Text(logged)
	}
}

// flatten turns a list of nothing but text parts into its text.
func flatten(content any) any {
	parts, _ := content.([]any)
	for _, p := range parts {
		if _, ok := toolio.PartText(p); !ok {
			return content
		}
	}
	if len(parts) == 0 {
		return content
	}
	return text(parts)
}

// text leaves out the parts that are not text, such as images.
func text(content any) string {
	switch v := content.(type) {
	case nil:
		return ""
	case string:
		return v
	case []any:
		var texts []string
		for _, p := range v {
			if s, ok := toolio.PartText(p); ok {
				texts = append(texts, s)
			} else if s, ok := p.(string); ok {
				texts = append(texts, s)
			}
		}
		return strings.Join(texts, "\n")
	}
	return jsonval.Text(content)
}
