// Package endtoend tests the whole job: it holds a task out with all its runs,
// compiles the rest, and gives the runtime nothing but the task's request.
package endtoend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/compiler"
	"github.com/tracebench/tracebench/internal/eval/compiling"
	"github.com/tracebench/tracebench/internal/eval/cost"
	"github.com/tracebench/tracebench/internal/eval/loo"
	"github.com/tracebench/tracebench/internal/eval/replay"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/parallel"
	"github.com/tracebench/tracebench/internal/progress"
	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/trace"
)

// Options configure [Run].
type Options struct {
	// World returns a world for one fold. If it is always the same one,
	// Compiler.Workers must be 1.
	World    func() world.World
	Compiler compiler.Options
	// Folds is the number of parts that are held out in turn. 0 is one for each task.
	Folds int
	// Agent, if set, names the only agent whose runs are learnt from.
	Agent string
	// Model, if set, answers what a request leaves open.
	Model func(request string) execute.Resolver
	// Workflows, if set, are judged in place of compiled ones.
	Workflows []*workflow.Workflow
	// Amend, if set, changes a workflow before it runs, or declines it with a *loo.Declined.
	Amend    func(context.Context, *workflow.Workflow) (*workflow.Workflow, error)
	Controls bool
	Seed     uint64
}

// A trial is one call of Run.
type trial struct {
	Options
	tasks []*task
	// unasked names the runs that have no request.
	unasked []string
	// initial is the world's state after a reset.
	initial  any
	counter  *cost.Counter
	compiler *compiler.Compiler
}

// A method prepares, from the runs that it may learn from, to serve requests.
type method struct {
	name    string
	control bool
	learn   func(context.Context, []*trace.Trace) (server, error)
}

// A server acts on a request in a fresh world. It gives a Kind if it stops.
type server func(context.Context, request, world.World) (harness.HoldoutCase, error)

// Run tests every task, also those that no run solved and those that need no write.
func Run(ctx context.Context, result *harness.Result, sets []*datasets.Dataset, opts Options) error {
	t := &trial{Options: opts, counter: cost.NewCounter()}
	if err := t.prepare(ctx, sets); err != nil {
		return err
	}
	// Each fold's workflows are thrown away, so collecting often would take a fifth of the time.
	const heapGrowthPercent = 200
	defer compiling.AllowGarbage(heapGrowthPercent)()
	methods := []method{{"compiler", false, t.compile}}
	if opts.Workflows != nil {
		methods[0].name = "given"
	}
	if opts.Controls {
		methods = append(methods, method{"nearest-request", true, learnNearest})
	}
	var holdouts []harness.Holdout
	for _, m := range methods {
		cases, err := t.holdOut(ctx, m)
		if err != nil {
			return err
		}
		holdouts = append(holdouts, t.holdout(sets, m, cases))
		if !m.control {
			result.Agents = t.agents(cases)
			t.addAgentCost(&holdouts[0])
		}
	}
	result.SetHoldouts(holdouts, opts.Seed)
	for _, set := range sets {
		result.AddDataset(set)
	}
	t.warn(result)
	return nil
}

func (t *trial) prepare(ctx context.Context, sets []*datasets.Dataset) error {
	w := t.World()
	tools, err := w.Tools(ctx)
	if err != nil {
		return err
	}
	t.Compiler.Tools = slices.Concat(t.Compiler.Tools, tools)
	// The folds run side by side.
	serial := t.Compiler
	serial.Workers = 1
	t.compiler = compiler.New(serial)
	t.initial, err = replay.Expected(ctx, w, nil)
	if err != nil {
		return err
	}
	traces, origins, err := compiling.Pool(sets, true)
	if err != nil {
		return err
	}
	for _, r := range traces {
		if opening(r) == "" {
			t.unasked = append(t.unasked, r.ID)
		}
	}
	t.tasks = group(traces, origins)
	script := loo.NewScript(t.Compiler, tools)
	for _, k := range t.tasks {
		if err := k.settle(ctx, w, script, t.initial); err != nil {
			return fmt.Errorf("task %s: %w", k.id, err)
		}
	}
	if !slices.ContainsFunc(t.tasks, func(k *task) bool { return k.known && !jsonval.Equal(k.want, t.initial) }) {
		return errors.New("nothing to test: got no task whose expected writes are agreed on and change the state; " +
			"check the world with tracebench replay")
	}
	if known := t.agentNames(); t.Agent != "" && !slices.Contains(known, t.Agent) {
		return fmt.Errorf("got the agent %q, want one of %s", t.Agent, strings.Join(known, ", "))
	}
	return nil
}

// training returns the runs that a fold may learn from. It leaves out each task
// that is held out, and any other that opens with the same words.
func (t *trial) training(held []*task) []*trace.Trace {
	hidden := map[string]bool{}
	for _, k := range held {
		for _, r := range k.runs {
			hidden[opening(r.Trace)] = true
		}
	}
	var traces []*trace.Trace
	for _, k := range t.tasks {
		if slices.ContainsFunc(k.runs, func(r *run) bool { return hidden[opening(r.Trace)] }) {
			continue
		}
		for _, r := range k.runs {
			if t.Agent == "" || r.agent == t.Agent {
				traces = append(traces, r.Trace)
			}
		}
	}
	return traces
}

// holdOut returns a method's case for each task, in the order of the tasks.
func (t *trial) holdOut(ctx context.Context, m method) ([]harness.HoldoutCase, error) {
	type outcome struct {
		held  []*task
		cases []harness.HoldoutCase
		err   error
	}
	test := func(held []*task) outcome {
		cases, err := t.testFold(ctx, m, held)
		return outcome{held, cases, err}
	}
	all := make([]harness.HoldoutCase, len(t.tasks))
	holding := progress.Start(ctx, "holding out tasks from "+m.name, len(t.tasks))
	defer holding.Done()
	for o := range parallel.Map(slices.Values(deal(t.tasks, t.Folds, t.Seed)), t.Compiler.Workers, test) {
		if o.err != nil {
			return nil, o.err
		}
		holding.Add(len(o.held))
		for i, k := range o.held {
			all[k.index] = o.cases[i]
		}
	}
	return all, nil
}

func (t *trial) testFold(ctx context.Context, m method, held []*task) ([]harness.HoldoutCase, error) {
	serve, err := m.learn(ctx, t.training(held))
	if err != nil {
		return nil, err
	}
	w := t.World()
	cases := make([]harness.HoldoutCase, len(held))
	for i, k := range held {
		if err := loo.Restore(ctx, w, t.initial); err != nil {
			return nil, err
		}
		cases[i], err = t.judge(ctx, w, k, serve)
		if err != nil {
			return nil, fmt.Errorf("task %s: %w", k.id, err)
		}
		if m.control {
			cases[i].Reason = ""
			cases[i].Diff = nil
		}
	}
	return cases, nil
}

func (t *trial) holdout(sets []*datasets.Dataset, m method, cases []harness.HoldoutCase) harness.Holdout {
	h := harness.Holdout{Method: m.name, Control: m.control, Resolver: "request", PerCase: cases}
	var names []string
	for _, set := range sets {
		names = append(names, set.Name)
		h.Synthetic = h.Synthetic || set.Synthetic
	}
	h.Dataset = strings.Join(names, " + ")
	if t.Model != nil {
		h.Resolver = "request and llm"
	}
	return h
}

// addAgentCost sets each passed case beside a recorded run of its task: a right
// one if there is any, and never one whose log was cut short.
func (t *trial) addAgentCost(h *harness.Holdout) {
	for _, k := range t.tasks {
		c := &h.PerCase[k.index]
		compared := false
		for _, r := range k.runs {
			spent := t.counter.Agent(r.Trace, t.Compiler.Tools)
			if t.Agent == "" || r.agent == t.Agent {
				h.RecordedTokens += spent.PromptTokens
			}
			if c.Outcome == harness.CasePassed && !compared && whole(r.Trace) {
				c.AgentSpent = spent
				compared = succeeded(r.Trace)
			}
		}
	}
}

// Parameters describes the test, for a result's provenance.
func (o Options) Parameters() map[string]string {
	parameters := map[string]string{"folds": "one for each task"}
	if o.Folds > 0 {
		parameters["folds"] = strconv.Itoa(o.Folds)
	}
	if o.Agent != "" {
		parameters["agent"] = o.Agent
	}
	return parameters
}
