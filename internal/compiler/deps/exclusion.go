package deps

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/text/words"
	"github.com/tracebench/tracebench/trace"
)

// The origins that the exclusion test rules out.
const (
	fromUser    = "the user's words"
	fromContext = "static context"
	fromSchema  = "a schema default"
	fromOthers  = "other outputs"
	fromEcho    = "outputs that echo their input"
	fromRepeat  = "the user repeating an output"
)

func callName(c int) string { return "call " + strconv.Itoa(c) }

// appendLinks attributes a value as a whole, or else the identifiers within it.
func (l *ledger) appendLinks(links []trace.Link, u literalUse) []trace.Link {
	if h := &l.histories[u.value]; len(h.sightings) > 0 || h.given() {
		if link, ok := l.exclude(u.use, u.value); ok {
			links = append(links, link)
		}
		return links
	}
	for _, part := range u.parts {
		if link, ok := l.exclude(u.use, part); ok {
			links = append(links, link)
		}
	}
	return links
}

// exclude runs the exclusion test. There is no link when the agent had the
// value without any call, since that is then the simpler explanation.
func (l *ledger) exclude(u use, value int) (trace.Link, bool) {
	h := &l.histories[value]
	if len(h.sightings) == 0 || h.user || h.retyped || h.context {
		return trace.Link{}, false
	}
	schema := l.schema(u)
	if l.declared(schema, value) {
		return trace.Link{}, false
	}
	best, fit := h.sightings[0], -1
	for _, s := range h.sightings {
		if f := fitness(s, u); f >= fit {
			best, fit = s, f
		}
	}
	if h.strength == faint && fit < fitNamed || h.strength == common && fit < fitField {
		return trace.Link{}, false
	}
	// A tool's name was looked up only if an output listed it, as a field of its own.
	if h.tool && (fit < fitField || best.key) {
		return trace.Link{}, false
	}

	e := &trace.Evidence{
		Arg: u.path.String(), Value: u.text, Path: outputPath(best.path),
		Excluded: make([]string, 0, 6),
	}
	for _, s := range h.sightings {
		if s.call != best.call {
			e.Rivals = append(e.Rivals, callName(s.call))
		}
	}
	for _, c := range h.glimpses {
		if c != best.call && !slices.Contains(e.Rivals, callName(c)) {
			e.Rivals = append(e.Rivals, callName(c))
		}
	}
	e.Rivals = slices.Compact(e.Rivals)
	if len(l.unrecorded) > 0 {
		e.Rivals = append(e.Rivals, callName(l.unrecorded[len(l.unrecorded)-1])+", whose output is not recorded")
	}
	alone := len(e.Rivals) == 0
	switch {
	case l.saidBefore(h.sightings[0].call, l.values[value]):
		e.Rivals = append(e.Rivals, "the user's words or static context, in another spelling")
	case h.tool:
		e.Excluded = append(e.Excluded, fromUser)
		e.Rivals = append(e.Rivals, "the list of tools")
	case l.described(u, schema, value):
		e.Excluded, e.Rivals = append(e.Excluded, fromUser), append(e.Rivals, "the tool's description")
	default:
		e.Excluded = append(e.Excluded, fromUser, fromContext)
	}
	if e.Excluded = append(e.Excluded, fromSchema); alone {
		e.Excluded = append(e.Excluded, fromOthers)
	}
	if h.echoed {
		e.Excluded = append(e.Excluded, fromEcho)
	}
	if h.repeated {
		e.Excluded = append(e.Excluded, fromRepeat)
	}
	if h.agent {
		e.Rivals = append(e.Rivals, "the agent, which had the value before any output did")
	}
	if h.strength == faint || fit < fitNamed && (h.strength == common || everyday(l.values[value])) ||
		(fit < fitField || best.key) && plainWord(l.values[value]) {
		e.Rivals = append(e.Rivals, "chance")
	}
	if l.listed(schema, value) {
		e.Rivals = append(e.Rivals, "the schema's list of values")
	}
	e.Hard = len(e.Rivals) == 0
	return trace.Link{Edge: trace.Edge{Producer: best.call, Consumer: u.call}, Evidence: e}, true
}

// How well the place of a sighting fits a use, worst first.
const (
	fitText = iota
	fitField
	fitNamed
)

func fitness(s sighting, u use) int {
	switch name := s.path.Name(); {
	case !s.field:
		return fitText
	case name == "" || words.Related(name, u.path.Name()):
		return fitNamed
	}
	return fitField
}

// plainWord reports whether v is one ordinary word, which any prose may hold.
func plainWord(v string) bool {
	letters, _ := census(v)
	return letters == len(v)
}

// everyday reports whether v is a year or a round number, such as any page size.
func everyday(v string) bool {
	n, err := strconv.Atoi(v)
	return err == nil && (1900 <= n && n < 2100 || n%100 == 0 && len(strings.TrimRight(v, "0")) <= 2)
}

func outputPath(p jsonval.Path) string {
	s := p.String()
	if s == "" || strings.HasPrefix(s, "[") {
		return "$" + s
	}
	return "$." + s
}

func (l *ledger) schema(u use) map[string]any {
	if tool := l.trace.Tool(l.calls[u.call].Tool); tool != nil {
		return jsonval.SchemaAt(tool.InputSchema, u.path)
	}
	return nil
}

// declared reports whether the value is the argument's default or constant.
func (l *ledger) declared(schema map[string]any, value int) bool {
	return l.is(value, schema["default"]) || l.is(value, schema["const"])
}

// described reports whether the consumer's own documentation spells the value out.
func (l *ledger) described(u use, schema map[string]any, value int) bool {
	tool := l.trace.Tool(l.calls[u.call].Tool)
	if tool == nil || l.histories[value].strength != distinctive {
		return false
	}
	about, _ := schema["description"].(string)
	return l.spellsOut(tool.Description, value) || l.spellsOut(about, value)
}

func (l *ledger) spellsOut(description string, value int) bool {
	text, known := l.folded[description]
	if !known {
		text = words.Fold(description)
		l.folded[description] = text
	}
	return strings.Contains(text, l.values[value]) && words.Contains(text, l.values[value])
}

func (l *ledger) listed(schema map[string]any, value int) bool {
	enum, _ := schema["enum"].([]any)
	return slices.ContainsFunc(enum, func(v any) bool { return l.is(value, v) })
}

func (l *ledger) is(value int, v any) bool {
	text, ok := jsonval.Scalar(v)
	return ok && words.Fold(text) == l.values[value]
}
