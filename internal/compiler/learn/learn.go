// Package learn compiles requests that state the whole job into programs that
// need no model. Each solved task is an example of one.
//
//	"Cancel my next meeting with Kim"  →  search(query: name, from: now)[0].id  →  cancel(id)
//
// Its phases have a file each: examples, facts about the tools, wordings, the
// terms that explain a value, drafts of writes and conditions, the choice among
// those by the evidence of all wordings, and the workflow.
package learn

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/parallel"
	"github.com/tracebench/tracebench/internal/progress"
	"github.com/tracebench/tracebench/internal/runtime/route"
	"github.com/tracebench/tracebench/internal/text/letters"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// A Learner learns programs. It remembers its work, so that learning again from
// nearly the same traces is quick. It is safe for concurrent use.
type Learner struct {
	Catalog denoise.Catalog
	// Support is the least number of right runs that write with each of a program's tools.
	Support int
	Workers int

	examples, valid, public sync.Map
	drafts                  draftCache
}

// A Program is a workflow with the runs that it was learnt from.
type Program struct {
	Workflow *workflow.Workflow
	Runs     []*trace.Trace

	plans []*plan
}

// Forget frees what the learner remembers.
func (l *Learner) Forget() {
	for _, cache := range []*sync.Map{&l.examples, &l.drafts.byKey, &l.valid, &l.public} {
		cache.Clear()
	}
}

// remembered returns what compute gave for a key before, or else calls it.
func remembered[K comparable, T any](cache *sync.Map, key K, compute func() T) T {
	if v, ok := cache.Load(key); ok {
		return v.(T)
	}
	v, _ := cache.LoadOrStore(key, compute())
	return v.(T)
}

// Learn returns the programs that the traces support, in the order of their patterns.
func (l *Learner) Learn(ctx context.Context, traces []*trace.Trace) ([]Program, error) {
	if !l.someMayStateAll(traces) {
		return nil, ctx.Err()
	}
	examples := l.examplesOf(traces)
	if !slices.ContainsFunc(examples, (*example).statesAll) {
		return nil, ctx.Err()
	}
	defer l.drafts.endRound()
	f := gather(examples)
	groups := wordings(examples, f)
	task := progress.Start(ctx, "learning programs", len(groups))
	defer task.Done()
	drafted := slices.Collect(parallel.Map(slices.Values(groups), l.Workers, func(variants []*wording) []*draft {
		defer task.Add(1)
		var drafts []*draft
		for _, w := range variants {
			if ctx.Err() != nil {
				break
			}
			if d := l.drafts.get(w, f); d != nil {
				drafts = append(drafts, d)
			}
		}
		return drafts
	}))
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	pool := poolEvidence(slices.Concat(drafted...))
	for _, ex := range examples {
		if ex.negative() {
			pool.suspects = append(pool.suspects, ex.suspect())
		}
	}
	private := newPrivacy(groups, f)
	var built []*candidate
	// joined has the examples that a contrast's program serves, and served those that any does.
	joined, served := map[*example]bool{}, map[*example]bool{}
	add := func(plan func(*draft) *plan, taken map[*example]bool) {
		for _, drafts := range drafted {
			c := l.first(drafts, plan, taken, private)
			if c == nil {
				continue
			}
			built = append(built, c)
			for _, in := range c.samples {
				joined[in.example] = joined[in.example] || c.contrasts()
				served[in.example] = true
			}
		}
	}
	add(pool.choose, joined)
	add(pool.planIdle, served)
	built = uncontradicted(built, examples)
	return l.merge(built), nil
}

// someMayStateAll spares a log of conversations the work of making examples.
func (l *Learner) someMayStateAll(traces []*trace.Trace) bool {
	for may := range parallel.Map(slices.Values(traces), l.Workers, l.mayStateAll) {
		if may {
			return true
		}
	}
	return false
}

func (l *Learner) mayStateAll(t *trace.Trace) bool {
	writes := slices.ContainsFunc(t.Calls(), func(c *trace.Call) bool {
		_, spec := l.Catalog.Describe(t, c.Tool)
		return !c.Failed() && (spec == nil || spec.Effect != trace.Read)
	})
	if !writes || t.Failed() {
		return false
	}
	_, talks := Request(t)
	return !talks
}

// first returns the program of the first reading that has one, and whose examples are not taken.
func (l *Learner) first(drafts []*draft, plan func(*draft) *plan, taken map[*example]bool, private *privacy) *candidate {
	for _, d := range drafts {
		if slices.ContainsFunc(d.samples, func(in *sample) bool { return taken[in.example] }) {
			continue
		}
		if c := l.finish(plan(d), private); c != nil {
			return c
		}
	}
	return nil
}

// A candidate is the program of one wording.
type candidate struct {
	*plan
	workflow *workflow.Workflow
	// body is the same for candidates that differ only in their patterns and in
	// the names of their inputs, which inputs lists in the order of their first use.
	body   string
	inputs []string
}

func (l *Learner) finish(p *plan, private *privacy) *candidate {
	f := private.facts
	rare := func(w *write) bool { return f.writers[w.tool] < l.Support }
	if p == nil || slices.ContainsFunc(p.writes, rare) || p.dated() || !private.allows(p) {
		return nil
	}
	c := &candidate{plan: p, workflow: build(p, f)}
	c.describe()
	valid := func() bool { return workflow.Validate(c.workflow) == nil }
	if !remembered(&l.valid, c.workflow.Patterns[0].Text+c.body, valid) {
		return nil
	}
	return c
}

var inputName = regexp.MustCompile(`^\w+`)

func (c *candidate) describe() {
	var nodes, body strings.Builder
	for _, n := range c.workflow.Nodes {
		fmt.Fprintln(&nodes, n.ID, n.Tool, n.After, slices.Sorted(maps.Keys(n.Args)), n.Exprs())
	}
	const use = workflow.InputsVar + "."
	parts := strings.Split(nodes.String(), use)
	body.WriteString(parts[0])
	for i, part := range parts[1:] {
		name := inputName.FindString(part)
		in := c.workflow.Input(name)
		if in == nil || letters.Joins(letters.Last(parts[i])) {
			body.WriteString(use + part)
			continue
		}
		c.inputs = union(c.inputs, []string{name})
		fmt.Fprint(&body, slices.Index(c.inputs, name), in.Slot, in.Phrases, part[len(name):])
	}
	c.body = body.String()
	for _, in := range c.workflow.Inputs {
		if !slices.Contains(c.inputs, in.Name) {
			c.inputs = append(c.inputs, in.Name)
			c.body += fmt.Sprintln(in.Slot, in.Phrases)
		}
	}
}

// patternFor returns c's pattern with the names that another candidate of the same body has for its inputs.
func (c *candidate) patternFor(other *candidate) workflow.Pattern {
	var pairs []string
	for i, name := range c.inputs {
		pairs = append(pairs, "{"+name+"}", "{"+other.inputs[i]+"}")
	}
	p := c.workflow.Patterns[0]
	p.Text = strings.NewReplacer(append([]string{"{{", "{{"}, pairs...)...).Replace(p.Text)
	return p
}

// uncontradicted drops a program whose pattern also fits a solved task that it
// was not learnt from, and that ended otherwise.
func uncontradicted(built []*candidate, examples []*example) []*candidate {
	owners := map[*workflow.Workflow]*candidate{}
	var all []*workflow.Workflow
	for i, c := range built {
		// The router tells workflows apart by name.
		c.workflow.Name = strconv.Itoa(i)
		owners[c.workflow] = c
		all = append(all, c.workflow)
	}
	known := map[*example]bool{}
	for _, c := range built {
		for _, s := range c.samples {
			known[s.example] = true
		}
	}
	router, contradicted := route.New(all), map[*candidate]bool{}
	for _, ex := range examples {
		if !ex.solved || known[ex] {
			continue
		}
		if c := owners[router.Match(ex.routed()).Workflow]; c != nil && !c.couldEnd(ex) {
			contradicted[c] = true
		}
	}
	return slices.DeleteFunc(built, func(c *candidate) bool { return contradicted[c] })
}

// mostExamples bounds the ids of traces that a workflow names.
const mostExamples = 5

// merge makes one workflow of the wordings that have the same program.
func (l *Learner) merge(built []*candidate) []Program {
	var programs []Program
	byBody := map[string]int{}
	var firsts []*candidate
	tasks := map[int]map[*example]bool{}
	for _, c := range built {
		i, seen := byBody[c.body]
		if seen {
			programs[i].Workflow.Patterns = append(programs[i].Workflow.Patterns, c.patternFor(firsts[i]))
		} else {
			i = len(programs)
			byBody[c.body] = i
			firsts = append(firsts, c)
			tasks[i] = map[*example]bool{}
			programs = append(programs, Program{Workflow: c.workflow})
		}
		programs[i].plans = append(programs[i].plans, c.plan)
		for _, s := range c.samples {
			if s.solved && !tasks[i][s.example] {
				tasks[i][s.example] = true
				programs[i].Runs = append(programs[i].Runs, s.right...)
			}
		}
	}
	for i, p := range programs {
		slices.SortFunc(p.Runs, func(a, b *trace.Trace) int { return cmp.Compare(a.ID, b.ID) })
		p.Workflow.Support = workflow.Support{Traces: len(p.Runs), Tasks: len(tasks[i])}
		for _, t := range p.Runs[:min(len(p.Runs), mostExamples)] {
			p.Workflow.Support.Examples = append(p.Workflow.Support.Examples, t.ID)
		}
		l.recordResults(p)
	}
	return programs
}
