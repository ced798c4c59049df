package learn

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/text/phrase"
	"github.com/tracebench/tracebench/internal/text/words"
	"github.com/tracebench/tracebench/trace"
)

// privacy decides what a program may store. One that needs more is not written.
type privacy struct {
	*facts
	// nouns is set if the language writes every noun with a capital, as German does.
	nouns bool
}

func newPrivacy(groups [][]*wording, f *facts) *privacy {
	p := &privacy{facts: f}
	for _, variants := range groups {
		w := variants[len(variants)-1]
		for i, s := range w.slots {
			// A word that labels a changing value in many requests is no name.
			first := w.samples[0]
			if at := first.parts[i].from - 1; at > 0 && s.varies && len(w.samples) >= leastLearnt {
				p.nouns = p.nouns || first.capitalised(at)
			}
		}
	}
	return p
}

// capitalised reports whether a span is spelt as a name, in the middle of a sentence.
func (ex *example) capitalised(at int) bool {
	word := []rune(ex.text(at, at+1))
	midSentence := at > 0 && ex.spans[at-1].Kind != phrase.Mark
	return midSentence && len(word) > 1 && unicode.IsUpper(word[0]) && unicode.IsLower(word[1]) && ex.spans[at].Kind == phrase.Word
}

// A screen knows what one task's runs showed of people and secrets.
type screen struct {
	known    secret.Set
	personal []string
	// people has the names in all of the user's messages.
	people []string
	// told remembers the answers of tells.
	told sync.Map
}

func (ex *example) newScreen() *screen {
	s := &screen{}
	for _, t := range ex.right {
		s.known.AddTrace(t)
		for _, e := range t.Events {
			if e.Role == trace.User {
				s.people = append(s.people, secret.Introduced(e.Text, func(string) bool { return false })...)
			}
		}
	}
	for _, c := range slices.Concat(ex.reads, ex.writes) {
		if spec := ex.tools[c.Tool]; spec != nil {
			s.known.AddMarked(spec.InputSchema, c.Args)
		}
	}
	s.personal, _ = secret.Personal(ex.request, func(string) bool { return false })
	return s
}

// tells reports whether a text has a secret or a name.
func (s *screen) tells(text string) bool {
	return remembered(&s.told, text, func() bool {
		return len(secret.Find(text)) > 0 || s.known.Has(text) || mentions(text, s.personal)
	})
}

func mentions(text string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return words.Contains(words.Fold(text), words.Fold(name)) })
}

// public reports whether a span of a request may be stored, if so many tasks have it in the same place.
func (p *privacy) public(ex *example, at, sharing int) bool {
	if ex.spans[at].Kind != phrase.Word {
		return true
	}
	text := ex.text(at, at+1)
	word := strings.ToLower(text)
	data := p.tasks[word] < leastTasks || p.filled[word] && sharing < leastLearnt
	return !data && !secret.Name(word) && !ex.screen().tells(text) && (p.nouns || !ex.capitalised(at))
}

func (p *privacy) allows(pl *plan) bool {
	in := pl.model()
	ok := true
	in.literals(func(at int) { ok = ok && p.public(in.example, at, len(pl.samples)) })
	var names []string
	for i, part := range in.parts {
		if pl.slots[i].free() && part.from > 0 && in.capitalised(part.from) {
			names = append(names, in.values[i])
		}
	}
	stored := map[string]bool{}
	pl.constants(func(v any) {
		jsonval.Leaves(v, func(_ jsonval.Path, leaf any) {
			text, _ := jsonval.Scalar(leaf)
			stored[text] = true
		})
	})
	for text := range stored {
		ok = ok && !in.screen().tells(text) && !mentions(text, names) && !fromContext(text, pl.samples)
		ok = ok && !isTold(text, pl.samples)
	}
	return ok
}

// isTold reports whether a constant has a secret of any task's, or the name of half of their users.
func isTold(text string, samples []*sample) bool {
	// A shorter one is no secret, and is most of what a program has.
	const leastTold = 3
	if len(text) < leastTold {
		return false
	}
	named := 0
	for _, in := range samples {
		s := in.screen()
		if s.known.Has(text) {
			return true
		}
		if mentions(text, s.people) {
			named++
		}
	}
	return 2*named >= len(samples)
}

// fromContext reports whether a value is one that the agent was told beforehand,
// such as who is signed in. A single word in lower case is taken for a setting.
func fromContext(value string, samples []*sample) bool {
	particular := strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLower(r) && r != '_' })
	// A lone digit or mark is in most prompts by chance.
	if !particular || len(value) < 2 {
		return false
	}
	for _, in := range samples {
		for _, t := range in.right {
			told := t.Context
			for _, e := range t.Events {
				if e.Role == trace.System {
					told += "\n" + e.Text
				}
			}
			if words.Contains(told, value) {
				return true
			}
		}
	}
	return false
}

// constants visits the values that a plan would store.
func (p *plan) constants(visit func(any)) {
	for _, t := range p.terms() {
		visitConstants(t, visit)
	}
}

// visitConstants visits those of a term and its reads, apart from the layouts of dates.
func visitConstants(t *term, visit func(any)) {
	var walk func(e *expr.Expr)
	walk = func(e *expr.Expr) {
		if e.Op == expr.OpLiteral {
			visit(e.Value)
		}
		for i, arg := range e.Args {
			if e.Op != "formatTime" || i == 0 {
				walk(arg)
			}
		}
	}
	walk(t.tree)
	for _, r := range t.reads {
		for _, arg := range r.args {
			walk(arg.tree)
		}
	}
}

// terms lists every term that the workflow computes.
func (p *plan) terms() []*term {
	var all []*term
	for _, c := range p.choices() {
		all = append(all, c.term)
		for _, o := range c.rivals {
			all = append(all, o.term)
		}
	}
	for _, o := range slices.Concat(p.guards, p.expected) {
		all = append(all, o.term)
	}
	for _, r := range p.kept {
		all = append(all, r.output)
	}
	return all
}
