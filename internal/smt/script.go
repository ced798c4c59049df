package smt

import (
	"fmt"
	"strconv"
	"strings"
)

// A Script is a growing list of declarations and assertions, against which
// any number of goals can be checked. Its zero value is empty and ready.
type Script struct {
	text    []byte
	symbols int
	named   map[Term]Term
}

// Declare returns a new unconstrained constant. The note, a comment for
// whoever reads a dumped query, may hold any text.
func (s *Script) Declare(sort Sort, note string) Term {
	name := s.symbol()
	s.text = fmt.Appendf(s.text, "(declare-const %s %s)%s\n", name, sort, comment(note))
	return Term{text: name, sort: sort}
}

// Function returns a new unconstrained function.
func (s *Script) Function(to Sort, note string, from ...Sort) func(...Term) Term {
	name := s.symbol()
	sorts := make([]string, len(from))
	for i, sort := range from {
		sorts[i] = string(sort)
	}
	s.text = fmt.Appendf(s.text, "(declare-fun %s (%s) %s)%s\n", name, strings.Join(sorts, " "), to, comment(note))
	return func(args ...Term) Term { return apply(to, name, args...) }
}

// Len returns the size of the script in bytes.
func (s *Script) Len() int { return len(s.text) }

// Name returns a short term equal to t, the same one each time.
func (s *Script) Name(t Term) Term {
	if t.number != "" || strings.Count(t.text, " ") < 2 {
		return t
	}
	name, ok := s.named[t]
	if !ok {
		// Not define-fun: z3 4.8 expands nested definitions in quadratic time.
		name = s.Declare(t.sort, "")
		s.Assert(Eq(name, t))
		if s.named == nil {
			s.named = map[Term]Term{}
		}
		s.named[t] = name
	}
	return name
}

// Assert makes t hold in every later check.
func (s *Script) Assert(t Term) {
	if t != True {
		s.text = fmt.Appendf(s.text, "(assert %s)\n", t)
	}
}

// Query returns a text that a solver can run by itself to check the goal.
func (s *Script) Query(goal Term) string {
	return preamble + string(s.text) + question(goal)
}

const preamble = "(set-option :produce-models true)\n(set-logic ALL)\n"

func question(goal Term) string { return "(assert " + goal.text + ")\n(check-sat)\n" }

func (s *Script) symbol() string {
	s.symbols++
	return "x" + strconv.Itoa(s.symbols)
}

// comment escapes everything but printable ASCII, so the note cannot end its line.
func comment(note string) string {
	if note == "" {
		return ""
	}
	return fmt.Sprintf(" ; %+.120q", note)
}
