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

// mostNamed bounds the jobs in which names are looked for, which is costly. A
// constant fits every job, so a name in it is in every sample.
const mostNamed = 64

// frequentWords returns the words that of gives for half of the jobs or more.
// That one user is called Mark says nothing about the "mark" in a constant.
func frequentWords(jobs []*intents.Job, of func(*denoise.Run) []string) map[string]bool {
	count := map[string]int{}
	frequent := map[string]bool{}
	size := min(len(jobs), mostNamed)
	for i := range size {
		for _, word := range of(jobs[i*len(jobs)/size].Run) {
			count[word]++
			if 2*count[word] >= size {
				frequent[word] = true
			}
		}
	}
	return frequent
}
