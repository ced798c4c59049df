package route

import (
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/tracebench/tracebench/internal/text/words"
)

var quoted = regexp.MustCompile(`"[^"]*"|“[^”]*”`)

// Terms returns the stems that a request is routed by. Quoted text is a value.
func Terms(request string) []string { return words.Topic(quoted.ReplaceAllString(request, " ")) }

// A Profile is a workflow's terms, ready to be compared with requests.
type Profile struct {
	// weights has each term under all its readings.
	weights map[string]float64
	length  float64
	// hallmarks are the terms that a request must have, sorted.
	hallmarks []string
}

// NewProfile returns the profile of a workflow's Terms.
func NewProfile(weights map[string]float64) Profile {
	p := Profile{weights: map[string]float64{}}
	sum := 0.0
	for _, term := range slices.Sorted(maps.Keys(weights)) {
		weight := weights[term]
		sum += weight * weight
		if weight >= hallmark {
			p.hallmarks = append(p.hallmarks, term)
		}
		for _, reading := range readings(term) {
			p.weights[reading] = max(p.weights[reading], weight)
		}
	}
	// A term that is there keeps its own weight.
	maps.Copy(p.weights, weights)
	p.length = math.Sqrt(sum)
	return p
}

// readings returns the stems that a stored term stands for. A version-1 file
// may hold a word with only its ending cut off: plac, shipp, reservation.
func readings(term string) []string {
	const shortestCut = 4 // No shorter term lost an e or -ing, so not is never note.
	stems := []string{term, words.Stem(term), words.Stem(term + "s")}
	if len(term) >= shortestCut {
		stems = append(stems, words.Stem(term+"e"), words.Stem(term+"ing"))
	}
	return stems
}

// Similarity returns the cosine of the profile and a request's terms. Words
// that the profile lacks lower it, since they may ask for something else.
func (p Profile) Similarity(terms []string) float64 {
	dot := 0.0
	for _, term := range terms {
		dot += p.weights[term]
	}
	if dot == 0 {
		return 0
	}
	return dot / (p.length * math.Sqrt(float64(len(terms))))
}

// shared returns the terms that the profile has, without particles such as "to".
func (p Profile) shared(terms []string) []string {
	const longestParticle = 2
	return slices.DeleteFunc(slices.Clone(terms), func(term string) bool {
		return p.weights[term] == 0 || len(term) <= longestParticle
	})
}

// hallmark is the weight of a term that the job's requests all but always had.
const hallmark = 0.95

// missing returns a hallmark that is not among terms, or "".
func (p Profile) missing(terms []string) string {
	said := func(reading string) bool { return slices.Contains(terms, reading) }
	for _, term := range p.hallmarks {
		if !slices.ContainsFunc(readings(term), said) {
			return term
		}
	}
	return ""
}
