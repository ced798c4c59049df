package secret

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tracebench/tracebench/internal/text/words"
)

// maxAside is the most words in a greeting or a signature, as in "This is Kim".
const maxAside = 3

// Telephone is the pattern of a number with its country's code, or in the North American form.
const Telephone = `\+\d(?:[ ().-]{0,2}\d){7,14}|(?:\(\d{3}\) ?|\b\d{3}[.-])\d{3}[.-]\d{4}\b`

var (
	telephone   = regexp.MustCompile(Telephone)
	sentenceEnd = regexp.MustCompile(`[.!?](?:\s+|$)|\s*\n\s*`)
	// filledIn matches a label with one word for its value, as on a form.
	filledIn = regexp.MustCompile(`(?m)\pL *(?:=|: )[ "']*([^\s,;"']+)["']? *(?:[,;]|\. |$)`)
	// announced matches a word, a short verb and a word, as in "password is tulip".
	announced = regexp.MustCompile(`([\pL_-]+) (?:is|ist|est|es|é|è|lautet) ["']?([^\s,;"']+)`)
)

// Personal returns the words of a message that are about its writer, and not
// about the job. Sure are credentials, addresses, the names in greetings
// and signatures, and names in lower case. Likely are the other words of those, other names, and values
// given under a label. A word that the tools use too, says common, is neither.
func Personal(message string, common func(word string) bool) (sure, likely []string) {
	for _, s := range Find(message) {
		sure = append(sure, s.In(message))
	}
	for _, m := range announced.FindAllStringSubmatch(message, -1) {
		if Name(m[1]) {
			likely = append(likely, m[2])
		}
	}
	if strings.ContainsAny(message, "=:") {
		for _, m := range filledIn.FindAllStringSubmatch(message, -1) {
			likely = append(likely, m[1])
		}
	}
	for _, f := range strings.FieldsFunc(message, separates) {
		if f = strings.TrimRight(f, ".!"); strings.Contains(f, "@") && address.MatchString(f) {
			sure = append(sure, f)
		}
	}
	sure = append(sure, telephone.FindAllString(message, -1)...)
	// A name with a capital is found below, by its spelling.
	sure = append(sure, slices.DeleteFunc(Introduced(message, common), isTitle)...)
	sentences := sentenceEnd.Split(strings.TrimSpace(message), -1)
	sentences = slices.DeleteFunc(sentences, func(s string) bool { return s == "" })
	for i, sentence := range sentences {
		var list []string
		for _, word := range words.Split(sentence) {
			list = append(list, word)
		}
		aside := len(sentences) > 1 && len(list) <= maxAside &&
			!strings.ContainsFunc(sentence, unicode.IsDigit) && !slices.ContainsFunc(list, common)
		// After "Thanks," a new line starts no sentence.
		runsOn := i > 0 && strings.HasSuffix(sentences[i-1], ",")
		for k, word := range list {
			name := (k > 0 || runsOn) && isTitle(word)
			if aside && name {
				sure = append(sure, word)
			} else if aside || name {
				likely = append(likely, word)
			}
		}
	}
	return sure, slices.DeleteFunc(likely, common)
}

// Names returns the words that are spelt as names in mid-sentence, and are not common.
func Names(message string, common func(word string) bool) []string {
	var names []string
	end := -1
	for at, word := range words.Split(message) {
		if isTitle(word) && end >= 0 && !sentenceEnd.MatchString(message[end:at+1]) && !common(word) {
			names = append(names, word)
		}
		end = at + len(word)
	}
	return names
}

// Impersonal withholds from a message its credentials, and what is surely about
// its writer unless the job needs that.
func Impersonal(message string, needed func(text string) bool) string {
	spans := placed(message)
	for _, m := range announced.FindAllStringSubmatchIndex(message, -1) {
		value := strings.TrimRight(message[m[4]:m[5]], ".!?")
		if Name(message[m[2]:m[3]]) && !needed(value) {
			spans = append(spans, Span{m[4], m[4] + len(value)})
		}
	}
	sure, _ := Personal(message, needed)
	for _, text := range slices.DeleteFunc(sure, needed) {
		whole := regexp.MustCompile(`(?:^|[^\pL\pN])(` + regexp.QuoteMeta(strings.ToValidUTF8(text, "")) + `)`)
		for _, m := range whole.FindAllStringSubmatchIndex(message, -1) {
			if next, _ := utf8.DecodeRuneInString(message[m[3]:]); !unicode.IsLetter(next) {
				spans = append(spans, Span{m[2], m[3]})
			}
		}
	}
	return Replace(message, Join(spans), func(string) string { return Withheld })
}

// isTitle reports whether a word is spelt as a name is, which EUR and I are not.
func isTitle(word string) bool {
	return strings.IndexFunc(word, unicode.IsUpper) == 0 && strings.ContainsFunc(word, unicode.IsLower)
}
