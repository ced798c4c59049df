// Package route picks the workflow that a request asks for, or says that the
// general agent is needed. It sees only the workflows and the request.
package route

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/internal/workflow"
)

// The default thresholds. The similarity is the one that intents are clustered at.
const (
	DefaultSimilarity = 0.45
	DefaultMargin     = 0.1
)

// minShared keeps one word from deciding.
const minShared = 2

// Options hold the thresholds. A zero field takes its default.
type Options struct {
	// Similarity is the least cosine of a request and a workflow's terms.
	Similarity float64
	// Margin is the least lead over the runner-up and the workflow's lookalike.
	Margin float64
}

// A Decision is where a request goes, and why.
type Decision struct {
	// Workflow is nil when the general agent is needed. Unless a pattern chose
	// it, it asks for approval before every write.
	Workflow *workflow.Workflow
	// Pattern is the one that chose Workflow, and Inputs has the text of its
	// slots. They are empty and nil unless a pattern did.
	Pattern string
	Inputs  map[string]any
	// Similarity is that of Best, and Margin its lead over the higher of
	// RunnerUp's and its own lookalike. Margin can be negative.
	Similarity, Margin float64
	// Best and RunnerUp name the nearest workflows that share a word with the request.
	Best, RunnerUp string
	Reason         string
}

// A Router chooses among workflows. It is safe for concurrent use.
type Router struct {
	patterns   index
	candidates []candidate
	opts       Options
}

type candidate struct {
	workflow *workflow.Workflow
	profile  Profile
}

// New returns a router with the default thresholds.
func New(workflows []*workflow.Workflow) *Router { return Options{}.New(workflows) }

// New returns a router with these thresholds.
func (o Options) New(workflows []*workflow.Workflow) *Router {
	r := &Router{opts: Options{cmp.Or(o.Similarity, DefaultSimilarity), cmp.Or(o.Margin, DefaultMargin)}}
	for _, w := range workflows {
		r.candidates = append(r.candidates, candidate{w, NewProfile(w.Terms)})
	}
	slices.SortStableFunc(r.candidates, func(a, b candidate) int { return cmp.Compare(a.workflow.Name, b.workflow.Name) })
	for _, c := range r.candidates {
		r.patterns.add(c.workflow)
	}
	return r
}

// Route decides where a request goes. Patterns come first, and terms count only if none matches.
func (r *Router) Route(request string) Decision {
	if len(r.patterns.byOpening) > 0 {
		if matches := r.patterns.matches(newWording(request)); len(matches) > 0 {
			return decide(matches)
		}
	}
	return r.byTerms(request)
}

// A Request has been split once, for many routers.
type Request struct{ *wording }

// Split prepares a request for [Router.Match].
func Split(request string) Request { return Request{newWording(request)} }

// Match routes by patterns alone.
func (r *Router) Match(request Request) Decision {
	if matches := r.patterns.matches(request.wording); len(matches) > 0 {
		return decide(matches)
	}
	return Decision{}
}

func (r *Router) byTerms(request string) Decision {
	var d Decision
	var best candidate
	terms, second := Terms(request), 0.0
	for _, c := range r.candidates {
		if s := c.profile.Similarity(terms); s > d.Similarity {
			second, d.RunnerUp = d.Similarity, d.Best
			best, d.Similarity, d.Best = c, s, c.workflow.Name
		} else if s > second {
			second, d.RunnerUp = s, c.workflow.Name
		}
	}
	w := best.workflow
	if w == nil {
		d.Reason = "no workflow's terms occur in the request"
		if len(r.patterns.byOpening) > 0 {
			d.Reason = "no pattern accounts for all of the request"
		}
		return d
	}
	rival := d.RunnerUp
	if w.Lookalike > second {
		second, rival = w.Lookalike, "recorded requests that needed something else"
	}
	d.Margin = d.Similarity - second
	missing := best.profile.missing(terms)
	other := r.secondJob(best.profile, terms)
	nearest := "the nearest workflow is " + d.Best
	// The comparisons are negated so that a threshold of NaN lets nothing through.
	switch {
	case len(w.Patterns) > 0:
		d.Reason = nearest + ", but no pattern accounts for all of the request"
	case w.Lookalike >= 1:
		d.Reason = nearest + ", whose recorded requests cannot be told from others; run it by its file"
	case !(d.Similarity >= r.opts.Similarity):
		d.Reason = fmt.Sprintf("%s: got similarity %.2f, want at least %v", nearest, d.Similarity, r.opts.Similarity)
	case !(d.Margin >= r.opts.Margin):
		d.Reason = fmt.Sprintf("%s: got a margin of %.2f over %s, want at least %v",
			nearest, d.Margin, cmp.Or(rival, "no match"), r.opts.Margin)
	case len(best.profile.shared(terms)) < minShared:
		d.Reason = fmt.Sprintf("%s: want at least %d words in common", nearest, minShared)
	case missing != "":
		d.Reason = fmt.Sprintf("%s, but its requests say %q and this one does not", nearest, missing)
	case other != "":
		d.Reason = fmt.Sprintf("the request may ask for both %s and %s", d.Best, other)
	default:
		d.Workflow = Approved(w, byWordsAlone)
		d.Reason = fmt.Sprintf("similarity %.2f, margin %.2f", d.Similarity, d.Margin)
	}
	return d
}

// secondJob names a workflow that has, among the terms that best lacks, several of its usual ones.
func (r *Router) secondJob(best Profile, terms []string) string {
	const usual = 0.5
	for _, c := range r.candidates {
		own := slices.DeleteFunc(c.profile.shared(terms), func(term string) bool {
			return best.weights[term] > 0 || c.profile.weights[term] < usual
		})
		if len(own) >= minShared {
			return c.workflow.Name
		}
	}
	return ""
}
