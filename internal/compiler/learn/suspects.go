package learn

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/text/phrase"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// A suspect is a right run without a write. In whatever words it was asked, it may be a refusal.
type suspect struct {
	*example
	// words are all of the user's, in lower case, and numbers those that are numbers.
	words, numbers []string
}

func (ex *example) newSuspect() *suspect {
	s := &suspect{example: ex}
	for _, e := range ex.right[0].Events {
		if e.Role != trace.User {
			continue
		}
		for _, span := range phrase.Split(e.Text) {
			text := strings.ToLower(e.Text[span.Start:span.End])
			s.words = append(s.words, text)
			if span.Kind == phrase.Number {
				s.numbers = append(s.numbers, text)
			}
		}
	}
	return s
}

// says reports whether the user said some words in that order, among any others.
func (s *suspect) says(words []string) bool {
	for _, word := range s.words {
		if len(words) > 0 && word == words[0] {
			words = words[1:]
		}
	}
	return len(words) == 0
}

// heedSuspects guards against what sets apart the runs of other wordings that
// wrote nothing. One is enough if its user said the plan's words too.
func (p *plan) heedSuspects(suspects []*suspect) {
	if len(p.writes) == 0 {
		return
	}
	in := p.model()
	in.literals(func(at int) {
		if in.spans[at].Kind == phrase.Word {
			p.words = append(p.words, strings.ToLower(in.text(at, at+1)))
		}
	})
	own := map[*example]bool{}
	for _, in := range p.samples {
		own[in.example] = true
	}
	reads := slices.Concat(p.reads(), p.kept)
	for _, o := range p.tests {
		// A number in a request with a condition is no amount that could be too large.
		isBound := len(o.reads) == 0 && (p.when != nil || p.mayBeEmpty)
		if !o.learnt || !p.alwaysHeld(o) || isBound || len(union(reads, o.reads)) > len(reads) {
			continue
		}
		weight := 0
		for _, s := range suspects {
			if !own[s.example] && weight < leastLearnt {
				weight += p.weigh(o, s)
			}
		}
		if weight >= leastLearnt {
			p.guards = union(p.guards, []*option{o})
		} else if !slices.Contains(p.guards, o) {
			p.unguarded = append(p.unguarded, o)
		}
	}
}

// weigh says how much a suspect argues for making a test a guard.
func (p *plan) weigh(o *option, s *suspect) int {
	switch {
	case !p.fails(o, s):
		return 0
	case s.says(p.words):
		return leastLearnt
	case len(o.reads) > 0:
		return 1
	}
	return 0
}

// A Doubt is a test that a program lacks, and that a run argues for.
type Doubt struct{ Program, Test string }

// Doubts returns those that a failed run, or a right one without a write, would raise if it were learnt from.
func (l *Learner) Doubts(programs []Program, t *trace.Trace) []Doubt {
	suspect := sync.OnceValue(func() *suspect {
		ex := emptyExample()
		ex.right = []*trace.Trace{t}
		l.take(ex, t)
		return ex.newSuspect()
	})
	var doubts []Doubt
	for _, program := range programs {
		for i, p := range program.plans {
			for k, o := range p.unguarded {
				if p.weigh(o, suspect()) > 0 {
					doubts = append(doubts, Doubt{program.Workflow.Name, fmt.Sprint(i, k)})
				}
			}
		}
	}
	return doubts
}

// fails reports whether a learnt test is false of some read or number of a suspect.
func (p *plan) fails(o *option, s *suspect) bool {
	isFalseOf := func(v any) bool {
		got, _ := o.tree.Eval(func(*expr.Expr, string) (any, bool) { return v, true })
		return got == false
	}
	if len(o.reads) > 0 {
		last := o.reads[len(o.reads)-1]
		return slices.ContainsFunc(s.reads, func(c *trace.Call) bool { return last.calls(c.Tool) && isFalseOf(c.Output) })
	}
	numbers := p.slotsWhere(func(s slot) bool { return s.kind == workflow.SlotNumber })
	before := (numbers & (o.slots - 1)).count()
	return len(s.numbers) == numbers.count() && isFalseOf(s.numbers[before])
}
