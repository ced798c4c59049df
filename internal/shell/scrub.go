package shell

import (
	"os"
	"regexp"
	"strings"
	"unicode"

	"github.com/tracebench/tracebench/internal/secret"
)

// setting matches NAME=VALUE, --name=VALUE, --name VALUE and -name VALUE.
var setting = regexp.MustCompile(`([\w-]+=|\B--?\w[\w-]* +)("[^"]*"|'[^']*'|[^\s-]\S*)`)

// credential reports whether a variable or flag of this name holds one.
func credential(name string) bool {
	name = strings.ToLower(strings.Trim(name, "-= "))
	return name != "pwd" && !strings.Contains(name, "tokens") && !strings.Contains(name, "tokenizer") &&
		(secret.Name(name) || name == "key" || strings.HasSuffix(name, "_key"))
}

// placeholder reports whether a variable's value is a switch or a stand-in,
// such as 1 or none, which would match anywhere.
func placeholder(value string) bool {
	return len(value) < 4 || len(value) < 8 && !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) })
}

// Scrubber returns a function that withholds from a text the credentials of the
// environment and of a command line, and any that the text itself sets.
func Scrubber(line string) func(string) string {
	var known secret.Set
	note := func(value string, isCredential bool) {
		if isCredential {
			known.AddCredential(value)
		} else {
			known.Add(value) // It may name one within, as a connection string does.
		}
	}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		note(value, credential(name) && !placeholder(value))
	}
	for _, m := range setting.FindAllStringSubmatch(line, -1) {
		note(strings.Trim(m[2], `"';`), credential(m[1]))
	}
	return func(text string) string {
		return setting.ReplaceAllStringFunc(known.Scrub(text), func(s string) string {
			if name := setting.FindStringSubmatch(s)[1]; credential(name) {
				return name + secret.Withheld
			}
			return s
		})
	}
}
