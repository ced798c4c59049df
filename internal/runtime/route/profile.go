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
	weights map[string]float64
	length  float64
}

// NewProfile returns the profile of a workflow's Terms.
func NewProfile(weights map[string]float64) Profile {
	sum := 0.0
	for _, term := range slices.Sorted(maps.Keys(weights)) {
		sum += weights[term] * weights[term]
	}
	return Profile{weights, math.Sqrt(sum)}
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
	return slices.DeleteFunc(slices.Clone(terms), func(term string) bool { return p.weights[term] == 0 || len(term) <= 2 })
}

// hallmark is the weight of a term that the job's requests all but always had.
const hallmark = 0.95

// missing returns a hallmark that is not among terms, or "".
func (p Profile) missing(terms []string) string {
	for _, term := range slices.Sorted(maps.Keys(p.weights)) {
		if p.weights[term] >= hallmark && !slices.Contains(terms, term) {
			return term
		}
	}
	return ""
}
