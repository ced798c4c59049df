package compiler

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/text/words"
)

// A nameCache keeps the names found in each run, which every fold would look for again.
type nameCache struct{ found sync.Map }

// runNames are folded, and each is listed once.
type runNames struct{ people, spelt, doubtful []string }

// reader returns the names in a run that are not among the sorted terms.
func (c *nameCache) reader(terms []string) func(*denoise.Run) runNames {
	type key struct {
		run   *denoise.Run
		terms string
	}
	joined := strings.Join(terms, " ")
	common := func(word string) bool { return slices.Contains(terms, words.Stem(strings.ToLower(word))) }
	return func(r *denoise.Run) runNames {
		if names, ok := c.found.Load(key{r, joined}); ok {
			return names.(runNames)
		}
		names := runNames{
			people:   foldedSet(append(secret.People(r.Trace, common), r.Personal()...)),
			spelt:    foldedSet(r.Names()),
			doubtful: foldedSet(secret.Doubtful(r.Trace, common)),
		}
		c.found.Store(key{r, joined}, names)
		return names
	}
}

func foldedSet(list []string) []string {
	for i, word := range list {
		list[i] = words.Fold(word)
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// vocabulary returns, sorted, the terms in the names of the jobs' tools and arguments.
func vocabulary(jobs []*intents.Job) []string {
	names := map[string]bool{}
	for _, j := range jobs {
		for _, s := range j.Steps {
			names[s.Tool] = true
			for name := range s.Args {
				names[name] = true
			}
		}
	}
	all := strings.Join(slices.Collect(maps.Keys(names)), " ")
	return slices.Sorted(slices.Values(words.Terms(all)))
}

// Names are costly to find, so a sample of the jobs rules most words out. A word
// that half of all jobs have is in under a quarter of such a sample once in ten million times.
const (
	namesSample      = 100
	sampledOneInFour = 4
)

// frequentWords are those that half of some jobs or more have. A constant fits
// every job, so that one user is called Mark says nothing about the "mark" in it.
type frequentWords struct {
	// candidates may be frequent, and no other word is.
	candidates map[string]bool
	all        func() map[string]bool
}

func newFrequentWords(jobs []*intents.Job, of func(*denoise.Run) []string) frequentWords {
	const oneInTwo = 2
	sample := make([]*intents.Job, min(len(jobs), namesSample))
	for i := range sample {
		sample[i] = jobs[i*len(jobs)/len(sample)]
	}
	return frequentWords{
		candidates: wordsOf(sample, sampledOneInFour, of),
		all:        sync.OnceValue(func() map[string]bool { return wordsOf(jobs, oneInTwo, of) }),
	}
}

func (f frequentWords) has(word string) bool { return f.candidates[word] && f.all()[word] }

// wordsOf returns those that at least one in so many jobs has.
func wordsOf(jobs []*intents.Job, oneIn int, of func(*denoise.Run) []string) map[string]bool {
	count := map[string]int{}
	found := map[string]bool{}
	for _, j := range jobs {
		for _, word := range of(j.Run) {
			count[word]++
			if oneIn*count[word] >= len(jobs) {
				found[word] = true
			}
		}
	}
	return found
}
