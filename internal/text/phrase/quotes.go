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

// A quoteFinder holds the quotes that the rest of one text does not close, so
// that the text is searched once for each.
type quoteFinder map[rune]bool

// scan returns the length of the quotation that text starts with, or 0.
func (unclosed quoteFinder) scan(before, text string) int {
	opener, end := utf8.DecodeRuneInString(text)
	closer, isQuote := closers[opener]
	if !isQuote || unclosed[opener] {
		return 0
	}
	sure := !strings.ContainsRune(doubtful, opener)
	if !sure && !mayOpen(before) {
		return 0
	}
	for {
		i := strings.Index(text[end:], closer)
		if i < 0 {
			unclosed[opener] = true
			return 0
		}
		end += i + len(closer)
		if sure || !letters.Joins(letters.First(text[end:])) {
			return end
		}
	}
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
