package deps

import (
	"slices"
	"strings"
	"sync"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/text/words"
	"github.com/tracebench/tracebench/trace"
)

// A use is one place in a call's arguments where a value stands.
type use struct {
	call int
	path jsonval.Path
	text string
}

// A sighting is a value found in an output.
type sighting struct {
	call int
	path jsonval.Path
	// field is set when the value is a whole field or key, not part of a text.
	field bool
	// key is set when the value names the field.
	key bool
}

// A history is everywhere that a value has appeared so far.
type history struct {
	strength strength
	// These are set if the value appeared there before any output held it.
	user, context, agent bool
	// tool is set if the value names a tool.
	tool bool
	// relayed is set once the agent has told the user, and repeated once the
	// user has said it after an output did.
	relayed, repeated, retyped bool
	sightings                  []sighting
	echoed                     bool
	// carrier is the latest call that took the value, plus one.
	carrier int
	// glimpses are the first calls that showed it in an error or within a longer code.
	glimpses []int
}

// given reports whether the agent could have had the value without any call.
func (h *history) given() bool { return h.user || h.context || h.tool }

// maxSightings bounds the work for a value that thousands of outputs hold.
const maxSightings = 8

type literalUse struct {
	use
	value int
	// parts are the identifiers within a longer text.
	parts []int
}

// A ledger follows the literal values of a trace's arguments through its events.
type ledger struct {
	trace     *trace.Trace
	calls     []*trace.Call
	index     map[string]int
	values    []string
	histories []history
	uses      []literalUse
	finder    *words.Finder
	// unrecorded lists the calls so far whose output nobody can check.
	unrecorded []int
	preface    *preface
	said       phrasebook
	// folded has the descriptions of tools, which most traces share.
	folded map[string]string
}

// ledgers are used again, since a new one for each trace is much garbage.
var ledgers = sync.Pool{New: func() any {
	return &ledger{index: map[string]int{}, said: phrasebook{}, folded: map[string]string{}}
}}

func (l *ledger) reset(t *trace.Trace, calls []*trace.Call, p *preface) {
	clear(l.index)
	clear(l.said)
	const mostFolded = 1000
	if len(l.folded) > mostFolded {
		clear(l.folded)
	}
	*l = ledger{
		trace: t, calls: calls, preface: p,
		index: l.index, said: l.said, folded: l.folded,
		values: l.values[:0], histories: l.histories[:0], uses: l.uses[:0],
	}
}

// traceLiterals attributes literal values to the recorded outputs that hold
// them. It also returns the identifiers that only an unrecorded output explains.
func (m *Model) traceLiterals(t *trace.Trace, calls []*trace.Call) (links []trace.Link, unexplained []use) {
	l := ledgers.Get().(*ledger)
	defer ledgers.Put(l)
	l.reset(t, calls, m.prefaceOf(t.Context))
	uses := make([][]literalUse, len(calls))
	for c := range calls {
		uses[c] = l.collect(c)
	}
	l.finder = words.NewFinder(l.values)
	l.finder.Find(l.preface.folded, func(v int, _ bool) { l.histories[v].context = true })
	l.noteToolNames()
	c := 0
	for _, e := range t.Events {
		if e.Call == nil {
			l.hear(e.Role, e.Text, c)
			continue
		}
		for _, u := range uses[c] {
			links = l.appendLinks(links, u)
			h := &l.histories[u.value]
			unseen := len(l.unrecorded) > 0 && len(h.sightings) == 0 && !h.given()
			if unseen && opaque(u.text) && !l.declared(l.schema(u.use), u.value) {
				unexplained = append(unexplained, u.use)
			}
		}
		l.observe(c, uses[c])
		c++
	}
	return links, unexplained
}

func (l *ledger) collect(c int) []literalUse {
	first := len(l.uses)
	jsonval.Walk(l.calls[c].Args, func(path jsonval.Path, v any) bool {
		if _, masked := trace.Masked(v); masked {
			return false
		}
		text, ok := jsonval.Scalar(v)
		if !ok {
			return true
		}
		folded := words.Fold(text)
		if _, known := l.index[folded]; !known && strengthOf(folded) == trivial {
			return false
		}
		u := literalUse{use: use{c, slices.Clone(path), text}, value: l.intern(folded)}
		if strings.ContainsAny(folded, separators) {
			for part := range strings.FieldsFuncSeq(folded, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
				if part = strings.TrimRight(part, ".!"); opaque(part) {
					u.parts = append(u.parts, l.intern(part))
				}
			}
		}
		l.uses = append(l.uses, u)
		return false
	})
	return l.uses[first:]
}

// separators may stand around an identifier in a sentence, a URL or a query.
const separators = " \t\n,;:/?&=()[]{}\"'"

func (l *ledger) intern(folded string) int {
	i, ok := l.index[folded]
	if !ok {
		i = len(l.values)
		l.index[folded] = i
		l.values = append(l.values, folded)
		l.histories = append(l.histories, history{strength: strengthOf(folded)})
	}
	return i
}

// noteToolNames marks the values that name a tool. An app's name is static
// context: it prefixes its tools' names, so no agent needs to look it up.
func (l *ledger) noteToolNames() {
	for i := range l.trace.Tools {
		name := words.Fold(l.trace.Tools[i].Name)
		app, action, dotted := strings.Cut(name, ".")
		if v, ok := l.index[app]; ok && dotted {
			l.histories[v].context = true
		}
		for _, known := range [...]string{name, action} {
			if v, ok := l.index[known]; ok {
				l.histories[v].tool = true
			}
		}
	}
}

func (l *ledger) hear(role, text string, calls int) {
	if text = words.Fold(text); role != trace.Assistant {
		l.said.note(text, calls)
	}
	l.finder.Find(text, func(v int, _ bool) {
		h := &l.histories[v]
		seen := len(h.sightings) > 0
		switch {
		case role == trace.Assistant:
			h.relayed = h.relayed || seen
			h.agent = h.agent || !seen
		case role != trace.User:
			h.context = true
		case !seen:
			h.user = true
		case h.relayed || h.strength == distinctive:
			h.repeated = true
		default:
			// A short number that the user was never told is their own.
			h.retyped = true
		}
	})
}

// observe records what call c took and returned.
func (l *ledger) observe(c int, uses []literalUse) {
	carry := func(v int, _ bool) {
		h := &l.histories[v]
		h.carrier = c + 1
		h.agent = h.agent || len(h.sightings) == 0
	}
	for _, u := range uses {
		carry(u.value, true)
		l.finder.Find(l.values[u.value], carry)
	}
	call := l.calls[c]
	if call.Failed() {
		l.finder.Find(words.Fold(call.Error), func(v int, whole bool) {
			if whole && opaque(l.values[v]) {
				l.sight(v, sighting{call: c})
			} else if whole && l.histories[v].strength == distinctive && !plainWord(l.values[v]) {
				l.glimpse(v, c)
			}
		})
	} else if !call.HasOutput {
		l.unrecorded = append(l.unrecorded, c)
	}
	jsonval.Walk(structured(call.Output), func(path jsonval.Path, v any) bool {
		if n := len(path); n > 0 && !path[n-1].InList {
			if i, ok := l.index[words.Fold(path[n-1].Key)]; ok {
				l.sight(i, sighting{call: c, path: path, field: true, key: true})
			}
		}
		text, ok := jsonval.Scalar(v)
		if !ok {
			return true
		}
		text = words.Fold(text)
		if i, ok := l.index[text]; ok {
			l.sight(i, sighting{call: c, path: path, field: true})
		}
		if _, isText := v.(string); isText {
			l.finder.Find(text, func(i int, whole bool) {
				if whole && len(l.values[i]) < len(text) {
					l.sight(i, sighting{call: c, path: path})
				} else if !whole && opaque(l.values[i]) {
					l.glimpse(i, c)
				}
			})
		}
		return false
	})
}

// structured decodes an output that was logged as JSON text, whose escapes
// would hide values.
func structured(output any) any {
	if text, ok := output.(string); ok && strings.IndexAny(strings.TrimSpace(text), "{[") == 0 {
		if v, err := jsonval.Decode([]byte(text)); err == nil {
			return v
		}
	}
	return output
}

func (l *ledger) glimpse(v, c int) {
	if h := &l.histories[v]; h.carrier != c+1 && len(h.glimpses) < maxSightings && !slices.Contains(h.glimpses, c) {
		h.glimpses = append(h.glimpses, c)
	}
}

func (l *ledger) sight(v int, s sighting) {
	h := &l.histories[v]
	if h.carrier == s.call+1 {
		h.echoed = true
		return
	}
	if n := len(h.sightings); n > 0 && h.sightings[n-1].call == s.call {
		// One output is one origin, but a short value needs its every name.
		if last := h.sightings[n-1]; last.field && (h.strength == distinctive || !s.field || last.path.Name() == s.path.Name()) {
			return
		}
		if !h.sightings[n-1].field || n > 2 && h.sightings[n-3].call == s.call {
			h.sightings = h.sightings[:n-1]
		}
	}
	if len(h.sightings) == maxSightings {
		h.sightings = slices.Delete(h.sightings, 1, 2)
	}
	s.path = slices.Clone(s.path)
	h.sightings = append(h.sightings, s)
}
