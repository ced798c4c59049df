package secret

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf16"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/trace"
)

// A Set holds the credentials seen in some traces, so that one is still known
// when it turns up under another name, in another letter case or inside a
// sentence. The zero value is empty.
type Set struct {
	values map[string]bool
	// lengths lists the lengths of the values that start with some bytes, so
	// that a search costs the same however many values there are.
	lengths map[string][]int
	// starts spares most look-ups in lengths.
	starts startFilter
}

const (
	// minInside is the shortest secret looked for within longer text.
	minInside = 4
	// minRandom is the shortest text that is taken for a secret by its looks.
	minRandom = 8
)

// labelled finds a credential that a text introduces by name. A change to it
// needs one to mayBeLabelled.
var labelled = regexp.MustCompile(`(?i)([\w-]*(?:password|passwd|passcode|secret|token|api[_ -]?key))\\?["']?(?:\s*[=:]| is:?\s)\s*\\?["']?([^\s&"'\\,;]{4,})`)

// AddTrace notes the credentials anywhere in a trace.
func (s *Set) AddTrace(t *trace.Trace) {
	s.Merge(inContext(t.Context))
	for i, e := range t.Events {
		s.addText(e.Text)
		if c := e.Call; c != nil {
			s.Add(c.Args)
			s.Add(c.Output)
			s.addText(c.Error)
			s.addLogin(t, i)
		}
	}
}

type searched struct {
	text  string
	found Set
}

// lastContext is remembered, since the runs of an agent share one long prompt.
var lastContext atomic.Pointer[searched]

func inContext(text string) *Set {
	last := lastContext.Load()
	if last == nil || last.text != text {
		last = &searched{text: text}
		last.found.addText(text)
		lastContext.Store(last)
	}
	return &last.found
}

// Add notes the values that v keeps under the name of a credential.
func (s *Set) Add(v any) { s.addAt(place{}, v) }

// AddCredential notes a value that is known to be one, whatever its name.
func (s *Set) AddCredential(v any) { s.Add(map[string]any{"secret": v}) }

// A place is what the path to a value says about it.
type place struct {
	// named is set if the last key names a credential, and under if any does.
	named, under bool
	// table is set for a table of passwords, and entry for what is in one.
	table, entry bool
}

// addAt visits keys in any order, which makes no difference to a set.
func (s *Set) addAt(at place, v any) {
	switch v := v.(type) {
	case map[string]any:
		s.addPair(v)
		for key, part := range v {
			named := Name(key)
			s.addAt(place{named: named, under: at.under || named, table: isTable(key), entry: at.table}, part)
		}
	case []any:
		for _, item := range v {
			s.addAt(place{named: at.named, under: at.under, entry: at.table}, item)
		}
	default:
		switch text, _ := jsonval.Scalar(v); {
		case text == "":
		case at.named, at.entry, at.under && random(text):
			s.add(text)
		default:
			s.addText(text)
		}
	}
}

// addPair notes a header or a variable whose name is a value too, as in
// {"name": "PASSWORD", "value": ...}.
func (s *Set) addPair(pair map[string]any) {
	for _, key := range [...]string{"value", "Value"} {
		text, _ := jsonval.Scalar(pair[key])
		if text == "" {
			continue
		}
		for label, name := range pair {
			if name, ok := name.(string); ok && label != key && Name(name) {
				s.add(text)
			}
		}
	}
}

// Merge notes the credentials of another set.
func (s *Set) Merge(o *Set) {
	for v := range o.values {
		s.keep(v)
	}
}

func isTable(key string) bool {
	const suffix = "passwords"
	return len(key) >= len(suffix) && startsWith(key[len(key)-len(suffix):], suffix)
}

// random tells a key from the names, dates and addresses that stand beside it.
func random(text string) bool {
	return len(text) >= minRandom && strings.ContainsFunc(text, unicode.IsDigit) &&
		strings.ContainsFunc(text, unicode.IsLetter) && !strings.ContainsAny(text, " @:")
}

// hasFlag cheaply rules out the texts that are no command line.
func hasFlag(text string) bool { return strings.Contains(text, " -") && flagMarks.in(text) }

var flagMarks = newKeywords(" --", " -u", " -p", " -a", " -w")

func (s *Set) addText(text string) {
	if hasFlag(text) {
		for _, span := range placed(text) {
			s.add(span.In(text))
		}
	}
	if !mayBeLabelled(text) || !strings.ContainsAny(text, "=: \t") {
		return
	}
	for _, m := range labelled.FindAllStringSubmatch(text, -1) {
		// "The token is expired" names no secret.
		value := strings.TrimRight(m[2], ".!?)}]")
		if Name(m[1]) && len(value) >= minInside && strings.ContainsFunc(value[1:], func(r rune) bool { return !unicode.IsLower(r) }) {
			s.add(value)
		}
	}
}

// add notes a secret, and the pieces of it that may be used alone.
func (s *Set) add(text string) {
	text = lower(text)
	if s.values[text] {
		return
	}
	pieces := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;:/?&=", r) })
	for _, v := range append(slices.DeleteFunc(pieces, func(p string) bool { return !random(p) }), spellings(text)...) {
		s.keep(v)
	}
}

func (s *Set) keep(folded string) {
	if s.values == nil {
		s.values, s.lengths = map[string]bool{}, map[string][]int{}
	}
	s.values[folded] = true
	if len(folded) < minInside {
		return
	}
	if start := folded[:minInside]; !slices.Contains(s.lengths[start], len(folded)) {
		s.lengths[start] = append(s.lengths[start], len(folded))
		s.starts.add(folded)
	}
}

// spellings returns a folded text, and the same as an error would quote it from JSON or a URL.
func spellings(text string) []string {
	query := url.QueryEscape(text)
	if query == text {
		return []string{text}
	}
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`).Replace(text)
	var ascii strings.Builder
	for _, unit := range utf16.Encode([]rune(escaped)) {
		if unit <= unicode.MaxASCII {
			ascii.WriteRune(rune(unit))
		} else {
			fmt.Fprintf(&ascii, `\u%04x`, unit)
		}
	}
	return []string{text, escaped, ascii.String(), lower(query), lower(strings.ReplaceAll(query, "+", "%20"))}
}

// lower folds ASCII only, which moves no byte.
func lower(text string) string {
	for i := range len(text) {
		if text[i] != lowerByte(text[i]) {
			b := []byte(text)
			for ; i < len(b); i++ {
				b[i] = lowerByte(b[i])
			}
			return string(b)
		}
	}
	return text
}

func lowerByte(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

// Spans returns where a text has the set's credentials. Those that overlap are one.
func (s *Set) Spans(text string) []Span {
	folded := lower(text)
	if s.values[folded] {
		return []Span{{0, len(text)}}
	}
	var spans []Span
	for i := 0; i+minInside <= len(text); i++ {
		if !s.starts.mayHave(folded[i:]) {
			continue
		}
		for _, n := range s.lengths[folded[i:i+minInside]] {
			if end := i + n; end <= len(text) && s.values[folded[i:end]] {
				spans = append(spans, Span{i, end})
			}
		}
	}
	return Join(spans)
}

// Has reports whether a text has one of the set's credentials.
func (s *Set) Has(text string) bool { return len(s.values) > 0 && len(s.Spans(text)) > 0 }

// Scrub returns text with every known or recognisable credential withheld.
func (s *Set) Scrub(text string) string {
	text = Replace(text, s.Spans(text), func(string) string { return Withheld })
	if Shaped(text) {
		return shape.ReplaceAllLiteralString(text, Withheld)
	}
	return text
}

// Holds reports whether text contains a credential.
func (s *Set) Holds(text string) bool { return s.Scrub(text) != text }
