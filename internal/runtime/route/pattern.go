package route

import (
	"slices"

	"github.com/tracebench/tracebench/internal/text/phrase"
	"github.com/tracebench/tracebench/internal/workflow"
)

// literal is the slot of a part that is no input.
const literal = ""

// spanKinds gives the kinds that fit each slot of one span.
var spanKinds = map[string][]phrase.Kind{
	workflow.SlotDate:     {phrase.Date},
	workflow.SlotDuration: {phrase.Duration},
	workflow.SlotNumber:   {phrase.Number},
	workflow.SlotQuoted:   {phrase.Quoted},
	workflow.SlotWord:     {phrase.Word, phrase.Number},
}

// A pattern is a workflow's, ready to be matched.
type pattern struct {
	workflow *workflow.Workflow
	text     string
	parts    []part
}

type part struct {
	slot  string
	input *workflow.Input
	// texts has the literal text, or the phrases of a choice, folded.
	texts []string
}

// newPattern returns nil for an invalid pattern, which matches nothing.
func newPattern(w *workflow.Workflow, source workflow.Pattern) *pattern {
	parts, err := source.Parts()
	if err != nil {
		return nil
	}
	p := &pattern{workflow: w, text: source.Text}
	for i, from := range parts {
		if from.Input == "" {
			text := fold(from.Literal)
			if i == len(parts)-1 {
				text = trimStop(text)
			}
			if text != "" {
				p.parts = append(p.parts, part{slot: literal, texts: []string{text}})
			}
			continue
		}
		in := w.Input(from.Input)
		if in == nil || in.Slot == "" {
			return nil
		}
		slot := part{slot: in.Slot, input: in}
		for _, choice := range in.Phrases {
			slot.texts = append(slot.texts, fold(choice))
		}
		p.parts = append(p.parts, slot)
	}
	if len(p.parts) == 0 {
		return nil
	}
	return p
}

// ends returns where a part that starts at a span can end. It is not for a text slot.
func (p part) ends(w *wording, at int) []int {
	if slices.Contains(spanKinds[p.slot], w.spans[at].Kind) {
		return []int{at + 1}
	}
	var ends []int
	for _, text := range p.texts {
		if end, ok := w.after(at, text); ok && !slices.Contains(ends, end) {
			ends = append(ends, end)
		}
	}
	return ends
}

// value returns what a slot gives for the spans that it matched.
func (p part) value(w *wording, from, to int) string {
	text := w.between(from, to)
	switch p.slot {
	case workflow.SlotQuoted:
		return phrase.Unquote(text)
	case workflow.SlotChoice:
		return p.input.Phrases[slices.IndexFunc(p.texts, func(choice string) bool {
			end, ok := w.after(from, choice)
			return ok && end == to
		})]
	}
	return text
}

// several is where counting stops: a second way to match is as bad as a hundred.
const several = 2

// count returns, for each part and span, in how many ways the pattern from that
// part matches the request from that span. It takes parts × spans steps.
func (p *pattern) count(w *wording) [][]int {
	ways := make([][]int, len(p.parts)+1)
	for i := range ways {
		ways[i] = make([]int, len(w.spans)+1)
	}
	ways[len(p.parts)][len(w.spans)] = 1
	for i, part := range slices.Backward(p.parts) {
		for at := range slices.Backward(w.spans) {
			n := 0
			if part.slot != workflow.SlotText {
				for _, end := range part.ends(w, at) {
					n += ways[i+1][end]
				}
			} else if w.isFree(at) {
				// The slot ends with this span, or goes on.
				n = ways[i+1][at+1] + ways[i][at+1]
			}
			ways[i][at] = min(n, several)
		}
		if slices.Max(ways[i]) == 0 {
			break
		}
	}
	return ways
}

// A match is a pattern that accounts for all of a request.
type match struct {
	*pattern
	// An ambiguous match can be read in several ways, and has nothing below.
	ambiguous bool
	inputs    map[string]any
	// slots has the slot that took each span, and literals counts those that none did.
	slots    []string
	literals int
}

func (p *pattern) match(w *wording) (match, bool) {
	ways := p.count(w)
	if n := ways[0][0]; n != 1 {
		return match{pattern: p, ambiguous: true}, n > 1
	}
	m := match{pattern: p, inputs: map[string]any{}}
	at := 0
	for i, part := range p.parts {
		end := part.end(w, at, ways[i+1])
		m.slots = append(m.slots, slices.Repeat([]string{part.slot}, end-at)...)
		if part.slot == literal {
			m.literals += end - at
		} else if !m.fill(part.input.Name, part.value(w, at, end)) {
			return match{}, false
		}
		at = end
	}
	return m, true
}

// end returns the one end of a part from which the rest of its pattern matches.
func (p part) end(w *wording, at int, rest []int) int {
	if p.slot == workflow.SlotText {
		return at + 1 + slices.Index(rest[at+1:], 1)
	}
	ends := p.ends(w, at)
	return ends[slices.IndexFunc(ends, func(end int) bool { return rest[end] > 0 })]
}

// fill sets an input. One that a pattern names twice must be the same both times.
func (m *match) fill(name, value string) bool {
	if earlier, ok := m.inputs[name].(string); ok {
		return fold(earlier) == fold(value)
	}
	m.inputs[name] = value
	return true
}
