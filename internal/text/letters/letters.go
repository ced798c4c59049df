// Package letters tells where a word ends, in any script.
package letters

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	apostrophes = "'’"
	// joiners are part of a word if they stand between its letters, as in kim@a.com.
	joiners = "-_.@/" + apostrophes
	// longVowel is written with kana, though Unicode gives it to no script.
	longVowel = 'ー'
)

var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

// Unspaced reports whether r is of a script that puts no spaces between words.
func Unspaced(r rune) bool {
	return r >= utf8.RuneSelf && (r == longVowel || unicode.In(r, unspaced...))
}

// Joins reports whether r is a letter or digit that makes one word with its neighbours.
func Joins(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r)) && !Unspaced(r)
}

// First returns the first character of text, or utf8.RuneError.
func First(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

// Last returns the last character of text, or utf8.RuneError.
func Last(text string) rune {
	r, _ := utf8.DecodeLastRuneInString(text)
	return r
}

// Digits returns the ASCII digits that text starts with.
func Digits(text string) string {
	rest := strings.TrimLeft(text, "0123456789")
	return text[:len(text)-len(rest)]
}

// Word returns the length of the word that text starts with, or 0.
func Word(text string) int {
	first, end := utf8.DecodeRuneInString(text)
	if Unspaced(first) {
		return len(text) - len(strings.TrimLeftFunc(text[end:], unicode.IsMark))
	}
	if !Joins(first) {
		return 0
	}
	for {
		n := continuation(text[end:])
		if n == 0 {
			return end
		}
		end += n
	}
}

// Ends reports whether a word that stands before rest ends there.
func Ends(rest string) bool { return continuation(rest) == 0 }

// continuation returns the length of the next piece of a word that has begun, or 0.
func continuation(rest string) int {
	r, n := utf8.DecodeRuneInString(rest)
	if Joins(r) || unicode.IsMark(r) {
		return n
	}
	if r == '_' {
		n = len(rest) - len(strings.TrimLeft(rest, "_"))
	}
	if !strings.ContainsRune(joiners, r) || !Joins(First(rest[n:])) {
		return 0
	}
	isS := rest[n] == 's' || rest[n] == 'S'
	possessive := strings.ContainsRune(apostrophes, r) && isS && !Joins(First(rest[n+1:]))
	if possessive {
		return 0
	}
	return n
}
