package compiler

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/compiler/learn"
	"github.com/tracebench/tracebench/internal/compiler/synth"
	"github.com/tracebench/tracebench/internal/runtime/route"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// A fit is what a build makes of a trace that it did not learn from.
type fit struct {
	// run is nil for a failed trace.
	run  *denoise.Run
	jobs []jobFit
	// lessons are what the trace could teach.
	lessons []lesson
}

type jobFit struct {
	job *intents.Job
	// intent is nil if none has such jobs.
	intent *Built
	// agrees is set if the intent's workflow would have done the same, with these counts.
	agrees bool
	counts []synth.Count
}

// A lesson is a reason to learn from a trace. Those of like traces are equal.
type lesson struct {
	kind           lessonKind
	intent, detail string
}

type lessonKind int

const (
	// unknown is a job with other writes than any intent's, and unlike one that is far from its intent's.
	unknown lessonKind = iota
	unlike
	// thin is a job whose intent has few examples.
	thin
	// contradiction is a job that a workflow would have done otherwise.
	contradiction
	// refusal is a run without a write, though a workflow's guards would have let its request through.
	refusal
	// novelty is a job with a trait, or a write's result, that none of its intent's has.
	novelty
	// mistake is a failed run of a request that a program serves.
	mistake
)

// A fitter tries traces on a build. It is safe for concurrent use.
type fitter struct {
	*Build
	programs  *route.Router
	byName    map[string]*Built
	byCluster map[*intents.Cluster]*Built
	nodes     map[*Built][]*workflow.Node
	known     map[*Built]acquaintance
	proposed  map[*Built]func() []intents.Sign
}

func newFitter(b *Build) *fitter {
	f := &fitter{Build: b, byName: map[string]*Built{}, byCluster: map[*intents.Cluster]*Built{}}
	f.nodes = map[*Built][]*workflow.Node{}
	f.known = map[*Built]acquaintance{}
	f.proposed = map[*Built]func() []intents.Sign{}
	var programs []*workflow.Workflow
	for i := range b.Intents {
		in := &b.Intents[i]
		f.byName[in.Name] = in
		f.known[in] = acquaint(in)
		if in.Workflow != nil {
			f.nodes[in] = in.Workflow.Sorted()
		}
		if in.cluster != nil {
			f.byCluster[in.cluster] = in
			f.proposed[in] = sync.OnceValue(func() []intents.Sign { return intents.Proposed(in.Jobs) })
		} else if in.Workflow != nil {
			programs = append(programs, in.Workflow)
		}
	}
	if len(programs) > 0 {
		f.programs = route.New(programs)
	}
	return f
}

func (f *fitter) fit(t *trace.Trace) *fit {
	result := &fit{}
	var routed route.Decision
	if f.programs != nil {
		request, _ := learn.Request(t)
		routed = f.programs.Route(request)
	}
	if t.Failed() {
		if routed.Workflow != nil {
			for _, d := range f.doubts(t) {
				result.teach(mistake, d.Program, d.Test)
			}
			result.teach(mistake, routed.Workflow.Name, toolsCalled(t))
		}
		return result
	}
	result.run = f.Corpus.clean(t)
	whole := intents.Whole(result.run)
	if len(whole.Goals) == 0 {
		for _, d := range f.doubts(t) {
			result.teach(refusal, d.Program, d.Test)
		}
	}
	if routed.Workflow != nil && f.fitProgram(result, whole, routed) {
		return result
	}
	for _, d := range intents.Describe(f.Corpus.splitter.Split(whole)) {
		if len(d.Job.Goals) == 0 {
			f.findRefusals(result, d)
		}
		if len(result.run.Steps) > 0 {
			f.fitJob(result, d)
		}
	}
	return result
}

func toolsCalled(t *trace.Trace) string {
	var tools []string
	for _, c := range t.Calls() {
		tools = append(tools, c.Tool)
	}
	slices.Sort(tools)
	return fmt.Sprint(slices.Compact(tools))
}

func (r *fit) teach(kind lessonKind, intent, detail string) {
	r.lessons = append(r.lessons, lesson{kind, intent, detail})
}

// fitProgram reports whether a run did what the program of its request does.
func (f *fitter) fitProgram(result *fit, whole *intents.Job, routed route.Decision) bool {
	in := f.byName[routed.Workflow.Name]
	counts, err := synth.CheckSorted(in.Workflow, f.nodes[in], whole, routed.Inputs)
	c, _ := errors.AsType[*synth.Contradiction](err)
	// Where the agent wrote nothing, to stop before any write is right too.
	stops := c != nil && c.Node.Kind != workflow.ToolNode && len(whole.Goals) == 0
	if err != nil && !stops {
		result.teach(contradiction, in.Name, placeOf(err))
		return false
	}
	// An agent that stopped without the program's reads contradicts nothing, though it may have refused.
	mayWrite := func(n *workflow.Node) bool {
		count := counts[slices.Index(f.nodes[in], n)]
		return in.Workflow.Effect(n) != trace.Read && (count.Calls > 0 || !count.Exact)
	}
	if err == nil && len(whole.Goals) == 0 && slices.ContainsFunc(f.nodes[in], mayWrite) {
		result.teach(refusal, in.Name, toolsCalled(whole.Run.Trace))
	}
	f.findNews(result, in, whole)
	if len(result.run.Steps) > 0 {
		for _, j := range f.Corpus.splitter.Split(whole) {
			result.jobs = append(result.jobs, jobFit{j, in, true, estimate(in.Workflow, f.nodes[in], j)})
		}
	}
	return true
}

// placeOf names the node that a job contradicts, if there is one.
func placeOf(err error) string {
	if c, ok := errors.AsType[*synth.Contradiction](err); ok {
		return c.Node.ID
	}
	return ""
}

func (f *fitter) fitJob(result *fit, d *intents.Document) {
	cluster, similarity := f.plan.clustering.Place(d)
	if cluster == nil {
		result.teach(unknown, d.Job.Signature(), fmt.Sprint(d.Calls))
	} else if similarity < f.Corpus.opts.Similarity {
		result.teach(unlike, d.Job.Signature(), fmt.Sprint(d.Calls))
	}
	own := jobFit{job: d.Job, intent: f.byCluster[cluster]}
	if own.intent != nil {
		f.findNews(result, own.intent, d.Job)
	}
	if in := own.intent; in != nil && in.Workflow != nil {
		counts, err := synth.CheckSorted(in.Workflow, f.nodes[in], d.Job, in.heldInputs())
		if err != nil {
			result.teach(contradiction, in.Name, placeOf(err))
		}
		own.agrees = err == nil
		own.counts = counts
	}
	result.jobs = append(result.jobs, own)
}

func (o Outcome) heldInputs() map[string]any {
	inputs := map[string]any{}
	for name, value := range o.Held {
		inputs[name] = value
	}
	return inputs
}

func (f *fitter) findRefusals(result *fit, d *intents.Document) {
	for _, cluster := range f.plan.clustering.DeclinedIn(d, DefaultSimilarity) {
		in := f.byCluster[cluster]
		stops := func(s intents.Sign) bool { return s.Sure && s.Stops(d.Job) }
		if in.Workflow == nil || slices.ContainsFunc(in.signs, stops) {
			continue
		}
		// Each test has its own examples, or refusals that nothing explains would crowd them out.
		for i, s := range f.proposed[in]() {
			if s.Stops(d.Job) {
				result.teach(refusal, in.Name, strconv.Itoa(i))
			}
		}
		result.teach(refusal, in.Name, "")
	}
}

// add counts a trace that was only tried.
func (t *Tally) add(f *fitter, tried *fit) {
	t.Traces++
	switch {
	case tried.run == nil:
		t.Failed++
		return
	case len(tried.run.Steps) == 0:
		t.Idle++
		return
	}
	covered := true
	for _, j := range tried.jobs {
		covered = covered && j.agrees
		if j.intent != nil {
			t.of(j.intent.Name).All.add(j.job)
		}
		if j.agrees {
			t.of(j.intent.Name).AddSupport(j.job, f.nodes[j.intent], j.counts)
		}
	}
	t.addRun(tried.run, covered)
}
