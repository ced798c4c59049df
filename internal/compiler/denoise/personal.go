package denoise

import (
	"maps"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/text/words"
	"github.com/tracebench/tracebench/trace"
)

// Personal returns what the user surely said about themselves.
func (r *Run) Personal() []string {
	r.personalOnce.Do(r.findPersonal)
	return r.personal
}

// Names returns the words that the user spelt as names.
func (r *Run) Names() []string {
	common := r.toolsUse()
	var names []string
	for _, e := range r.Trace.Events {
		if e.Call == nil && e.Role == trace.User {
			names = append(names, secret.Names(e.Text, common)...)
		}
	}
	return names
}

// PersonalTerms returns the stems in the opening that may be about the user.
func (r *Run) PersonalTerms() []string {
	r.personalOnce.Do(r.findPersonal)
	return r.personalTerms
}

// findPersonal looks for signatures in the opening alone: later messages answer
// the agent, so a few words by themselves are no signature there.
func (r *Run) findPersonal() {
	common := r.toolsUse()
	sure, likely := secret.Personal(r.Opening, common)
	r.personal = sure
	for _, word := range slices.Concat(sure, likely) {
		r.personalTerms = append(r.personalTerms, words.Terms(word)...)
	}
	// The pieces of an address or a key may be the job's own words too.
	r.personalTerms = slices.DeleteFunc(r.personalTerms, common)
}

// toolsUse returns a test for the words in the names of the run's tools and arguments.
func (r *Run) toolsUse() func(word string) bool {
	var names []string
	for _, s := range r.Calls {
		names = slices.AppendSeq(append(names, s.Tool), maps.Keys(s.Args))
	}
	slices.Sort(names)
	vocabulary := words.Terms(strings.Join(slices.Compact(names), " "))
	return func(word string) bool {
		return slices.ContainsFunc(words.Terms(word), func(term string) bool { return slices.Contains(vocabulary, term) })
	}
}
