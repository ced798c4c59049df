package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Span is a range of bytes in a text.
type Span struct{ Start, End int }

// In returns the span's part of a text.
func (s Span) In(text string) string { return text[s.Start:s.End] }

var (
	// slots match, in their group, the places that a syntax keeps for a credential.
	slots = []*regexp.Regexp{
		regexp.MustCompile(`://[^/\s:@]*:([^/\s]+)@`),
		regexp.MustCompile(`(?:^|\s)(?:-u|--user)[ =]?["']?[^\s:]+:([^\s"']+)`),
		regexp.MustCompile(`(?i)\bbearer\s+([\w.~+/=-]{8,})`),
		regexp.MustCompile(`(` + keyShapes + `)`),
	}
	// grouped matches a card number or an IBAN as people write it.
	grouped = regexp.MustCompile(`\b(?:[A-Z]{2}\d\d(?: [A-Z\d]{4}){3,}(?: \d{1,3})?|` +
		`\d{4}(?:[ -]\d{4}){3,}|\d{4}[ -]\d{6}[ -]\d{4,5})\b`)
	// assigned and flagged match what follows a name or a flag. The value is in the last group that matched.
	assigned = regexp.MustCompile(`^\\?["']?[ \t]*[=:][ \t]*` + givenValue)
	flagged  = regexp.MustCompile(`^[ \t]+` + givenValue)
)

const givenValue = `(?:"([^"\n]+)"|'([^'\n]+)'|\\?["']?(?i:(?:bearer|basic|token) +)?([^\s"'\\&,;${\[-][^\s"'\\&,;]*))`

// separates reports whether a character parts the fields of commands, URLs, headers and lists.
func separates(r rune) bool {
	if r <= unicode.MaxASCII {
		return strings.IndexByte(" \t\n\f\r\"'`/?&=:;,()[]{}<>|\\", byte(r)) >= 0
	}
	// Dashes and quotes, Chinese and Japanese, and full-width forms.
	return '\u2013' <= r && r <= '\u201f' || '\u3000' <= r && r <= '\u9fff' || '\uff00' <= r && r <= '\uffef'
}

// fieldsOf returns what stands between those characters.
func fieldsOf(text string) []Span {
	var fields []Span
	start := 0
	for i, r := range text {
		if !separates(r) {
			continue
		}
		if i > start {
			fields = append(fields, Span{start, i})
		}
		start = i + utf8.RuneLen(r)
	}
	if start < len(text) {
		fields = append(fields, Span{start, len(text)})
	}
	return fields
}

// Find returns the parts of a text that may be credentials, in order: those
// that do not read as words, and those that stand where a credential does. An
// opaque identifier is among them, since nothing tells it from a key.
func Find(text string) []Span { return Join(append(placed(text), unreadable(text)...)) }

// Join sorts spans, and makes one of those that touch.
func Join(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	var joined []Span
	for _, s := range spans {
		if last := len(joined) - 1; last >= 0 && s.Start <= joined[last].End {
			joined[last].End = max(joined[last].End, s.End)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// Replace returns text with something else for each of some joined spans.
func Replace(text string, spans []Span, with func(part string) string) string {
	var out strings.Builder
	done := 0
	for _, s := range spans {
		out.WriteString(text[done:s.Start])
		out.WriteString(with(s.In(text)))
		done = s.End
	}
	return out.String() + text[done:]
}

// placed finds the values that their place marks as credentials, however they look.
func placed(text string) []Span {
	spans := flagPasswords(text)
	for _, slot := range slots {
		for _, m := range slot.FindAllStringSubmatchIndex(text, -1) {
			spans = append(spans, Span{m[2], m[3]})
		}
	}
	for _, f := range fieldsOf(text) {
		name, rest := f.In(text), text[f.End:]
		if !Name(name) {
			continue
		}
		m := assigned.FindStringSubmatchIndex(rest)
		if m == nil && Flag(name) {
			m = flagged.FindStringSubmatchIndex(rest)
		}
		if m == nil {
			continue
		}
		m = slices.DeleteFunc(m, func(offset int) bool { return offset < 0 })
		start := m[len(m)-2]
		value := strings.TrimRight(rest[start:m[len(m)-1]], ".)}]")
		if len(value) >= minInside && !slices.Contains([]string{"true", "false", "null", "none", "bearer", "basic"}, lower(value)) {
			spans = append(spans, Span{f.End + start, f.End + start + len(value)})
		}
	}
	return spans
}

// unreadable finds the opaque fields of a text.
func unreadable(text string) []Span {
	var spans []Span
	fields := fieldsOf(text)
	for i, f := range fields {
		fields[i].End = f.Start + len(strings.TrimRight(f.In(text), "."))
	}
	for i, f := range fields {
		switch opacityOf(f.In(text)) {
		case opaque:
			spans = append(spans, widen(text, fields, i))
		case doubtful:
			afterFlag := i > 0 && text[fields[i-1].Start] == '-'
			afterName := f.Start > 0 && strings.ContainsRune("=:", rune(text[f.Start-1]))
			if len(fields) == 1 && !strings.Contains(text, "/") || afterFlag || afterName {
				spans = append(spans, f)
			}
		case readable:
		}
	}
	for _, at := range grouped.FindAllStringIndex(text, -1) {
		spans = append(spans, Span{at[0], at[1]})
	}
	// A password may hold separators, so one that stands alone is taken whole.
	if len(spans) > 0 && !strings.ContainsAny(text, " \t\n/=\"") && isASCII(text) {
		return []Span{{0, len(text)}}
	}
	return spans
}

// widen adds to a field the rest of a key in base64, which has slashes and padding.
func widen(text string, fields []Span, i int) Span {
	continues := func(left, right, next Span) bool {
		part := next.In(text)
		return text[left.End:right.Start] == "/" && strings.ContainsFunc(part, unicode.IsUpper) && !strings.Contains(part, ".")
	}
	first, last := i, i
	for first > 0 && continues(fields[first-1], fields[first], fields[first-1]) {
		first--
	}
	for last+1 < len(fields) && continues(fields[last], fields[last+1], fields[last+1]) {
		last++
	}
	s := Span{fields[first].Start, fields[last].End}
	padded := len(text) - len(strings.TrimLeft(text[s.End:], "="))
	if last+1 == len(fields) || fields[last+1].Start > padded {
		s.End = padded
	}
	return s
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}
