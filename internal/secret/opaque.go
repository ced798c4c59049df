package secret

import (
	"regexp"
	"strings"
	"unicode"
)

// An opacity is how little a piece of text reads as words.
type opacity int

const (
	readable opacity = iota
	// doubtful text is a word with a number in it, which is as likely to be a
	// file's name as a password. Its place decides.
	doubtful
	opaque
)

const (
	// minDigits is the length of the shortest card number. Dates, amounts and
	// most telephone numbers are shorter.
	minDigits = 12
	// minLetters is the shortest run of letters whose spelling says anything.
	minLetters = 16
	// minGroups is how many short groups of letters and digits make a key, as in AB12-CD34-EF56.
	minGroups = 3
)

var (
	alphanumeric = regexp.MustCompile(`[A-Za-z0-9]+`)
	escapedByte  = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
	uuid         = regexp.MustCompile(`[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}`)
	address      = regexp.MustCompile(`^[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}$`)
	// notation matches times, versions, and serial numbers behind one letter.
	notation     = regexp.MustCompile(`^(?:\d{8}T\d{4,6}Z?|v\d+[a-z]+\d*|\d*[A-Za-z]\d*)$`)
	numberedWord = regexp.MustCompile(`^(?:[A-Z]?[a-z]*\d{1,4}[a-z]*|[A-Z]+\d{1,4})$`)
	// syllable matches one word of a name in camel case.
	syllable = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	// unspeakable matches more consonants in a row, or more rare letters, than words have.
	unspeakable = regexp.MustCompile(`(?i)[^aeiouy]{7}|(?:[qxj].*){3}`)
)

// opacityOf judges one field: text without spaces or separators.
func opacityOf(field string) opacity {
	if len(field) < minRandom {
		return readable
	}
	field = escapedByte.ReplaceAllString(field, " ")
	if uuid.MatchString(field) || mixesAllClasses(field) {
		return opaque
	}
	most, groups := readable, 0
	for _, run := range alphanumeric.FindAllString(field, -1) {
		most = max(most, opacityOfRun(run))
		if strings.ContainsFunc(run, unicode.IsDigit) && strings.ContainsFunc(run, unicode.IsLetter) {
			groups++
		}
	}
	if groups >= minGroups {
		return opaque
	}
	if most == doubtful && strings.ContainsAny(field, ".@") {
		return readable
	}
	return most
}

// mixesAllClasses reports whether a field has what rules for passwords ask for.
func mixesAllClasses(field string) bool {
	return strings.ContainsAny(field, "!#$%^*@~+") && strings.ContainsFunc(field, unicode.IsDigit) &&
		strings.ContainsFunc(field, unicode.IsUpper) && strings.ContainsFunc(field, unicode.IsLower) &&
		!address.MatchString(field)
}

func opacityOfRun(run string) opacity {
	digits, letters := strings.ContainsFunc(run, unicode.IsDigit), strings.ContainsFunc(run, unicode.IsLetter)
	switch {
	case len(run) < minRandom:
		return readable
	case !letters && len(run) >= minDigits, !digits && scrambled(run):
		return opaque
	case !letters, !digits, notation.MatchString(run):
		return readable
	case numberedWord.MatchString(run) && !scrambled(run):
		return doubtful
	}
	return opaque
}

// scrambled reports whether a long run can be neither spoken nor cut into words.
func scrambled(run string) bool {
	// The words of a name in camel case are at least this long on average.
	const meanWord = 3
	if len(run) < minLetters {
		return false
	}
	parts := syllable.FindAllString(run, -1)
	if meanWord*len(parts) > len(run) {
		return true
	}
	for _, part := range parts {
		if unspeakable.MatchString(part) {
			return true
		}
	}
	return false
}
