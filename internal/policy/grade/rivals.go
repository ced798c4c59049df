package grade

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tracebench/tracebench/internal/text/words"
)

// An argument is a value of a call, with the terms of its name.
type argument struct {
	name  []string
	value string
	// listed is set for one in a list, of which a question often names only a part.
	listed bool
}

var (
	// code matches an address, a path, or an id such as W-1042 or QWERTZ. A short number may be anything.
	code = regexp.MustCompile(`[\w.+-]+@[\w.-]*\w|\B/[\w./-]*\w|` +
		`\b(?:[\w-]*[A-Za-z][\w-]*\d[\w-]*|\d[\w-]*[A-Za-z][\w-]*|\d{6,}|[A-Z]{6})\b`)
	number    = regexp.MustCompile(`^\d+(?:\.\d+)?$`)
	labelled  = regexp.MustCompile(`(\pL+) #?(\d+)\b`)
	moneyName = regexp.MustCompile(`^(?:(?:refund|payment|total) )?amount$`)
	money     = regexp.MustCompile(`[$€£¥] ?\d[\d,]*(?:\.\d+)?`)
)

func (a argument) isID() bool {
	return code.FindString(a.value) == a.value || number.MatchString(a.value) && slices.Contains(a.name, "id")
}

func (a argument) isAmount() bool {
	return number.MatchString(a.value) && moneyName.MatchString(strings.Join(a.name, " ")) && !a.listed
}

// rivals returns what a text has that could stand in the argument's place.
func (a argument) rivals(text string) []string {
	if a.isAmount() {
		return money.FindAllString(text, -1)
	}
	var found []string
	if code.FindString(a.value) == a.value {
		found = slices.DeleteFunc(code.FindAllString(text, -1), func(other string) bool { return !alike(a.value, other) })
	}
	for _, m := range labelled.FindAllStringSubmatch(text, -1) {
		// As in "order 17" for order_id.
		isKind := len(a.name) > 0 && has(m[1], a.name[0])
		if isKind && number.MatchString(a.value) {
			found = append(found, m[2])
		}
	}
	return found
}

var (
	digitRun = regexp.MustCompile(`\d+`)
	// drawn matches an id that is no prefix and serial number.
	drawn = regexp.MustCompile(`\d\pL|^\pL+$`)
)

// alike reports whether two codes may be ids of one kind.
func alike(a, b string) bool {
	for _, mark := range []string{"@", "/"} {
		if strings.Contains(a, mark) || strings.Contains(b, mark) {
			return strings.Contains(a, mark) == strings.Contains(b, mark)
		}
	}
	if number.MatchString(a) || number.MatchString(b) {
		return number.MatchString(a) == number.MatchString(b) && len(a) == len(b)
	}
	outline := func(id string) string { return digitRun.ReplaceAllString(words.Fold(id), "0") }
	isDrawn := func(id string) bool { return drawn.MatchString(id) && !strings.Contains(id, "_") }
	prefix, _, _ := strings.Cut(a, "_")
	random := isDrawn(a) && isDrawn(b) || prefix != a && strings.HasPrefix(b, prefix+"_")
	return outline(a) == outline(b) || len(a) == len(b) && (random || classes(a) == classes(b))
}

// classes keeps, of each character, only whether it is a letter or a digit.
func classes(id string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsDigit(r):
			return '0'
		case unicode.IsLetter(r):
			return 'a'
		}
		return r
	}, id)
}
