package compiler

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// A month is a long log of refunds, in which some runs may go otherwise.
type month struct {
	runs int
	// talks makes each a conversation, and not a request that states the whole job.
	talks bool
	// change alters a run, given its read and its write.
	change func(i int, run *trace.Trace, read, write *trace.Call)

	// read and held count the traces that the compiler took and kept.
	read, held int
}

const sampleOfMonth = 200

func (m *month) run(i int) *trace.Trace {
	order := fmt.Sprint("W", 10007+13*i)
	payment := fmt.Sprint("P", 90001+7*i)
	read := &trace.Call{Tool: "get_order", Args: map[string]any{"order": order}, HasOutput: true}
	read.Output = map[string]any{"payment": payment, "total": jsonval.Int(10 + i%50)}
	write := &trace.Call{Tool: "refund", Args: map[string]any{"payment": payment, "speed": "usual"}, HasOutput: true}
	write.Output = map[string]any{"ok": true}
	run := &trace.Trace{
		ID: fmt.Sprint("run-", i), Task: fmt.Sprint("task-", i), Success: new(true),
		Tools: []trace.Tool{
			{Name: "get_order", Effect: trace.Read}, {Name: "refund", Effect: trace.Write}, {Name: "resend", Effect: trace.Write},
		},
		Events: []trace.Event{{Role: trace.User, Text: "Please refund my order " + order}},
	}
	if m.talks {
		run.Events = append(run.Events, trace.Event{Role: trace.User, Text: "It came late and the box was broken as well"})
	}
	run.Events = append(run.Events, trace.Event{Call: read}, trace.Event{Call: write})
	if m.change != nil {
		m.change(i, run, read, write)
	}
	return run
}

func (m *month) stream(t *testing.T, workers int) *Build {
	t.Helper()
	traces := func(yield func(*trace.Trace, error) bool) {
		for i := 0; i < m.runs && yield(m.run(i), nil); i++ {
			m.read++
		}
	}
	log := Log{Traces: traces, Sample: sampleOfMonth, Keep: func(*trace.Trace) { m.held++ }}
	b, err := Stream(t.Context(), log, Options{Workers: workers})
	require.NoError(t, err)
	assert.Equal(t, m.runs, b.Tally.Traces)
	return b
}

func textOf(t *testing.T, b *Build) string {
	t.Helper()
	var all strings.Builder
	for _, w := range b.Workflows() {
		text, err := workflow.Marshal(w)
		require.NoError(t, err)
		all.Write(text)
	}
	return all.String()
}

func inBothForms(t *testing.T, m month, test func(*testing.T, *month)) {
	for _, m.talks = range []bool{false, true} {
		own := m
		t.Run(fmt.Sprint("talks=", m.talks), func(t *testing.T) { test(t, &own) })
	}
}

func TestARegularLogIsReadTwiceAndNotHeld(t *testing.T) {
	inBothForms(t, month{runs: 1000}, func(t *testing.T, m *month) {
		b := m.stream(t, 0)
		assert.InDelta(t, 2*m.runs, m.read, 1)
		assert.Equal(t, sampleOfMonth, m.held)
		require.Len(t, b.Workflows(), 1)
		w := b.Workflows()[0]
		assert.Equal(t, m.runs, w.Support.Traces)
		assert.Equal(t, m.runs, w.Support.Tasks)
		assert.Equal(t, m.runs, b.Tally.Intents[w.Name].Supporting.Jobs)
		assert.Len(t, b.Tally.Writing, m.runs)
		assert.Contains(t, textOf(t, b), `"usual"`)
		assert.NotContains(t, textOf(t, b), "total")
	})
}

func TestALateExceptionIsNoConstant(t *testing.T) {
	change := func(i int, _ *trace.Trace, read, write *trace.Call) {
		read.Output.(map[string]any)["speed"] = "usual"
		if i > 990 {
			read.Output.(map[string]any)["speed"] = "fast"
			write.Args["speed"] = "fast"
		}
	}
	inBothForms(t, month{runs: 1000, change: change}, func(t *testing.T, m *month) {
		b := m.stream(t, 0)
		assert.Contains(t, textOf(t, b), ".speed")
		assert.Equal(t, m.runs, b.Workflows()[0].Support.Traces)
	})
}

func TestLateRefusalsBecomeAGuard(t *testing.T) {
	change := func(i int, run *trace.Trace, read, _ *trace.Call) {
		if i > 900 && i%20 == 0 {
			read.Output.(map[string]any)["total"] = jsonval.Int(5000)
			run.Events[len(run.Events)-1] = trace.Event{Role: trace.Assistant, Text: "I cannot."}
		}
	}
	inBothForms(t, month{runs: 1000, change: change}, func(t *testing.T, m *month) {
		text := textOf(t, m.stream(t, 1))
		assert.Contains(t, text, ".total <= 59")
		assert.Less(t, m.held, m.runs/2)
		assert.Equal(t, text, textOf(t, m.stream(t, 4)))
	})
}

func TestALateRefusalInOtherWordsBecomesAGuard(t *testing.T) {
	change := func(i int, run *trace.Trace, read, _ *trace.Call) {
		late := i > 2900 && i%20 == 1
		if i%4 != 0 && !late {
			return
		}
		// These look-ups are so common that the refusals among them are nothing new.
		run.Events[0].Text = fmt.Sprint("What has become of ", read.Args["order"])
		run.Events[len(run.Events)-1] = trace.Event{Role: trace.Assistant, Text: "It stays as it is."}
		if late {
			read.Output.(map[string]any)["total"] = jsonval.Int(5000)
		}
	}
	m := &month{runs: 3000, change: change}
	assert.Contains(t, textOf(t, m.stream(t, 1)), ".total <= 59")
	assert.Less(t, m.held, m.runs/2)
}

func TestRefusalsThatNothingExplainsDoNotHideLaterOnes(t *testing.T) {
	change := func(i int, run *trace.Trace, read, _ *trace.Call) {
		late := i > 2900 && i%10 == 1
		if i%8 == 0 || late {
			run.Events[len(run.Events)-1] = trace.Event{Role: trace.Assistant, Text: "I cannot."}
		}
		if late {
			read.Output.(map[string]any)["total"] = jsonval.Int(5000)
		}
	}
	m := &month{runs: 3000, talks: true, change: change}
	assert.Contains(t, textOf(t, m.stream(t, 1)), ".total <= 59")
}

// Each change is to so few runs that the sample has none, and then they show in the workflow.
func TestWhatFewRunsShowIsNotMissed(t *testing.T) {
	const runs, changed = 4000, 4
	first := newSample(sampleOfMonth)
	for i := range runs {
		first.offer(i, nil)
	}
	isSampled := func(i int) bool { return slices.ContainsFunc(first.winners(), func(d drawn) bool { return d.at == i }) }
	var rare []int
	for i := runs - 1; len(rare) < changed; i-- {
		if !isSampled(i) {
			rare = append(rare, i)
		}
	}
	no := trace.Event{Role: trace.Assistant, Text: "I cannot."}
	for _, c := range []struct {
		has, lacks string
		change     func(run *trace.Trace, read, write *trace.Call)
	}{
		{lacks: "patterns", change: func(run *trace.Trace, _, _ *trace.Call) { run.Events = append(run.Events[:1], no) }},
		{has: "HUMAN", change: func(run *trace.Trace, _, _ *trace.Call) {
			asked := []trace.Event{{Role: trace.Assistant, Text: "Shall I?"}, {Role: trace.User, Text: "Yes"}}
			run.Events = slices.Insert(run.Events, 2, asked...)
		}},
		{has: "queued", change: func(_ *trace.Trace, _, write *trace.Call) {
			write.Output = map[string]any{"ok": true, "queued": true}
		}},
		{has: "irreversible", change: func(run *trace.Trace, _, _ *trace.Call) { run.Tools[1].Effect = trace.Irreversible }},
		{lacks: `"usual"`, change: func(run *trace.Trace, _, _ *trace.Call) {
			speed := map[string]any{"format": "password"}
			run.Tools[1].InputSchema = map[string]any{"properties": map[string]any{"speed": speed}}
		}},
		{lacks: `"usual"`, change: func(_ *trace.Trace, read, _ *trace.Call) {
			read.Output.(map[string]any)["password"] = "usual"
		}},
		{has: ".total <= 59", change: func(run *trace.Trace, read, _ *trace.Call) {
			run.Success = new(false)
			read.Output.(map[string]any)["total"] = jsonval.Int(5000)
		}},
	} {
		change := func(i int, run *trace.Trace, read, write *trace.Call) {
			if slices.Contains(rare, i) {
				c.change(run, read, write)
			} else if i%10 == 0 {
				// These failures must not crowd the others out.
				run.Success = new(false)
			}
		}
		text := textOf(t, (&month{runs: runs, change: change}).stream(t, 0))
		assert.Contains(t, text, c.has)
		assert.NotContains(t, text, cmp.Or(c.lacks, "\x00"))
	}
}

func TestALogThatIsSortedByTaskIsCompiled(t *testing.T) {
	change := func(i int, run *trace.Trace, _, _ *trace.Call) {
		if i < 3995 {
			run.Task = "one"
		}
	}
	assert.Len(t, (&month{runs: 4000, talks: true, change: change}).stream(t, 0).Workflows(), 1)
}

func TestALateIntentIsCompiled(t *testing.T) {
	change := func(i int, run *trace.Trace, _, write *trace.Call) {
		if i >= 600 {
			run.Events[0].Text = strings.Replace(run.Events[0].Text, "refund my", "send another receipt for", 1)
			write.Tool = "resend"
		}
	}
	inBothForms(t, month{runs: 1000, change: change}, func(t *testing.T, m *month) {
		support := map[string]int{}
		for _, w := range m.stream(t, 0).Workflows() {
			support[w.Name] = w.Support.Traces
		}
		assert.Equal(t, map[string]int{"refund": 600, "resend": 400}, support)
	})
}

func TestAWorkflowIsHeldToTheRunsThatWereOnlyTried(t *testing.T) {
	for against, stands := range map[int]bool{10: true, 1000: false} {
		b := (&month{runs: 300, talks: true}).stream(t, 0)
		s := &streamer{fitter: newFitter(b), tried: newTally(), against: map[string]int{"refund": against}}
		assert.Equal(t, stands, !s.refuseUnfit())
		assert.Equal(t, stands, len(b.Workflows()) == 1)
	}
}

func TestAFaultLateInALogEndsTheCompilation(t *testing.T) {
	bad := errors.New("line 301 is cut short")
	traces := func(yield func(*trace.Trace, error) bool) {
		for i := range 300 {
			if !yield((&month{}).run(i), nil) {
				return
			}
		}
		yield(nil, bad)
	}
	log := Log{Traces: traces, Sample: sampleOfMonth, Keep: func(*trace.Trace) {}}
	_, err := Stream(t.Context(), log, Options{})
	assert.ErrorIs(t, err, bad)
}
