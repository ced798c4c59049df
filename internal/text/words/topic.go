package words

import (
	"slices"
	"strings"
	"unicode"
)

var stopTerms = func() map[string]bool {
	set := map[string]bool{}
	for _, term := range Terms(`a an the i me my mine we our you your it its this that these those is are was were be been am
		do does did have has had can could would will shall should may might please thanks thank hi hello hey yes ok okay
		and or but so if as at by for of on with about just also too very really there here d ll m re s t ve like want need`) {
		set[term] = true
	}
	return set
}()

// Topic returns the sorted set of terms that say what a request is about. It
// leaves out function words, and what looks like data: addresses, anything
// with a digit, and names, which are capitalised within a sentence.
func Topic(text string) []string {
	var terms []string
	starts := true
	for field := range strings.FieldsSeq(text) {
		word := strings.TrimFunc(field, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		name := !starts && word != "" && unicode.IsUpper([]rune(word)[0])
		if !name && !strings.ContainsAny(word, "@0123456789") {
			for _, term := range Terms(word) {
				if !stopTerms[term] {
					terms = append(terms, term)
				}
			}
		}
		starts = strings.ContainsAny(field[len(field)-1:], ".!?:")
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}
