package route

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tracebench/tracebench/internal/text/phrase"
	"github.com/tracebench/tracebench/internal/workflow"
)

// unspaced are the scripts in which a space does not part words.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

// A folder writes text as it is compared: without case, and without white
// space, except for the one that keeps "now here" from being "nowhere".
type folder struct {
	strings.Builder
	// inWord says that the last character belongs to a word, and spaced that white space followed it.
	inWord, spaced bool
}

func (f *folder) add(text string) {
	for _, r := range text {
		if unicode.IsSpace(r) {
			f.spaced = true
			continue
		}
		inWord := unicode.IsLetter(r) || unicode.IsNumber(r)
		if r > unicode.MaxASCII {
			inWord = (inWord || unicode.IsMark(r)) && !unicode.In(r, unspaced...)
		}
		if f.inWord && f.spaced && inWord {
			f.WriteByte(' ')
		}
		// Some letters have two small forms and one capital.
		f.WriteRune(unicode.ToLower(unicode.ToUpper(r)))
		f.inWord = inWord
		f.spaced = false
	}
}

func fold(text string) string {
	var f folder
	f.add(text)
	return f.String()
}

func trimStop(text string) string {
	_, size := utf8.DecodeLastRuneInString(text)
	if cut := len(text) - size; strings.Contains(workflow.FinalMarks, text[cut:]) {
		return text[:cut]
	}
	return text
}

// A wording is a request in spans. Literal text is compared with whole spans of
// the request, and is not split itself, since how text splits depends on what is around it.
type wording struct {
	text   string
	spans  []phrase.Span
	folded string
	// cuts[i] is how much of folded the first i spans take.
	cuts []int
}

func newWording(request string) *wording {
	w := &wording{text: request, spans: phrase.Split(request), cuts: []int{0}}
	if last := len(w.spans) - 1; last >= 0 && strings.Contains(workflow.FinalMarks, w.between(last, last+1)) {
		w.spans = w.spans[:last]
	}
	var f folder
	done := 0
	for _, s := range w.spans {
		f.add(request[done:s.End])
		done = s.End
		w.cuts = append(w.cuts, f.Len())
	}
	f.add(request[done:])
	w.folded = f.String()
	return w
}

// between returns the spans from one up to another, as they are written.
func (w *wording) between(from, to int) string {
	return w.text[w.spans[from].Start:w.spans[to-1].End]
}

// after returns the span that follows some folded text, if that starts at a span and ends with one.
func (w *wording) after(at int, literal string) (int, bool) {
	rest := strings.TrimPrefix(w.folded[w.cuts[at]:], " ")
	// The last full stop may also be part of a value, as in "9 a.m." or "Acme Inc.".
	if literal == rest || literal == trimStop(rest) {
		return len(w.spans), true
	}
	rest, ok := strings.CutPrefix(rest, literal)
	if !ok {
		return 0, false
	}
	return slices.BinarySearch(w.cuts, len(w.folded)-len(rest))
}

// isFree reports whether a span may be in a text slot, which stays within one clause.
func (w *wording) isFree(at int) bool {
	switch w.spans[at].Kind {
	case phrase.Quoted:
		return false
	case phrase.Mark:
		endsClause := func(r rune) bool { return unicode.Is(unicode.Terminal_Punctuation, r) }
		return !strings.ContainsFunc(w.between(at, at+1), endsClause)
	}
	return true
}
