package phrase

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tracebench/tracebench/internal/text/letters"
)

// closers has the closing quote of each opening one.
var closers = map[rune]string{'\'': "'", '"': `"`, '‘': "’", '“': "”", '„': "“", '«': "»", '「': "」"}

// doubtful quotes are also apostrophes or inches, so their neighbours decide.
const doubtful = `'"‘`

// A quoteFinder reads the quotations of one text. It notes the quotes for which a
// search has reached the end in vain, so that no such search is repeated.
type quoteFinder struct {
	unclosed, unbalanced map[rune]bool
}

func newQuoteFinder() quoteFinder {
	return quoteFinder{unclosed: map[rune]bool{}, unbalanced: map[rune]bool{}}
}

// scan returns the length of the quotation that text starts with, or 0.
func (f quoteFinder) scan(before, text string) int {
	opener := letters.First(text)
	if closers[opener] == "" || f.unclosed[opener] {
		return 0
	}
	if strings.ContainsRune(doubtful, opener) && !mayOpen(before) {
		return 0
	}
	if !f.unbalanced[opener] {
		if n := quotation(text, true); n > 0 {
			return n
		}
		// What looked like an inner quote may be an apostrophe, as in 'wait 'til noon'.
		f.unbalanced[opener] = true
	}
	n := quotation(text, false)
	f.unclosed[opener] = n == 0
	return n
}

// quotation returns the length up to the quote that closes the first character of
// text, or 0. If nested, it passes over quotations within, as in 'Re: 'Plan' is due'.
func quotation(text string, nested bool) int {
	opener := letters.First(text)
	closer := letters.First(closers[opener])
	sure := !strings.ContainsRune(doubtful, opener)
	depth := 1
	for i, r := range text {
		if i == 0 || r != opener && r != closer {
			continue
		}
		end := i + utf8.RuneLen(r)
		beforeWord := letters.Joins(letters.First(text[end:]))
		switch {
		case r == closer && (sure || !beforeWord):
			depth--
		case r == opener && nested && (sure || beforeWord && mayOpen(text[:i])):
			depth++
		}
		if depth == 0 {
			return end
		}
	}
	return 0
}

func mayOpen(before string) bool {
	r := letters.Last(before)
	opening := unicode.In(r, unicode.Ps, unicode.Pi) || strings.ContainsRune(":=：，", r)
	return before == "" || unicode.IsSpace(r) || opening || letters.Unspaced(r)
}

// Unquote drops the quotes of a Quoted span. Other text is returned as it is.
func Unquote(text string) string {
	opener, size := utf8.DecodeRuneInString(text)
	closer, isQuote := closers[opener]
	inner, closed := strings.CutSuffix(text[size:], closer)
	if !isQuote || !closed {
		return text
	}
	return inner
}
