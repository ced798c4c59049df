package compiler

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/compiler/synth"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/text/words"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// A Plan is the intents of some runs, before any is compiled.
type Plan struct {
	// Intents have enough support, and Rare are the clusters that do not.
	Intents, Rare []*Intent

	corpus     *Corpus
	clustering *intents.Clustering
	static     map[string]string
	declined   func() map[*intents.Cluster][]*intents.Job
	openings   func() *openingIndex
}

// An Intent is a recurring kind of job.
type Intent struct {
	// Name is unique within the plan, and safe as a file name.
	Name    string
	Jobs    []*intents.Job
	cluster *intents.Cluster
}

// A Cause is the kind of reason for a refusal.
type Cause string

// The causes of refusal.
const (
	TooRare     Cause = "too few traces"
	OneTask     Cause = "one task only"
	Conflicting Cause = "conflicting effects"
	Unexplained Cause = "unexplained argument or procedure"
	Unstorable  Cause = "opaque constant"
)

const unstorable = "a constant that may be a credential is part of a name or a pattern, where no input can replace it; " +
	"if it is harmless, give it to --allow-constant"

// An Outcome is a workflow, or the reason why there is none.
type Outcome struct {
	synth.Result
	// Held gives, for a test on recordings, the value of each secret input that
	// took the place of a constant. It must not be written anywhere.
	Held map[string]string
	// signs are what told the intent's jobs from those that ended otherwise.
	signs []intents.Sign

	Cause  Cause
	Reason string
	// Traces are the ids of the traces in conflict.
	Traces []string
}

// Plan finds the intents of the runs that pass keep, or of all if it is nil.
func (c *Corpus) Plan(keep func(*denoise.Run) bool) *Plan {
	var docs []*intents.Document
	var runs []*denoise.Run
	for _, r := range c.Runs {
		if keep == nil || keep(r) {
			docs, runs = append(docs, c.docs[r]...), append(runs, r)
		}
	}
	p := &Plan{corpus: c, clustering: intents.Discover(docs, c.opts.Similarity), static: staticLookups(runs)}
	idle := slices.DeleteFunc(slices.Clone(c.idle), func(d *intents.Document) bool { return keep != nil && !keep(d.Job.Run) })
	p.declined = sync.OnceValue(func() map[*intents.Cluster][]*intents.Job {
		return p.clustering.Declined(idle, DefaultSimilarity)
	})
	var openings []opening
	for _, d := range docs {
		if d.Job.Part == 0 {
			openings = append(openings, c.openings[d.Job.Run])
		}
	}
	slices.SortStableFunc(openings, func(a, b opening) int { return strings.Compare(a.run.Task, b.run.Task) })
	p.openings = sync.OnceValue(func() *openingIndex { return indexOpenings(openings) })
	for _, cluster := range p.clustering.Clusters {
		in := &Intent{Jobs: cluster.Jobs(), cluster: cluster}
		if len(intents.Traces(in.Jobs)) >= c.opts.Support {
			p.Intents = append(p.Intents, in)
		} else {
			p.Rare = append(p.Rare, in)
		}
	}
	taken := map[string]bool{}
	for _, in := range slices.Concat(p.Intents, p.Rare) {
		base := baseName(in.Jobs)
		in.Name = base
		for i := 2; taken[strings.ToLower(in.Name)]; i++ {
			in.Name = base + "-" + strconv.Itoa(i)
		}
		taken[strings.ToLower(in.Name)] = true
	}
	return p
}

var notInFileName = regexp.MustCompile(`[^A-Za-z0-9_+]+`)

const maxName = 80

// baseName names an intent after its writes, or else the read that it most often ends with.
func baseName(jobs []*intents.Job) string {
	tools := slices.Compact(jobs[0].Writes(false))
	if len(tools) == 0 {
		count := map[string]int{}
		for _, j := range jobs {
			ends := j.Ends()
			last := ends[len(ends)-1].Tool
			if count[last]++; len(tools) == 0 || count[last] > count[tools[0]] {
				tools = []string{last}
			}
		}
	}
	return fileName(tools)
}

func fileName(tools []string) string {
	name := strings.Trim(notInFileName.ReplaceAllString(strings.Join(tools, "+"), "_"), "_")
	if name == "" {
		return "intent"
	}
	return name[:min(len(name), maxName)]
}

// staticLookups returns the scope of each read that the user declares static,
// unless the runs show otherwise: it must have had one answer, and no credential
// or value of the user's to make it anybody's own.
func staticLookups(runs []*denoise.Run) map[string]string {
	first := map[string]*denoise.Step{}
	scopes := map[string]string{}
	for _, r := range runs {
		for _, s := range r.Steps {
			if first[s.Tool] == nil {
				first[s.Tool] = s
				if s.Spec != nil {
					scopes[s.Tool] = s.Spec.Static
				}
			}
			if scopes[s.Tool] == "" {
				continue
			}
			own := len(s.Links) > 0 || len(s.Subjects()) < len(s.Args) || len(s.Args) > 0 && words.States(r.Said, s.Args)
			same := jsonval.Equal(s.Args, first[s.Tool].Args) && jsonval.Equal(s.Output, first[s.Tool].Output)
			if s.Writes() || s.Guessed || own || !same {
				scopes[s.Tool] = ""
			}
		}
	}
	return scopes
}

// minShared is the number of tasks that must share a value or a word before it
// is taken to be nobody's own.
const minShared = 3

// Match returns the intent that a job from outside the plan belongs to, or nil.
func (p *Plan) Match(d *intents.Document) *Intent {
	clusters := make([]*intents.Cluster, len(p.Intents))
	for i, in := range p.Intents {
		clusters[i] = in.cluster
	}
	if i := slices.Index(clusters, p.clustering.Nearest(clusters, d)); i >= 0 {
		return p.Intents[i]
	}
	return nil
}

// An EdgeFilter limits the edges along which values may be traced, so that a
// workflow can be built from another method's edges.
type EdgeFilter func(*denoise.Run, trace.Edge) bool

// Compile returns an intent's workflow, or its refusal. Allowed may be nil.
func (p *Plan) Compile(in *Intent, allowed EdgeFilter) (Outcome, error) {
	traces := intents.Traces(in.Jobs)
	if support := p.corpus.opts.Support; len(traces) < support {
		return Outcome{Cause: TooRare, Reason: fmt.Sprintf("got a support of %d, want at least %d traces", len(traces), support)}, nil
	}
	opts := synth.Options{Static: p.static, Strays: p.strays(in), Allowed: allowed, Workers: p.corpus.opts.Workers}
	var opposed []intents.Conflict
	opts.Contrary, opposed = p.contrary(in)
	opts.Signs = intents.Signs(in.Jobs, opts.Contrary)
	unexplained := intents.Unexplained(opts.Contrary, opts.Signs)
	opposed = slices.DeleteFunc(opposed, func(c intents.Conflict) bool { return !slices.Contains(unexplained, c.Other) })
	if len(opposed) > 0 {
		return conflicting(opposed), nil
	}
	if intents.Tasks(in.Jobs) < 2 {
		return Outcome{Cause: OneTask, Reason: "all its traces are of one task, so nothing shows which values vary; add traces of another"}, nil
	}
	censor := newCensor(in.Jobs, p.corpus.opts.Constants, &p.corpus.names)
	result, err := synth.Synthesize(in.Jobs, opts)
	if refusal, ok := errors.AsType[*synth.Refusal](err); ok {
		out := Outcome{Cause: Unexplained, Reason: censor.prose(refusal.Reason), Traces: refusal.Traces}
		if len(out.Traces) > 0 {
			out.Reason += "; see " + some(out.Traces)
		}
		return out, nil
	} else if err != nil {
		return Outcome{}, err
	}
	w, support := result.Workflow, result.Support
	ids := intents.Traces(support)
	profile := p.Profiles(in)[0]
	w.Name, w.Terms, w.Lookalike = in.Name, profile.Terms, profile.Lookalike
	w.Support = workflow.Support{Traces: len(ids), Tasks: intents.Tasks(support), Examples: ids[:min(len(ids), DefaultSupport)]}
	clean, err := censor.clean(w)
	if err != nil {
		return Outcome{}, err
	}
	if !clean {
		return Outcome{Cause: Unstorable, Reason: unstorable}, nil
	}
	return Outcome{Result: result, Held: censor.held, signs: opts.Signs}, nil
}

// contrary returns the jobs in which a like request led to no write or to
// others, and the conflicts with those whose irreversible effects are opposed.
func (p *Plan) contrary(in *Intent) (jobs []*intents.Job, opposed []intents.Conflict) {
	jobs = slices.Clone(p.declined()[in.cluster])
	rivals := p.clustering.Rivals(in.cluster)
	for _, rival := range slices.Concat(p.Intents, p.Rare) {
		if !rivals[rival.cluster] {
			continue
		}
		conflicts := intents.Conflicts(in.cluster, rival.cluster)
		if conflicts == nil {
			continue
		}
		jobs = append(jobs, rival.cluster.Instead(in.cluster)...)
		if intents.Opposed(in.Jobs[0], rival.Jobs[0]) {
			opposed = append(opposed, conflicts...)
		}
	}
	return jobs, opposed
}

// strays returns the jobs too rare to be an intent, and those that a call of
// unknown effect, perhaps a mere look-up, may have kept out of this one.
func (p *Plan) strays(in *Intent) []*intents.Job {
	assumed := func(in *Intent) bool {
		return slices.ContainsFunc(in.Jobs[0].Goals, func(g intents.Goal) bool { return g[0].Assumed() })
	}
	var jobs []*intents.Job
	for _, other := range p.Rare {
		jobs = append(jobs, other.Jobs...)
	}
	for _, other := range p.Intents {
		if other != in && (assumed(in) || assumed(other)) {
			jobs = append(jobs, other.Jobs...)
		}
	}
	return jobs
}

func conflicting(conflicts []intents.Conflict) Outcome {
	var own, other []*intents.Job
	for _, c := range conflicts {
		// The reason names one rival.
		if c.Other.Signature() == conflicts[0].Other.Signature() {
			own = append(own, c.Own)
			other = append(other, c.Other)
		}
	}
	side := func(jobs []*intents.Job) string {
		return fmt.Sprintf("%s (%s)", strings.Join(slices.Compact(jobs[0].Writes(true)), " and "), some(intents.Traces(jobs)))
	}
	return Outcome{
		Cause: Conflicting, Traces: intents.Traces(slices.Concat(own, other)),
		Reason: fmt.Sprintf("like requests led to opposite irreversible effects, %s and %s, and nothing observable says which is meant", side(own), side(other)),
	}
}
