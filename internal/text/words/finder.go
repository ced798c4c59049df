package words

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/tracebench/tracebench/internal/jsonval"
)

// Fold returns the form in which values are compared.
func Fold(s string) string { return strings.ToLower(strings.TrimSpace(s)) }

// A Finder looks for many values in one pass over a text.
type Finder struct {
	values  []string
	anchors map[string][]anchor
	numbers map[string]int
	// sketches has a bit set for each anchor's word, and spares most look-ups.
	sketches [16]uint64
}

// sketch is a cheap hash of a word, as an index and a bit of Finder.sketches.
func sketch(w string) (index int, bit uint64) {
	return (len(w) + int(w[0])) % 16, 1 << ((w[len(w)-1] + 7*w[len(w)/2]) % 64)
}

func (f *Finder) anchorsOf(w string) []anchor {
	if i, bit := sketch(w); f.sketches[i]&bit == 0 {
		return nil
	}
	return f.anchors[w]
}

// An anchor says that a word occurs at an offset within a value.
type anchor struct{ value, offset int }

// NewFinder prepares a search for values, which are distinct and folded.
func NewFinder(values []string) *Finder {
	f := &Finder{values: values, anchors: make(map[string][]anchor, len(values))}
	for i, v := range values {
		if end := numberEnd(v, 0); end > 0 && end == len(v) && !strings.Contains(v, ",") {
			if f.numbers == nil {
				f.numbers = map[string]int{}
			}
			f.numbers[v] = i
		}
		// Anchoring on the least used word keeps the search linear when
		// thousands of values share a prefix or a domain.
		best, at, least := "", 0, 0
		for offset, w := range Split(v) {
			if n := len(f.anchorsOf(w)); best == "" || n < least || n == least && len(w) > len(best) {
				best, at, least = w, offset, n
			}
		}
		if best != "" {
			f.anchors[best] = append(f.anchors[best], anchor{i, at})
			index, bit := sketch(best)
			f.sketches[index] |= bit
		}
	}
	return f
}

// Find reports each value that occurs in a folded text on word boundaries. It
// is not whole if it is only part of a longer code, as 1042 is of W-1042. A
// number is also found as people write it: 1250.5 in $1,250.50.
func (f *Finder) Find(text string, found func(value int, whole bool)) {
	for offset, w := range Split(text) {
		for _, a := range f.anchorsOf(w) {
			v := f.values[a.value]
			start := offset - a.offset
			if start < 0 || !strings.HasPrefix(text[start:], v) {
				continue
			}
			before, after := text[:start], text[start+len(v):]
			if !touches(before, v) && !touches(v, after) {
				found(a.value, !joined(before, v) && !joined(v, after))
			}
		}
		if f.numbers == nil || w[0] < '0' || w[0] > '9' || joined(text[:offset], w) {
			continue
		}
		end := numberEnd(text, offset)
		if written := text[offset:end]; strings.ContainsAny(written, ".,") && !touches(written, text[end:]) && !joined(written, text[end:]) {
			if i, ok := f.numbers[jsonval.Number(json.Number(strings.ReplaceAll(written, ",", "")))]; ok {
				found(i, true)
			}
		}
	}
}

// Contains reports whether value occurs in text on word boundaries, in any case.
func Contains(text, value string) bool { return contains(Fold(text), Fold(value)) }

func contains(text, value string) bool {
	if numberEnd(value, 0) < len(value) && !strings.Contains(text, value) {
		return false
	}
	has := false
	NewFinder([]string{value}).Find(text, func(int, bool) { has = true })
	return has
}

// touches reports whether a word runs on from a into b.
func touches(a, b string) bool {
	last, _ := utf8.DecodeLastRuneInString(a)
	first, _ := utf8.DecodeRuneInString(b)
	return inWord(last) && inWord(first)
}

// joined reports whether only a hyphen, dot or @ stands between a and b.
func joined(a, b string) bool {
	const joiners = "-.@"
	if a != "" && strings.IndexByte(joiners, a[len(a)-1]) >= 0 {
		return touches(a[:len(a)-1], b)
	}
	return b != "" && strings.IndexByte(joiners, b[0]) >= 0 && touches(a, b[1:])
}

// numberEnd returns where the number that starts at i ends, or i if none does.
func numberEnd(s string, i int) int {
	digits := func(from int) int {
		for from < len(s) && '0' <= s[from] && s[from] <= '9' {
			from++
		}
		return from
	}
	end := digits(i)
	if end == i {
		return i
	}
	for end < len(s) && s[end] == ',' && digits(end+1) == end+4 {
		end += 4
	}
	if end < len(s) && s[end] == '.' && digits(end+1) > end+1 {
		end = digits(end + 1)
	}
	return end
}
