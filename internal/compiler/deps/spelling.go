package deps

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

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
			recent, numbered = slices.Delete(recent, 0, 1), numbered-1
		}
		if strings.ContainsFunc(w, unicode.IsDigit) {
			w, numbered = cardinal(w), len(recent)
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

// cardinal turns 20th into 20.
func cardinal(w string) string {
	switch suffix := strings.TrimLeft(w, "0123456789"); suffix {
	case "st", "nd", "rd", "th":
		if suffix != w {
			return strings.TrimSuffix(w, suffix)
		}
	}
	return w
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

// parseDay tests the length first, because a failed parse is slow.
func parseDay(value string) (time.Time, bool) {
	if len(value) != len(time.DateOnly) {
		return time.Time{}, false
	}
	day, err := time.Parse(time.DateOnly, value)
	return day, err == nil
}

func spellings(value string) []string {
	if day, ok := parseDay(value); ok {
		var all []string
		for _, layout := range []string{"January2", "Jan2", "2January", "2Jan", "2ofJanuary", "122006", "212006", "01022006", "02012006", "20060102"} {
			all = append(all, strings.ToLower(day.Format(layout)))
		}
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
	return []string{bare.String(), strings.TrimLeftFunc(bare.String(), func(r rune) bool { return !unicode.IsDigit(r) })}
}
