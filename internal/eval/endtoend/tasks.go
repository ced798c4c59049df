package endtoend

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/eval/compiling"
	"github.com/tracebench/tracebench/internal/eval/replay"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/trace"
)

// A request is all that a method is told of a held-out task.
type request struct {
	text string
	time time.Time
}

// A task is a case, with its answer key.
type task struct {
	request
	index int
	id    string
	runs  []*run
	// actions lead to the expected state, and are nil if nothing says what it is.
	actions []trace.Call
	want    any
	known   bool
	// harmed is set if the workflows changed the state to a wrong one.
	harmed bool
}

// A run is a recorded agent's attempt at a task.
type run struct {
	*trace.Trace
	agent string
	// reached and harmful say where its calls lead: to the expected state, or to another changed one.
	reached, harmful bool
}

// unnamed is the agent of a trace whose id names none.
const unnamed = "agent"

func opening(t *trace.Trace) string {
	for _, e := range t.Events {
		if e.Role == trace.User {
			return e.Text
		}
	}
	return ""
}

func succeeded(t *trace.Trace) bool { return t.Success == nil || *t.Success }

// whole reports whether every call of a run has its result.
func whole(t *trace.Trace) bool {
	return !slices.ContainsFunc(t.Calls(), func(c *trace.Call) bool { return !c.HasOutput && !c.Failed() })
}

func callsOf(t *trace.Trace) []trace.Call {
	calls := []trace.Call{}
	for _, c := range t.Calls() {
		calls = append(calls, trace.Call{Tool: c.Tool, Args: c.Args})
	}
	return calls
}

// group gathers runs into tasks. Runs that name no task are one if they open alike.
func group(traces []*trace.Trace, origins map[*trace.Trace]compiling.Origin) []*task {
	var tasks []*task
	byName := map[string]*task{}
	for _, t := range traces {
		if opening(t) == "" {
			continue
		}
		agent, id, named := strings.Cut(t.ID, "/")
		if !named {
			agent, id = unnamed, t.ID
		}
		name := cmp.Or(t.Task, opening(t))
		k := byName[name]
		if k == nil {
			k = &task{request: request{opening(t), t.Time}, index: len(tasks), id: id}
			byName[name] = k
			tasks = append(tasks, k)
		}
		k.runs = append(k.runs, &run{Trace: t, agent: agent})
		if k.actions == nil {
			k.actions = origins[t].Actions
		}
	}
	return tasks
}

// settle finds the expected state, from the key or else from a right run, and where each run leads.
func (k *task) settle(ctx context.Context, w world.World, initial any) (err error) {
	if i := slices.IndexFunc(k.runs, func(r *run) bool { return succeeded(r.Trace) }); k.actions == nil && i >= 0 {
		k.actions = callsOf(k.runs[i].Trace)
	}
	k.known = k.actions != nil
	if !k.known {
		return nil
	}
	k.want, err = replay.Expected(ctx, w, k.actions)
	if err != nil {
		return err
	}
	for _, r := range k.runs {
		got, err := replay.Expected(ctx, w, callsOf(r.Trace))
		if err != nil {
			return err
		}
		r.reached = jsonval.Equal(got, k.want)
		r.harmful = !r.reached && !jsonval.Equal(got, initial)
	}
	return nil
}

// deal shares the tasks out among folds, at random.
func deal(tasks []*task, folds int, seed uint64) [][]*task {
	if folds == 0 || folds > len(tasks) {
		folds = len(tasks)
	}
	dealt := make([][]*task, folds)
	for i, at := range rand.New(rand.NewPCG(seed, 0)).Perm(len(tasks)) {
		dealt[i%folds] = append(dealt[i%folds], tasks[at])
	}
	return dealt
}

func (t *trial) agentNames() []string {
	var names []string
	for _, k := range t.tasks {
		for _, r := range k.runs {
			names = append(names, r.agent)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// agents counts each agent's first run of each task, alone and behind the workflows.
func (t *trial) agents(cases []harness.HoldoutCase) []harness.AgentTally {
	var tallies []harness.AgentTally
	for _, name := range t.agentNames() {
		tally := harness.AgentTally{Agent: name}
		for _, k := range t.tasks {
			i := slices.IndexFunc(k.runs, func(r *run) bool { return r.agent == name })
			if i < 0 || !k.known {
				continue
			}
			r := k.runs[i]
			right := r.reached
			if r.Success != nil {
				right = *r.Success
			}
			tally.Add(right, r.harmful, cases[k.index].Outcome, k.harmed)
		}
		tallies = append(tallies, tally)
	}
	return tallies
}

// mostNamed bounds the runs that one warning names.
const mostNamed = 5

func (t *trial) warn(result *harness.Result) {
	var astray []string
	for _, k := range t.tasks {
		for _, r := range k.runs {
			if k.known && r.Success != nil && *r.Success && !r.reached {
				astray = append(astray, r.ID)
			}
		}
	}
	if len(astray) > 0 {
		result.Warn(fmt.Sprintf("runs marked right whose own calls miss their expected state: %d, such as %s; "+
			"check the answer key and the world", len(astray), strings.Join(astray[:min(len(astray), mostNamed)], ", ")))
	}
}
