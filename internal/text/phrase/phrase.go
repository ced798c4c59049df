// Package phrase cuts a request into values as people write them.
package phrase

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tracebench/tracebench/internal/text/amounts"
	"github.com/tracebench/tracebench/internal/text/calendar"
	"github.com/tracebench/tracebench/internal/text/letters"
)

// A Span is a part of a text, between two byte offsets.
type Span struct {
	Start, End int
	Kind       Kind
}

// A Kind says what a span holds.
type Kind string

// The kinds of span.
const (
	Date     Kind = "date"     // December 13, 2023-09-04, Friday, tomorrow
	Duration Kind = "duration" // 1.5 hours, 30-minute, half an hour
	Number   Kind = "number"   // -3, 1,200.50, 3:30, 9 am
	Quoted   Kind = "quoted"   // with its quotes
	Word     Kind = "word"     // B-200, kim@a.com, or one character of a script without spaces
	Mark     Kind = "mark"     // any other character
)

// Split cuts a whole request into spans, in order, leaving out only white space.
func Split(text string) []Span {
	var spans []Span
	quotes := newQuoteFinder()
	for start := 0; start < len(text); {
		r, size := utf8.DecodeRuneInString(text[start:])
		if unicode.IsSpace(r) {
			start += size
			continue
		}
		kind := Quoted
		length := quotes.scan(text[:start], text[start:])
		if length == 0 {
			kind, length = scan(text[:start], text[start:])
		}
		spans = append(spans, Span{start, start + length, kind})
		start += length
	}
	return spans
}

// scan reads the unquoted span that text starts with.
func scan(before, text string) (Kind, int) {
	if n := scanNegative(before, text); n > 0 {
		return Number, n
	}
	word := letters.Word(text)
	if word == 0 {
		_, size := utf8.DecodeRuneInString(text)
		return Mark, size
	}
	// What follows 1, in 1,2,3 is no decimal number.
	if !continuesNumber(before) || letters.Digits(text) == "" {
		if kind, n := scanValue(text); n > 0 {
			return kind, n
		}
	}
	if word == len(letters.Digits(text)) {
		return Number, word
	}
	return Word, word
}

func scanValue(text string) (Kind, int) {
	if _, n := calendar.ScanDay(text); n > 0 {
		return Date, n
	}
	if _, n := calendar.ScanDuration(text); n > 0 {
		return Duration, n
	}
	_, n := calendar.ScanClock(text)
	return Number, max(n, scanAmount(text))
}

func scanAmount(text string) int {
	n := len(amounts.Leading(text))
	if !letters.Ends(text[n:]) {
		return 0
	}
	return n
}

// scanNegative reads -3, unless the hyphen joins it to something, as in 9:00-11.
func scanNegative(before, text string) int {
	digits, signed := strings.CutPrefix(text, "-")
	previous := letters.Last(before)
	if !signed || letters.Joins(previous) || previous == '-' {
		return 0
	}
	n := scanAmount(digits)
	if n == 0 {
		return 0
	}
	return len("-") + n
}

func continuesNumber(before string) bool {
	number, comma := strings.CutSuffix(before, ",")
	return comma && unicode.IsDigit(letters.Last(number))
}
