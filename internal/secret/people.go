package secret

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/text/words"
	"github.com/tracebench/tracebench/trace"
)

// givenNameList has common given names that are no everyday words.
//
//go:embed given_names.txt
var givenNameList string

var givenNames = func() map[string]bool {
	set := map[string]bool{}
	for name := range strings.FieldsSeq(givenNameList) {
		set[name] = true
	}
	return set
}()

// oneOrTwoWords matches a given name, and what may be a surname.
const oneOrTwoWords = `(\pL+)(?: (\pL+))?`

// An introduction matches, in its groups, the words that their place shows to be
// a name. It is tried only on a message with one of its cues.
type introduction struct {
	cues    []string
	pattern *regexp.Regexp
}

var (
	introductions = []introduction{{
		strings.Fields(`name surname behalf mr mrs dr herr frau señor señora madame monsieur heiße heisse
			appelle llamo chiamo nome`),
		regexp.MustCompile(`(?i)\b(?:(?:my|his|her|their|full|first|last|customer|client|user)(?:['’]?s)? name` +
			`(?: is|['’]s|:)|surname is|on behalf of|(?:mr|mrs|dr|herr|frau|señora?|madame|monsieur)\.?|` +
			`mein name ist|ich hei(?:ß|ss)e|je m['’]appelle|me llamo|mi chiamo|meu nome é) ` + oneOrTwoWords),
	}, {
		strings.Fields(`thanks thank thx regards cheers sincerely best danke grüße merci gracias`),
		regexp.MustCompile(`(?i)\b(?:thanks|thank you|thx|regards|cheers|sincerely|best|danke|grüße|merci|gracias)` +
			`(?:,|\s*\n| -)\s*` + oneOrTwoWords + `[.!]?\s*$`),
	}, {
		[]string{"here"},
		regexp.MustCompile(`(?i)^(?:(?:hi|hello|hey)\W+)?` + oneOrTwoWords + ` here[,.!:]`),
	}}
	// personKey matches the fields that hold the name of a person.
	personKey = regexp.MustCompile(`(?i)^(?:(?:first|last|full|given|family|sur|customer|client|recipient|contact|` +
		`guest|patient|passenger|holder)[_ -]?name|customer|recipient)$`)
	// beforePerson has the words that a full name often follows. After beforeVerb, "to" is none of them.
	beforePerson = strings.Fields("to for from with by am m is s customer client user für von an pour para")
	beforeVerb   = strings.Fields("want wants like need needs have has going how able trying wish you me us")
)

// Introduced returns the words of a message, in any letter case, that are known
// given names or stand where a name does. No word is among them that common accepts.
func Introduced(message string, common func(word string) bool) []string {
	var names []string
	var said []string
	for _, word := range words.Split(message) {
		folded := words.Fold(word)
		said = append(said, folded)
		if givenNames[folded] && !common(word) {
			names = append(names, word)
		}
	}
	for _, introduction := range introductions {
		if !slices.ContainsFunc(introduction.cues, func(cue string) bool { return slices.Contains(said, cue) }) {
			continue
		}
		for _, m := range introduction.pattern.FindAllStringSubmatch(message, -1) {
			for _, word := range m[1:] {
				if !mayBeName(word, common) {
					break
				}
				names = append(names, word)
			}
		}
	}
	return names
}

func mayBeName(word string, common func(word string) bool) bool {
	return word != "to" && word != "in" && len(words.Topic(word)) > 0 && !common(word)
}

// People returns the words that name people in a run: in the user's messages,
// and in the fields of calls that are kept for names.
func People(t *trace.Trace, common func(word string) bool) []string {
	var names []string
	collect := func(path jsonval.Path, leaf any) {
		text, _ := leaf.(string)
		if text == "" || !isPersonsName(path) {
			return
		}
		for _, word := range words.Split(text) {
			if mayBeName(word, common) {
				names = append(names, word)
			}
		}
	}
	for _, e := range t.Events {
		if e.Call != nil {
			jsonval.Leaves(e.Call.Args, collect)
			jsonval.Leaves(e.Call.Output, collect)
		} else if e.Role == trace.User {
			names = append(names, Introduced(e.Text, common)...)
		}
	}
	return names
}

// isPersonsName accepts last_name, and customer.name.
func isPersonsName(path jsonval.Path) bool {
	if len(path) == 0 {
		return false
	}
	key := path[len(path)-1].Key
	if key == "name" && len(path) > 1 {
		key = path[len(path)-2].Key + key
	}
	// The test of its end spares most keys the pattern.
	mayMatch := strings.HasSuffix(key, "ame") || strings.HasSuffix(key, "er") || strings.HasSuffix(key, "ent")
	return mayMatch && personKey.MatchString(key)
}

// Doubtful returns, folded, what the user of a run may have meant as a name: two words
// as in "for ilse brandt", with a space between them, or one in such a place that the
// agent spells with a capital. Many are no names, so they count only where a call repeats them.
func Doubtful(t *trace.Trace, common func(word string) bool) []string {
	capitalised := map[string]bool{}
	for _, e := range t.Events {
		if e.Call == nil && e.Role == trace.Assistant {
			for _, word := range Names(e.Text, common) {
				capitalised[words.Fold(word)] = true
			}
		}
	}
	var names []string
	for _, e := range t.Events {
		if e.Call == nil && e.Role == trace.User {
			names = append(names, placedNames(e.Text, capitalised, common)...)
		}
	}
	return names
}

func placedNames(message string, capitalised map[string]bool, common func(word string) bool) []string {
	var names, earlier []string
	follows := func(back int, list []string) bool {
		return len(earlier) >= back && slices.Contains(list, words.Fold(earlier[len(earlier)-back]))
	}
	placed := func(back int) bool {
		infinitive := follows(back, []string{"to"}) && follows(back+1, beforeVerb)
		return follows(back, beforePerson) && !infinitive
	}
	end := 0
	for at, word := range words.Split(message) {
		if capitalised[words.Fold(word)] && placed(1) {
			names = append(names, words.Fold(word))
		}
		if len(earlier) > 0 && message[end:at] == " " {
			first := earlier[len(earlier)-1]
			spelt := givenNames[words.Fold(first)] || len(earlier) > 1 && isTitle(first) && isTitle(word)
			if (spelt || placed(2)) && mayBeName(first, common) && mayBeName(word, common) {
				names = append(names, words.Fold(first+" "+word))
			}
		}
		earlier = append(earlier, word)
		end = at + len(word)
	}
	return names
}
