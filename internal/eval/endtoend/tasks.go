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
	"github.com/tracebench/tracebench/internal/eval/loo"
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
	// want is the expected state, if that is known. It is not if the runs dispute it.
	want            any
	known, disputed bool
	// harmed is set if the workflows changed the state to a wrong one.
	harmed bool
}

// A run is a recorded agent's attempt at a task.
type run struct {
	*trace.Trace
	agent string
	// actions are its answer key, or nil.
	actions []trace.Call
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
		k.runs = append(k.runs, &run{Trace: t, agent: agent, actions: origins[t].Actions})
	}
	// Results are compared by id, and two agents may number their tasks differently.
	uses := map[string]int{}
	for _, k := range tasks {
		uses[k.id]++
	}
	for _, k := range tasks {
		if uses[k.id] > 1 {
			k.id = k.runs[0].ID
		}
	}
	return tasks
}

// witnesses returns the runs that say what the state should be: those with an
// answer key, or else those marked right, or else those with no label.
func (k *task) witnesses() []*run {
	var keyed, right, unlabelled []*run
	for _, r := range k.runs {
		switch {
		case r.actions != nil && r.Task != "":
			return []*run{r}
		case r.actions != nil:
			keyed = append(keyed, r)
		case r.Success == nil:
			unlabelled = append(unlabelled, r)
		case *r.Success:
			right = append(right, r)
		}
	}
	if keyed != nil {
		return keyed
	}
	if right != nil {
		return right
	}
	return unlabelled
}

// expected returns the state after a run's answer key, or else after its own calls.
func (r *run) expected(ctx context.Context, w world.World, script loo.Script) (any, error) {
	if r.actions != nil {
		return replay.Expected(ctx, w, script.Key(r.Trace, r.actions))
	}
	calls, lost := script.Run(r.Trace)
	if lost != "" {
		return nil, loo.MissingTool(r.Trace, lost)
	}
	return replay.Expected(ctx, w, calls)
}

// final returns the state that a run leaves. One with an answer key is graded as
// a benchmark grades it, on all that it sent. Its failed calls are left out only
// if that misses the wanted state, and the run is not marked wrong.
func (r *run) final(ctx context.Context, w world.World, script loo.Script, want any) (any, error) {
	if r.actions != nil {
		var sent []trace.Call
		for _, c := range r.Calls() {
			sent = append(sent, trace.Call{Tool: c.Tool, Args: c.Args})
		}
		got, err := replay.Expected(ctx, w, script.Key(r.Trace, sent))
		if err != nil || !succeeded(r.Trace) || jsonval.Equal(got, want) {
			return got, err
		}
	}
	calls, _ := script.Run(r.Trace)
	return replay.Expected(ctx, w, calls)
}

// settle finds the expected state, and where each run leads.
func (k *task) settle(ctx context.Context, w world.World, script loo.Script, initial any) error {
	for _, r := range k.witnesses() {
		want, err := r.expected(ctx, w, script)
		if err != nil {
			return err
		}
		k.disputed = k.disputed || k.known && !jsonval.Equal(want, k.want)
		k.want = want
		k.known = !k.disputed
	}
	if !k.known {
		return nil
	}
	for _, r := range k.runs {
		got, err := r.final(ctx, w, script, k.want)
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
	var astray, disputed, unlabelled, taskless []string
	for _, k := range t.tasks {
		if k.disputed {
			disputed = append(disputed, k.id)
		}
		if k.known && k.witnesses()[0].actions == nil && k.witnesses()[0].Success == nil {
			unlabelled = append(unlabelled, k.id)
		}
		for _, r := range k.runs {
			if k.known && r.Success != nil && *r.Success && !r.reached {
				astray = append(astray, r.ID)
			}
			if r.Task == "" && t.Workflows == nil {
				taskless = append(taskless, r.ID)
			}
		}
	}
	warn := func(what string, ids []string, advice string) {
		if len(ids) > 0 {
			named := strings.Join(ids[:min(len(ids), mostNamed)], ", ")
			result.Warn(fmt.Sprintf("%s: %d, such as %s; %s", what, len(ids), named, advice))
		}
	}
	warn("successful traces whose own calls miss their expected state", astray, "check the answer key and the world")
	warn("tasks whose right runs end in different states", disputed, "they cannot be judged, so give each run its task and actions")
	warn("tasks with no answer key and no successful trace", unlabelled, "a pass there means that the workflows did what the agent did")
	warn("traces that name no task", taskless, "a rerun in other words would leak its answer, so give each a task")
	warn("traces with no request", t.unasked, "they were left out")
	if t.Workflows != nil {
		result.Warn(loo.NotHeldOut)
	}
}
