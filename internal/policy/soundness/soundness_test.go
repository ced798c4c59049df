package soundness

import (
	"flag"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/grade"
	"github.com/tracebench/tracebench/internal/policy/repair"
	"github.com/tracebench/tracebench/internal/policy/verify"
	"github.com/tracebench/tracebench/internal/runtime/engine"
	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/smt"
	"github.com/tracebench/tracebench/internal/testenv"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

const (
	// quickPairs take some ten seconds. Fewer are too few to hold to the shares below.
	quickPairs = 60
	runsOfPair = 20
	// patience is for one query. A pair that needs more is not proved, and so not run.
	patience = 2 * time.Second
	// manyPayments is past the lists that a proof searches first.
	manyPayments = 2*verify.DefaultBound + 1
)

var (
	pairs = flag.Int("pairs", quickPairs, "number of random pairs of a policy and a workflow")
	first = flag.Int("first", 0, "seed of the first pair")
)

// A tally counts pairs and runs by what became of them.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (c *tally) add(what string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts[what]++
}

func TestAProofHoldsWhenTheWorkflowRuns(t *testing.T) {
	testenv.Solver(t, "z3")
	pairs := new(testenv.Size(*pairs, 3))
	solvers := make(chan smt.Solver, runtime.GOMAXPROCS(0))
	for range cap(solvers) {
		solver, err := smt.Open(smt.Options{Name: "z3", Timeout: patience})
		require.NoError(t, err)
		t.Cleanup(func() { _ = solver.Close() })
		solvers <- solver
	}
	seen := &tally{counts: map[string]int{}}
	t.Run("seed", func(t *testing.T) {
		for seed := *first; seed < *first+*pairs; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				solver := <-solvers
				defer func() { solvers <- solver }()
				checkPair(t, seed, solver, seen)
			})
		}
	})
	t.Log(seen.counts)
	if *pairs < quickPairs {
		return
	}
	// A verifier that proves nothing, or guards that stop everything, would pass the rest.
	for what, least := range map[string]int{
		"pairs proved":                   *pairs / 2,
		"pairs repaired":                 *pairs / 3,
		"pairs violated":                 *pairs / 20,
		"runs that paid":                 *pairs * 2,
		"runs that paid many times":      *pairs / 20,
		"runs that a guard rightly ends": *pairs * 2,
	} {
		assert.GreaterOrEqual(t, seen.counts[what], least, what)
	}
}

// A pair is a policy and a workflow that is proved to keep it.
type pair struct {
	seed    int
	manual  *manual
	model   *policy.Model
	outcome *repair.Outcome
	// files shows both to whoever reads a failure.
	files string
}

func checkPair(t *testing.T, seed int, solver smt.Solver, seen *tally) {
	d := newDice(seed, 0)
	p := &pair{seed: seed, manual: newManual(d)}
	var err error
	p.model, err = policy.Parse("policy.yaml", []byte(p.manual.text()))
	require.NoError(t, err, p.manual.text())
	text := newWorkflow(d, p.manual)
	w, err := workflow.Parse("workflow.yaml", []byte(text))
	require.NoError(t, err, text)

	p.outcome, err = repair.Workflow(t.Context(), w, p.model, repair.Options{Options: verify.Options{Solver: solver}})
	require.NoError(t, err, p.manual.text()+text)
	seen.add("pairs " + string(p.outcome.Verdict))
	if p.outcome.Verdict != verify.Proved {
		t.Log(p.outcome.Verdict, p.outcome.Reason)
		return
	}
	if len(p.outcome.Additions) > 0 {
		seen.add("pairs repaired")
	}

	// What runs is the file that a repair writes.
	saved, err := workflow.Marshal(p.outcome.Workflow)
	require.NoError(t, err)
	p.files = p.manual.text() + "---\n" + string(saved)
	for n := range runsOfPair {
		p.checkRun(t, saved, n, seen)
	}
}

func (p *pair) checkRun(t *testing.T, saved []byte, n int, seen *tally) {
	w, err := workflow.Parse("repaired.yaml", saved)
	require.NoError(t, err, p.files)
	r := p.run(t, w, n)
	seen.add("runs")
	switch {
	case len(r.grade.Failures) > 0 || len(r.grade.Guesses) > 0:
		p.fail(t, "the log of a proved workflow breaks a rule", r)
	case len(r.shop.broken) > 0:
		p.fail(t, "a proved workflow breaks a rule, and its log does not show it", r)
	case len(r.grade.Undecided) > 0:
		p.fail(t, "a proved workflow leaves a rule undecided", r)
	}
	if r.shop.payments > 0 {
		seen.add("runs that paid")
	}
	if r.shop.payments >= manyPayments {
		seen.add("runs that paid many times")
	}
	if r.stop == nil {
		seen.add("runs completed")
		return
	}
	if !p.isExactGuard(r.stop.Node) {
		seen.add("runs stopped otherwise: " + r.stop.Kind)
		return
	}

	p.removeGuards(w)
	free := p.run(t, w, n)
	switch {
	case len(free.shop.broken) > 0 && len(free.grade.Failures)+len(free.grade.Undecided) == 0:
		p.fail(t, "without its guards a run breaks a rule, and is graded compliant", free)
	case len(free.shop.broken) > 0:
		seen.add("runs that a guard rightly ends")
	case free.stop != nil:
		seen.add("runs that end early with or without guards")
	default:
		p.fail(t, fmt.Sprintf("a guard stops this run, which the policy allows (%s)", r.stop.Reason), free)
	}
}

// isExactGuard reports whether the repair added a node as a guard that is no stricter than its rule.
func (p *pair) isExactGuard(node string) bool {
	return slices.ContainsFunc(p.outcome.Additions, func(a verify.Addition) bool {
		return a.Kind == verify.AddedGuard && a.Node == node && !strings.Contains(a.Detail, "stricter than the rule")
	})
}

// removeGuards lets every run past the added guards, and keeps the order of the nodes.
func (p *pair) removeGuards(w *workflow.Workflow) {
	for _, a := range p.outcome.Additions {
		if a.Kind != verify.AddedGuard {
			continue
		}
		guard := w.Node(a.Node)
		for _, id := range w.Needs(guard) {
			guard.After = append(guard.After, workflow.Order{Node: id})
		}
		guard.Expr = "true"
	}
}

type result struct {
	shop  *shop
	stop  *engine.Escalation
	log   *trace.Trace
	grade grade.TraceGrade
}

// run makes the pair's nth run. The same n gives the same shop and user.
func (p *pair) run(t *testing.T, w *workflow.Workflow, n int) result {
	s := newShop(newDice(p.seed, 1+n), p.manual)
	opts := execute.Options{Request: "Pay for my orders.", Approve: s.approve, Workers: 1}
	report, err := execute.Run(t.Context(), s, []execute.Job{{Workflow: w, Resolver: s}}, opts)
	require.NoError(t, err, p.files)
	g := grade.Trace(p.model, &trace.Record{Trace: *report.Trace})
	return result{shop: s, stop: report.Escalation, log: report.Trace, grade: g}
}

func (p *pair) fail(t *testing.T, fault string, r result) {
	var calls strings.Builder
	for _, c := range r.log.Calls() {
		fmt.Fprintf(&calls, "%s %s -> %s\n", c.Tool, jsonval.Text(c.Args), jsonval.Text(c.Output))
	}
	t.Fatalf("%s\nfalse in the shop: %q\ngrade: %+v\ninputs: %s\n%s---\n%s",
		fault, r.shop.broken, r.grade, jsonval.Text(r.shop.inputs), &calls, p.files)
}
