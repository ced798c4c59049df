package deps

import (
	"slices"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/trace"
)

// A puzzle is the part of a trace that must be solved from the consumers'
// side: values that came from some earlier call, with no output to check.
type puzzle struct {
	trace *trace.Trace
	calls []*trace.Call
	// turn counts the user messages before each call.
	turn []int
	// messages are the user's, and requests those of them that were needed, by turn.
	messages []string
	requests map[int]request

	tokens []token
	fields map[string][]field
}

// A token is one value of unknown origin.
type token struct {
	// literal is set for an identifier that the trace spells out.
	literal bool
	uses    []use
	// candidates are the calls that may have returned it, in order. Only calls
	// before its first use are among them, which excludes every carrier.
	candidates []int
	// partial is set when far candidates were left out.
	partial bool
}

// window bounds the candidates of one token: beyond it, only the latest call
// of each of the last maxFar tools is considered.
const (
	window = 48
	maxFar = 200
)

func (m *Model) newPuzzle(t *trace.Trace, calls []*trace.Call, unexplained []use) *puzzle {
	p := &puzzle{trace: t, calls: calls}
	index := map[string]int{}
	add := func(u use, literal bool) {
		i, ok := index[u.text]
		if !ok {
			i = len(p.tokens)
			index[u.text] = i
			p.tokens = append(p.tokens, token{literal: literal})
		}
		p.tokens[i].uses = append(p.tokens[i].uses, u)
	}
	for c, call := range calls {
		if len(call.Tokens()) == 0 {
			continue
		}
		jsonval.Walk(call.Args, func(path jsonval.Path, v any) bool {
			name, masked := trace.Masked(v)
			if masked {
				add(use{c, slices.Clone(path), name}, false)
			}
			return !masked
		})
	}
	// Where results are masked, what is spelt out is known not to be a result.
	if len(p.tokens) == 0 && !m.masked {
		for _, u := range unexplained {
			add(u, true)
		}
	}
	if len(p.tokens) > 0 {
		p.findCandidates()
	}
	return p
}

func (p *puzzle) findCandidates() {
	for _, e := range p.trace.Events {
		if e.Call != nil {
			p.turn = append(p.turn, len(p.messages))
		} else if e.Role == trace.User {
			p.messages = append(p.messages, e.Text)
		}
	}
	p.requests = map[int]request{}
	p.fields = map[string][]field{}
	var far []int
	passed := 0
	for i := range p.tokens {
		k := &p.tokens[i]
		first := k.uses[0].call
		for ; passed < first-window; passed++ {
			if !p.calls[passed].Failed() {
				far = slices.DeleteFunc(far, func(c int) bool { return p.calls[c].Tool == p.calls[passed].Tool })
				far = append(far[max(0, len(far)-maxFar+1):], passed)
			}
		}
		k.candidates = slices.Clone(far)
		for c := passed; c < first; c++ {
			k.candidates = append(k.candidates, c)
		}
		k.partial = passed > 0
		k.candidates = slices.DeleteFunc(k.candidates, func(c int) bool {
			return p.calls[c].Failed() || k.literal && p.calls[c].HasOutput
		})
	}
}

// requestBefore returns the user's last message before call c, if there is one.
func (p *puzzle) requestBefore(c int) request {
	turn := p.turn[c]
	if turn > 0 && p.requests[turn] == nil {
		p.requests[turn] = newRequest(p.messages[turn-1])
	}
	return p.requests[turn]
}

// outputs returns the fields that call c may have returned.
func (p *puzzle) outputs(c int) []field {
	name := p.calls[c].Tool
	fields, ok := p.fields[name]
	if !ok {
		fields = outputFields(name, p.trace.Tool(name))
		p.fields[name] = fields
	}
	return fields
}

// forced returns, for each token, the candidates that logic alone leaves. One
// result field is one value, so a call whose every field is certainly taken by
// other tokens is out.
func (p *puzzle) forced() [][]int {
	left, object := make([][]int, len(p.tokens)), make([]bool, len(p.tokens))
	for i, k := range p.tokens {
		left[i], object[i] = slices.Clone(k.candidates), p.mayBeObject(k)
	}
	taken, settled := make([]int, len(p.calls)), make([]bool, len(p.tokens))
	for changed := true; changed; {
		changed = false
		for i, k := range p.tokens {
			if settled[i] {
				continue
			}
			if len(left[i]) > 1 {
				left[i] = slices.DeleteFunc(left[i], func(c int) bool {
					return taken[c] > 0 && taken[c] >= capacity(p.outputs(c), object[i])
				})
			}
			if len(left[i]) == 1 && !k.partial {
				settled[i], changed = true, true
				if !object[i] {
					taken[left[i][0]]++
				}
			}
		}
	}
	return left
}

// mayBeObject reports whether a token could be a whole result, as opposed to
// one of its fields.
func (p *puzzle) mayBeObject(k token) bool {
	return !slices.ContainsFunc(k.uses, func(u use) bool {
		kind := p.parameter(u).kind
		return kind != "" && kind != "object" && kind != "array"
	})
}
