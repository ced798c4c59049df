package intents

import (
	"slices"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
)

// A Conflict is a pair of jobs whose like requests had different effects.
type Conflict struct{ Own, Other *Job }

const (
	// alike is the similarity from which two requests count as the same.
	alike = 0.8
	// maxCompared bounds the jobs of a cluster whose requests are compared.
	maxCompared = 60
	// tolerance lets similarities that differ by rounding be equal.
	tolerance = 1e-9
)

// Conflicts returns the jobs of a whose requests do not tell them from b's, or
// nothing if the requests mostly do.
func Conflicts(a, b *Cluster) []Conflict {
	opposed := Opposed(a.Docs[0].Job, b.Docs[0].Job)
	if a.signature == b.signature || a.signature == "" || b.signature == "" {
		return nil
	}
	return likeRequests(a, b, opposed)
}

// Opposed reports whether each job has an irreversible effect that the other lacks.
func Opposed(a, b *Job) bool {
	ours, theirs := a.Writes(true), b.Writes(true)
	return !within(ours, theirs) && !within(theirs, ours)
}

func likeRequests(a, b *Cluster, irreversibleOnly bool) []Conflict {
	own, other := a.comparable(b, irreversibleOnly), b.comparable(a, irreversibleOnly)
	if len(own) == 0 || len(other) == 0 || marked(own, other) || marked(other, own) {
		return nil
	}
	// The smaller side is asked, so that a few contrary runs are not outvoted.
	swapped := len(other) < len(own)
	if swapped {
		own, other = other, own
	}
	var conflicts []Conflict
	for i, r := range own {
		if 2*(len(conflicts)+len(own)-i) < len(own) {
			return nil
		}
		twin, s := closest(other, r)
		if s < alike {
			continue
		}
		if _, kin := closest(own, r); s >= kin-tolerance {
			if swapped {
				r, twin = twin, r
			}
			conflicts = append(conflicts, Conflict{r.doc.Job, twin.doc.Job})
		}
	}
	if 2*len(conflicts) < len(own) {
		return nil
	}
	return conflicts
}

func within(part, whole []string) bool {
	return !slices.ContainsFunc(part, func(tool string) bool { return !slices.Contains(whole, tool) })
}

type wording struct {
	doc    *Document
	vector vector
}

// comparable returns the requests of a cluster, except from conversations that
// had the rival effect as well: they asked for both.
func (c *Cluster) comparable(other *Cluster, irreversibleOnly bool) []wording {
	own, rival := c.Docs[0].Job.Writes(irreversibleOnly), other.Docs[0].Job.Writes(irreversibleOnly)
	return slices.DeleteFunc(slices.Clone(c.wordings), func(r wording) bool {
		return slices.ContainsFunc(r.doc.Job.Run.Steps, func(s *denoise.Step) bool {
			return slices.Contains(rival, s.Tool) && !slices.Contains(own, s.Tool)
		})
	})
}

// closest finds the most similar request. Runs of r's own task with r's own
// effects are passed over, as they are bound to be alike.
func closest(among []wording, r wording) (best wording, similarity float64) {
	for _, o := range among {
		s := o.vector.dot(r.vector)
		if s <= similarity || o.doc.Job.Run.Task == r.doc.Job.Run.Task && o.doc.Job.Signature() == r.doc.Job.Signature() {
			continue
		}
		best = o
		similarity = s
	}
	return best, similarity
}

// marked reports whether some word is in all of a's requests and none of b's.
// One task's requests share words by chance, so they show nothing.
func marked(a, b []wording) bool {
	if !slices.ContainsFunc(a, func(r wording) bool { return r.doc.Job.Run.Task != a[0].doc.Job.Run.Task }) || len(b) < minHabit {
		return false
	}
	return slices.ContainsFunc(a[0].doc.Request, func(term string) bool {
		has := func(r wording) bool { return slices.Contains(r.doc.Request, term) }
		return !slices.ContainsFunc(b, has) && !slices.ContainsFunc(a, func(r wording) bool { return !has(r) })
	})
}
