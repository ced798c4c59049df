package denoise

import (
	"slices"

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
	r.personalOnce.Do(r.findPersonal)
	return r.names
}

// PersonalTerms returns the stems in the opening that may be about the user.
func (r *Run) PersonalTerms() []string {
	r.personalOnce.Do(r.findPersonal)
	return r.personalTerms
}

// findPersonal looks for signatures in the opening alone: later messages answer
// the agent, so a few words by themselves are no signature there.
func (r *Run) findPersonal() {
	var vocabulary []string
	for _, s := range r.Calls {
		vocabulary = append(vocabulary, words.Terms(s.Tool)...)
		for name := range s.Args {
			vocabulary = append(vocabulary, words.Terms(name)...)
		}
	}
	common := func(word string) bool {
		return slices.ContainsFunc(words.Terms(word), func(term string) bool { return slices.Contains(vocabulary, term) })
	}
	sure, likely := secret.Personal(r.Opening, common)
	r.personal = sure
	for _, e := range r.Trace.Events {
		if e.Call == nil && e.Role == trace.User {
			r.names = append(r.names, secret.Names(e.Text, common)...)
		}
	}
	for _, word := range slices.Concat(sure, likely) {
		r.personalTerms = append(r.personalTerms, words.Terms(word)...)
	}
	// The pieces of an address or a key may be the job's own words too.
	r.personalTerms = slices.DeleteFunc(r.personalTerms, common)
}
