package compiler

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/compiler/synth"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// A Tally is all that a build keeps of most traces: what they add up to.
type Tally struct {
	// Traces counts the input. The failed ones, and the idle ones with no useful call, are no examples.
	Traces, Failed, Idle int
	Labels               map[denoise.Label]int
	Repeats              map[denoise.Repeat]int
	// Writing has the runs that wrote, in the order of their ids.
	Writing []WritingRun
	// Intents are by name.
	Intents map[string]*IntentTally
}

// A WritingRun is covered if each of its jobs supports a workflow.
type WritingRun struct {
	ID, Task string
	Covered  bool
}

// An IntentTally sums up the jobs of one intent.
type IntentTally struct {
	All, Supporting Census
	// Calls and Turns are the tool calls and model calls that the agent spent on the supporting jobs.
	Calls, Turns float64
	// Counts says, for each node that calls or asks, how many of those jobs gave each count.
	Counts map[string]map[synth.Count]int
	// Imputed counts the jobs for which some count is not exact.
	Imputed int
}

// A Census counts jobs, and the traces and tasks that they are of.
type Census struct {
	Jobs, Traces int
	// runs and tasks are hashed, as there may be millions.
	runs, tasks map[uint64]struct{}
}

var censusSeed = maphash.MakeSeed()

// Tasks counts the different tasks.
func (c *Census) Tasks() int { return len(c.tasks) }

func (c *Census) add(j *intents.Job) {
	if c.tasks == nil {
		c.runs = map[uint64]struct{}{}
		c.tasks = map[uint64]struct{}{}
	}
	c.Jobs++
	c.tasks[maphash.String(censusSeed, j.Run.Task)] = struct{}{}
	if j.Parts > 1 {
		// Only the run of several jobs can be met again.
		id := maphash.String(censusSeed, j.Run.Trace.ID)
		if _, counted := c.runs[id]; counted {
			return
		}
		c.runs[id] = struct{}{}
	}
	c.Traces++
}

func newTally() *Tally {
	return &Tally{Labels: map[denoise.Label]int{}, Repeats: map[denoise.Repeat]int{}, Intents: map[string]*IntentTally{}}
}

func (t *Tally) of(name string) *IntentTally {
	if t.Intents[name] == nil {
		t.Intents[name] = &IntentTally{}
	}
	return t.Intents[name]
}

func (t *Tally) addRun(r *denoise.Run, covered bool) {
	for _, s := range r.Calls {
		t.Labels[s.Label]++
		if s.Repeat != "" {
			t.Repeats[s.Repeat]++
		}
	}
	if slices.ContainsFunc(r.Steps, (*denoise.Step).Writes) {
		t.Writing = append(t.Writing, WritingRun{r.Trace.ID, r.Task, covered})
	}
}

// AddSupport counts a job that agrees with a workflow, whose nodes and counts are in sorted order.
func (t *IntentTally) AddSupport(j *intents.Job, nodes []*workflow.Node, counts []synth.Count) {
	if t.Counts == nil {
		t.Counts = map[string]map[synth.Count]int{}
	}
	t.Supporting.add(j)
	t.Calls += float64(len(j.Run.Calls)) / float64(j.Parts)
	t.Turns += float64(turns(j.Run.Trace)) / float64(j.Parts)
	imputed := false
	for i, n := range nodes {
		if n.Kind != workflow.ToolNode && n.Kind != workflow.LLMNode {
			continue
		}
		if t.Counts[n.ID] == nil {
			t.Counts[n.ID] = map[synth.Count]int{}
		}
		t.Counts[n.ID][counts[i]]++
		imputed = imputed || !counts[i].Exact
	}
	if imputed {
		t.Imputed++
	}
}

// turns counts an agent's model calls: one for each tool call, and one for each
// message that does not lead straight into a call.
func turns(t *trace.Trace) int {
	n := 0
	for i, e := range t.Events {
		if e.Call != nil || e.Role == trace.Assistant && (i+1 == len(t.Events) || t.Events[i+1].Call == nil) {
			n++
		}
	}
	return n
}

// check fails if no trace was an example.
func (t *Tally) check() error {
	if t.Traces > t.Failed+t.Idle {
		return nil
	}
	return fmt.Errorf("%w: got %d traces (%d failed, %d without a useful call), "+
		"want successful traces that call tools", ErrNothing, t.Traces, t.Failed, t.Idle)
}

// addBuild counts the traces that a build was made from.
func (t *Tally) addBuild(b *Build) {
	t.Traces += b.Corpus.Failed + b.Corpus.Idle + len(b.Corpus.Runs)
	t.Failed += b.Corpus.Failed
	t.Idle += b.Corpus.Idle
	supported := map[*intents.Job]bool{}
	for _, in := range b.Intents {
		own := t.of(in.Name)
		for _, j := range in.Jobs {
			own.All.add(j)
		}
		if in.Workflow == nil {
			continue
		}
		nodes := in.Workflow.Sorted()
		for i, j := range in.Support {
			supported[j] = true
			own.AddSupport(j, nodes, in.Counts[i])
		}
	}
	for _, r := range b.Corpus.Runs {
		t.addRun(r, !slices.ContainsFunc(b.Corpus.Jobs(r), func(d *intents.Document) bool { return !supported[d.Job] }))
	}
	slices.SortStableFunc(t.Writing, func(a, b WritingRun) int { return cmp.Compare(a.ID, b.ID) })
}
