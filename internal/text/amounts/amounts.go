// Package amounts reads numbers that are written with separators.
package amounts

import (
	"math/big"
	"regexp"
	"strings"
)

// A Form is one way to write numbers.
type Form struct {
	pattern            *regexp.Regexp
	decimal, thousands string
}

// The forms of 1,200.50 and of 1.200,50.
var (
	Point = newForm(".", ",")
	Comma = newForm(",", ".")
)

func newForm(decimal, thousands string) Form {
	whole := `(?:\d+|[1-9]\d{0,2}(?:[` + thousands + `]\d{3})+)`
	return Form{regexp.MustCompile(`^-?` + whole + `(?:[` + decimal + `]\d+)?$`), decimal, thousands}
}

// Matches reports whether all of text is a number in this form.
func (f Form) Matches(text string) bool { return f.pattern.MatchString(text) }

// Read returns the value of text, if all of it is a number in this form.
func (f Form) Read(text string) (*big.Rat, bool) {
	if !f.Matches(text) {
		return nil, false
	}
	text = strings.ReplaceAll(text, f.thousands, "")
	return new(big.Rat).SetString(strings.Replace(text, f.decimal, ".", 1))
}

var run = regexp.MustCompile(`^\d+(?:[.,]\d+)*`)

// Leading returns the unsigned number, in either form, that text starts with.
// It returns "" for a part of something longer, such as 1.2.3.
func Leading(text string) string {
	found := run.FindString(text)
	if Point.Matches(found) || Comma.Matches(found) {
		return found
	}
	return ""
}
