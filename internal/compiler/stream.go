package compiler

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/compiler/synth"
	"github.com/tracebench/tracebench/internal/parallel"
	"github.com/tracebench/tracebench/trace"
)

const (
	// enoughExamples is more than the search for one intent looks at.
	enoughExamples = 150
	// enoughAlike is the number of like counterexamples, or like oddities, that are learnt from.
	enoughAlike = 30
	// mostSought bounds the traces that are held only to have more examples of a kind.
	mostSought = 10_000
	// stride is how many times more traces are tried between one compilation and the next.
	stride = 4
	// longStep takes longer than the search for programs, whose memory is then better freed.
	longStep = 10_000
	// mostChanges bounds the times that the check starts again, since each may cost a pass.
	mostChanges = 8
)

// A Log is more traces than are held at once.
type Log struct {
	// Traces yields the same each time, and stops at the first error.
	Traces iter.Seq2[*trace.Trace, error]
	// Sample is the number of traces from which the first workflows are compiled.
	Sample int
	// Keep is called for each trace that is held, and may make it smaller.
	Keep func(*trace.Trace)
}

// Stream compiles a sample of a log, and tries every other trace on the result.
// It holds those that are new, rare or contradict a workflow, and compiles again.
// The log is read round and round, until all of it has met the same workflows.
func Stream(ctx context.Context, log Log, opts Options) (*Build, error) {
	s := &streamer{ring: &ring{traces: log.Traces}, log: log, isHeld: map[int]bool{}}
	defer s.ring.close()
	first := newSample(log.Sample)
	effects := declaredEffects{}
	for at, t := range s.ring.take(math.MaxInt) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		first.offer(at, t)
		effects.add(t)
	}
	for _, d := range first.winners() {
		s.hold(d.at, d.trace)
	}
	s.compiler = New(effects.settle(opts))
	if err := s.compile(ctx); err != nil {
		return nil, err
	}
	if err := s.goRound(ctx); err != nil {
		return nil, err
	}
	if s.refuseUnfit() {
		// The runs of those intents were counted as covered.
		s.changes = mostChanges
		s.startAgain()
		if err := s.goRound(ctx); err != nil {
			return nil, err
		}
	}
	s.sumUp()
	return s.Build, s.Tally.check()
}

type streamer struct {
	*fitter
	ring     *ring
	log      Log
	compiler *Compiler

	held   []*trace.Trace
	isHeld map[int]bool
	// taught counts the traces that were held for each lesson, and sought those held as mere examples.
	taught map[lesson]int
	sought int

	// procedures is what the workflows do. They have been the same since the ring gave so many traces.
	procedures     map[string]string
	since, changes int
	// tried counts the traces since then that are not held, and against their contradictions by intent.
	tried   *Tally
	against map[string]int
	// unheeded has the intents with a counterexample that came too late to be learnt from.
	unheeded map[string]bool
}

// goRound returns when every trace has met the same workflows.
func (s *streamer) goRound(ctx context.Context) error {
	for step := s.log.Sample; s.ring.left(s.since) > 0; step = min(stride*step, math.MaxInt32/stride) {
		if step >= longStep {
			s.compiler.learner.Forget()
		}
		held := len(s.held)
		s.try(ctx, min(step, s.ring.left(s.since)))
		if err := ctx.Err(); err != nil {
			return err
		}
		if len(s.held) == held {
			continue
		}
		if err := s.compile(ctx); err != nil {
			return err
		}
	}
	return s.ring.err
}

func (s *streamer) hold(at int, t *trace.Trace) {
	s.log.Keep(t)
	s.held = append(s.held, t)
	s.isHeld[at] = true
}

// compile builds from what is held, and starts the check again if that changed a workflow.
func (s *streamer) compile(ctx context.Context) error {
	if s.ring.err != nil {
		return s.ring.err
	}
	s.fitter = nil // The last build is not needed, and is as large as the next.
	b, err := s.compiler.compile(ctx, s.held)
	if err != nil {
		return err
	}
	s.fitter = newFitter(b)
	if s.tried == nil || !maps.Equal(b.procedures(), s.procedures) {
		s.startAgain()
	}
	return nil
}

func (s *streamer) startAgain() {
	s.procedures = s.Build.procedures()
	s.since = s.ring.given
	s.changes++
	s.tried = newTally()
	s.against = map[string]int{}
	s.unheeded = map[string]bool{}
	s.taught = map[lesson]int{}
}

// procedures gives each intent that recurs a text, which is the same while its workflow does the same.
func (b *Build) procedures() map[string]string {
	all := map[string]string{}
	for _, in := range b.Intents {
		if in.Workflow == nil {
			continue
		}
		var text strings.Builder
		fmt.Fprintln(&text, in.Workflow.Patterns, in.Workflow.Courtesies)
		for _, n := range in.Workflow.Nodes {
			fmt.Fprintln(&text, n.ID, n.Tool, slices.Sorted(maps.Keys(n.Args)), n.Exprs())
		}
		all[in.Name] = text.String()
	}
	return all
}

// try takes the next traces, and holds or counts each.
func (s *streamer) try(ctx context.Context, n int) {
	type placed struct {
		at    int
		trace *trace.Trace
		fit   *fit
	}
	others := func(yield func(placed) bool) {
		for at, t := range s.ring.take(n) {
			if ctx.Err() != nil || !s.isHeld[at] && !yield(placed{at: at, trace: t}) {
				return
			}
		}
	}
	for p := range parallel.Map(others, s.compiler.opts.Workers, func(p placed) placed {
		p.fit = s.fit(p.trace)
		return p
	}) {
		if s.wants(p.fit.lessons) {
			s.hold(p.at, p.trace)
			continue
		}
		s.tried.add(s.fitter, p.fit)
		for _, l := range p.fit.lessons {
			if l.kind == contradiction {
				s.against[l.intent]++
			}
			if s.changes > mostChanges && (l.kind == contradiction || l.kind == refusal || l.kind == novelty) {
				s.unheeded[l.intent] = true
			}
		}
	}
}

// wants reports whether too few traces are held yet for one of some lessons.
func (s *streamer) wants(lessons []lesson) bool {
	if s.changes > mostChanges {
		return false
	}
	for _, l := range lessons {
		example := l.kind == unknown || l.kind == unlike || l.kind == thin
		most := enoughAlike
		switch l.kind {
		case unknown:
			most = enoughExamples
		case thin:
			most = enoughExamples - len(s.byName[l.intent].Jobs)
		}
		if s.taught[l] >= most || example && s.sought >= mostSought {
			continue
		}
		s.taught[l]++
		if example {
			s.sought++
		}
		return true
	}
	return false
}

// refuseUnfit holds each workflow to all the traces, and reports whether that cost any.
func (s *streamer) refuseUnfit() (refused bool) {
	for i := range s.Intents {
		in := &s.Intents[i]
		against := s.against[in.Name] + len(in.Jobs) - len(in.Support)
		all := against + s.tried.of(in.Name).Supporting.Jobs + len(in.Support)
		reason := ""
		switch {
		case in.Workflow == nil:
			continue
		case !synth.Tolerable(against, all):
			reason = fmt.Sprintf("no one procedure fits: the best contradicts %d of %d jobs", against, all)
		case s.unheeded[in.Name]:
			reason = "later traces kept changing what was learnt; compile a shorter period"
		default:
			continue
		}
		in.Outcome = Outcome{Cause: Unexplained, Reason: reason}
		refused = true
	}
	s.fitter = newFitter(s.Build)
	return refused
}

// sumUp makes the build speak of all traces, held or not.
func (s *streamer) sumUp() {
	s.Tally = s.tried
	s.Tally.addBuild(s.Build)
	for _, in := range s.Intents {
		if in.Workflow == nil {
			continue
		}
		all, support := s.Tally.of(in.Name).Supporting, &in.Workflow.Support
		support.Traces = max(support.Traces, all.Traces)
		support.Tasks = max(support.Tasks, all.Tasks())
		if n := s.against[in.Name]; n > 0 {
			in.Workflow.Notes = append(in.Workflow.Notes, fmt.Sprintf("jobs that were only checked, and did something else: %d", n))
		}
	}
}
