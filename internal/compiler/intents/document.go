package intents

import (
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/text/words"
)

// A Document is what clustering knows of a job. It holds none of the job's values.
type Document struct {
	Job *Job
	// Request is a sorted set of terms, and Calls of tools and written arguments.
	Request, Calls []string
	// Embedding, if set, is used in place of the terms.
	Embedding []float64
}

// Describe returns the documents of one run's jobs.
func Describe(jobs []*Job) []*Document { return PrivateTerms(jobs[0].Run).Describe(jobs) }

// Private are the words of a run's request that are its data rather than its intent.
type Private map[string]bool

// Describe returns the documents of the run's jobs.
func (p Private) Describe(jobs []*Job) []*Document {
	docs := make([]*Document, len(jobs))
	for i, j := range jobs {
		docs[i] = describe(j, p)
	}
	return docs
}

// Opening returns the terms of the run's first message that a workflow may store.
func (p Private) Opening(r *denoise.Run) []string {
	isPersonal := func(term string) bool { return slices.Contains(r.PersonalTerms(), term) }
	return slices.DeleteFunc(publicTerms(r.Opening, p), isPersonal)
}

func describe(j *Job, private map[string]bool) *Document {
	d := &Document{Job: j}
	d.Request = publicTerms(j.Request, private)
	needed := feeders(j.Run, j.Ends(), false)
	for _, s := range j.Steps {
		if needed[s.Index] || s.Label == denoise.Unknown {
			d.Calls = append(d.Calls, s.Tool)
		}
	}
	for _, g := range j.Goals {
		for name, v := range g[0].Args {
			if def, ok := g[0].Schema(name)["default"]; !ok || !jsonval.Equal(def, v) {
				d.Calls = append(d.Calls, g[0].Tool+"("+name+")")
			}
		}
	}
	slices.Sort(d.Calls)
	d.Calls = slices.Compact(d.Calls)
	return d
}

func publicTerms(text string, private map[string]bool) []string {
	return slices.DeleteFunc(words.Topic(text), func(term string) bool { return private[term] })
}

// PrivateTerms finds them in the values that calls took, and in names that outputs hold.
func PrivateTerms(r *denoise.Run) Private {
	private := Private{}
	said := words.Fold(r.Said)
	isSaid := func(text string) bool { return strings.Contains(said, words.Fold(text)) }
	hide := func(text string) {
		for _, term := range words.Terms(text) {
			private[term] = true
		}
	}
	for _, s := range r.Calls {
		jsonval.Leaves(s.Args, func(path jsonval.Path, v any) {
			text, ok := v.(string)
			if !ok || !isSaid(text) || jsonval.SchemaAt(specOf(s), path)["enum"] != nil {
				return
			}
			if s.Label != denoise.Exploratory || secret.Path(path) {
				hide(text)
			}
		})
		jsonval.Parts(s.Output, func(name string, v any) bool {
			text, ok := v.(string)
			if ok && isSaid(text) && (strings.ContainsFunc(text, unicode.IsUpper) || secret.Name(name)) {
				hide(text)
			}
			return true
		})
	}
	return private
}

func specOf(s *denoise.Step) map[string]any {
	if s.Spec == nil {
		return nil
	}
	return s.Spec.InputSchema
}

// Text returns the document for an embedding model, as the paper writes it:
// the request twice, then the calls in order. Secrets are withheld.
func (d *Document) Text() string {
	var secrets secret.Set
	secrets.AddTrace(d.Job.Run.Trace)
	request := secrets.Scrub(d.Job.Request)
	parts := []string{request, request}
	for _, s := range d.Job.Steps {
		if slices.Contains(d.Calls, s.Tool) {
			parts = append(parts, s.Tool)
		}
	}
	return strings.Join(parts, "\n")
}

// A vector is sparse, and sorted by dimension.
type vector []component

type component struct {
	dim    int
	weight float64
}

// A space turns documents into unit vectors.
type space struct {
	dims map[string]int
	// rarity is the inverse frequency of each dimension among tasks.
	rarity []float64
}

// requestShare is the weight of the request against the calls.
const requestShare = 0.5

// callMark keeps a tool apart from a word that is spelt the same.
const callMark = "\x00"

func newSpace(docs []*Document) *space {
	tasks, seen, count := map[string]bool{}, map[[2]string]bool{}, map[string]int{}
	for _, d := range docs {
		task := d.Job.Run.Task
		tasks[task] = true
		for mark, terms := range map[string][]string{"": d.Request, callMark: d.Calls} {
			for _, term := range terms {
				if key := [2]string{task, mark + term}; !seen[key] {
					seen[key] = true
					count[key[1]]++
				}
			}
		}
	}
	s := &space{dims: map[string]int{}}
	for _, term := range slices.Sorted(maps.Keys(count)) {
		// A word of one task says nothing about what recurs.
		if count[term] > 1 || len(tasks) == 1 || strings.HasPrefix(term, callMark) {
			s.dims[term] = len(s.rarity)
			s.rarity = append(s.rarity, math.Log(1+float64(len(tasks))/float64(count[term])))
		}
	}
	return s
}

func (s *space) terms(mark string, terms []string, length float64) vector {
	var v vector
	for _, term := range terms {
		if dim, ok := s.dims[mark+term]; ok {
			v = append(v, component{dim, s.rarity[dim]})
		}
	}
	return v.scaled(length)
}

func (s *space) vector(d *Document) vector {
	if d.Embedding != nil {
		v := make(vector, len(d.Embedding))
		for dim, weight := range d.Embedding {
			v[dim] = component{dim, weight}
		}
		return v.scaled(1)
	}
	// The calls' dimensions sort first.
	return append(s.terms(callMark, d.Calls, math.Sqrt(1-requestShare)), s.terms("", d.Request, math.Sqrt(requestShare))...).scaled(1)
}

// scaled gives v a length, in place.
func (v vector) scaled(length float64) vector {
	if norm := math.Sqrt(v.dot(v)); norm > 0 {
		for i := range v {
			v[i].weight *= length / norm
		}
	}
	return v
}

func (v vector) dot(o vector) float64 {
	sum := 0.0
	for i, j := 0, 0; i < len(v) && j < len(o); {
		switch {
		case v[i].dim < o[j].dim:
			i++
		case v[i].dim > o[j].dim:
			j++
		default:
			sum += v[i].weight * o[j].weight
			i, j = i+1, j+1
		}
	}
	return sum
}

// mix returns a·v + b·o.
func (v vector) mix(a float64, o vector, b float64) vector {
	sum := make(vector, 0, max(len(v), len(o)))
	for len(v) > 0 || len(o) > 0 {
		switch {
		case len(o) == 0 || len(v) > 0 && v[0].dim < o[0].dim:
			sum, v = append(sum, component{v[0].dim, a * v[0].weight}), v[1:]
		case len(v) == 0 || o[0].dim < v[0].dim:
			sum, o = append(sum, component{o[0].dim, b * o[0].weight}), o[1:]
		default:
			sum, v, o = append(sum, component{v[0].dim, a*v[0].weight + b*o[0].weight}), v[1:], o[1:]
		}
	}
	return sum
}
