package deps

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tracebench/tracebench/internal/text/dates"
	"github.com/tracebench/tracebench/internal/text/words"
)

// A phrasebook holds the numbered things that the user or the context named,
// without their punctuation, and how many calls had been made by then. People
// write (555) 123-4567 and May 20th where tools write 5551234567 and 2024-05-20.
type phrasebook map[string]int

const (
	// maxPhrase is the most words that one value is spread over.
	maxPhrase = 5
	// minSpelling is the shortest spelling that says more than chance would.
	minSpelling = 4
)

// A preface is a trace's context, folded, with the things that it names.
type preface struct {
	text, folded string
	said         phrasebook
}

// prefaceOf remembers its last answer, because an agent's runs mostly share one
// long context.
func (m *Model) prefaceOf(context string) *preface {
	p := m.preface.Load()
	if p == nil || p.text != context {
		p = &preface{text: context, folded: words.Fold(context), said: phrasebook{}}
		p.said.note(p.folded, 0)
		m.preface.Store(p)
	}
	return p
}

// note adds a folded text.
func (b phrasebook) note(text string, calls int) {
	if !strings.ContainsFunc(text, unicode.IsDigit) {
		return
	}
	recent := make([]string, 0, maxPhrase)
	// numbered is the index in recent of the last word with a digit.
	numbered := -1
	for _, w := range words.Split(text) {
		if len(recent) == maxPhrase {
			recent = slices.Delete(recent, 0, 1)
			numbered--
		}
		if strings.ContainsFunc(w, unicode.IsDigit) {
			w = dates.Cardinal(w)
			numbered = len(recent)
		}
		recent = append(recent, w)
		if numbered < 0 {
			continue
		}
		// The shorter phrases that end here are the tails of the longest.
		phrase := strings.Join(recent, "")
		for _, first := range recent[:numbered+1] {
			if _, known := b[phrase]; !known {
				b[phrase] = calls
			}
			phrase = phrase[len(first):]
		}
	}
}

// saidBefore reports whether some spelling of a folded value was given before a call.
func (l *ledger) saidBefore(call int, value string) bool {
	if len(l.said)+len(l.preface.said) == 0 {
		return false
	}
	return slices.ContainsFunc(spellings(value), func(s string) bool {
		_, inContext := l.preface.said[s]
		calls, ok := l.said[s]
		return len(s) >= minSpelling && (inContext || ok && calls <= call)
	})
}

func spellings(value string) []string {
	if all := dates.Spellings(value); all != nil {
		return all
	}
	if strings.Contains(value, ".") {
		if _, err := strconv.ParseFloat(value, 64); err == nil {
			value = strings.TrimRight(value, "0")
		}
	}
	var bare strings.Builder
	for _, w := range words.Split(value) {
		bare.WriteString(w)
	}
	// An order W-1042 is also just 1042.
	number := strings.TrimLeftFunc(bare.String(), func(r rune) bool { return !unicode.IsDigit(r) })
	return []string{bare.String(), number}
}
