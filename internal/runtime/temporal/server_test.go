package temporal

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/parallel"
	"github.com/tracebench/tracebench/internal/runtime/engine"
	"github.com/tracebench/tracebench/internal/runtime/journal"
	"github.com/tracebench/tracebench/internal/runtime/running"
	"github.com/tracebench/tracebench/internal/testenv"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

func TestOnServer(t *testing.T) {
	address := testenv.Temporal(t)
	for name, test := range map[string]func(*testing.T, *team){
		"a paused run outlives its worker":    pausedRunOutlivesWorker,
		"a killed worker doubles no write":    killedWorkerDoublesNoWrite,
		"reports are those of a local run":    reportsAreLocal,
		"so are those of a resumed run":       resumedReportsAreLocal,
		"an id is safe to repeat":             idIsSafeToRepeat,
		"a forgotten id is refused":           forgottenIDIsRefused,
		"work that was cut off is not redone": cutOffWorkIsNotRedone,
		"an approval is for what was shown":   approvalIsForWhatWasShown,
		"a slip is taken back":                slipIsTakenBack,
		"a failed write waits for a person":   failedWriteWaits,
		"a gap between workers is read again": gapIsReadAgain,
		"calls go only to their own world":    callsGoToTheirWorld,
		"a terminated run keeps its writes":   terminatedRunKeepsWrites,
		"too large an output is refused":      largeOutputIsRefused,
		"a worker stops with its world":       workerStopsWithItsWorld,
		"a history holds no secret":           historyHoldsNoSecret,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newTeam(t, address))
		})
	}
}

var bothWrites = []string{"refund 1", "notify 1"}

func pausedRunOutlivesWorker(t *testing.T, m *team) {
	first := m.spawn(0)
	assert.Equal(t, []string{"order_id", "password"}, m.start(1, true, running.Reply{}).Waiting.Inputs)
	assert.Equal(t, engine.ForAnswer, m.resume(bring(1, "", false)).Waiting.For)
	paused := m.resume(bring(0, "late", false))
	require.Equal(t, engine.ForApproval, paused.Waiting.For)
	assert.Equal(t, json.Number(amount), paused.Waiting.Calls[0].Args["amount"])
	require.NoError(t, first.Process.Kill())
	require.Error(t, first.Wait())

	assert.Equal(t, paused, m.show())
	listed := func() bool {
		all, err := m.List(t.Context())
		return err == nil && len(all) == 1 && all[0].Status == running.RunWaiting
	}
	require.Eventually(t, listed, patience, 50*time.Millisecond)
	assert.Empty(t, m.shop.writes())

	m.spawn(0)
	assert.Equal(t, running.RunCompleted, m.resume(running.Reply{Yes: true}).Status)
	assert.Equal(t, bothWrites, m.shop.writes())
}

// clients is how many runs are under way at once in a crowd.
const clients = 16

// crowd does the runs numbered 1 to n, and returns their errors.
func crowd(n int, do func(n int) error) error {
	numbers := func(yield func(int) bool) {
		for i := 1; i <= n && yield(i); i++ {
		}
	}
	return errors.Join(slices.Collect(parallel.Map(numbers, clients, do))...)
}

func killedWorkerDoublesNoWrite(t *testing.T, m *team) {
	const runs = 200
	// Of 400 writes each worker makes about half, so this is midway.
	victim := m.spawn(runs / 2)
	m.spawn(0)
	m.Timeout = 5 * time.Second
	var made, notMade atomic.Int64
	require.NoError(t, crowd(runs, func(n int) error {
		report, err := m.Start(t.Context(), m.order(n, false), bring(n, "late", true))
		for err == nil && report.Waiting != nil {
			// This is the person, who looks in the shop's books.
			reply := running.Reply{Settle: engine.NotMade}
			count := &notMade
			if slices.Contains(m.shop.writes(), fmt.Sprint(report.Waiting.Calls[0].Tool, " ", n)) {
				reply = running.Reply{Settle: engine.Made, Result: map[string]any{"order_id": jsonval.Int(n)}}
				count = &made
			}
			count.Add(1)
			report, err = m.Resume(t.Context(), m.id(n), reply)
		}
		if err == nil && report.Status != running.RunCompleted {
			return errors.New(jsonval.Text(report))
		}
		return err
	}))
	var want []string
	for n := 1; n <= runs; n++ {
		want = append(want, fmt.Sprint("refund ", n), fmt.Sprint("notify ", n))
	}
	assert.ElementsMatch(t, want, m.shop.writes())
	require.Positive(t, made.Load(), "the write that the worker died in must wait for a person")
	assert.ErrorContains(t, victim.Wait(), "killed")
	t.Logf("%d writes; settled as made: %d, as not made: %d", len(m.shop.writes()), made.Load(), notMade.Load())
}

func reportsAreLocal(t *testing.T, m *team) {
	m.work()
	var logs []string
	log := func(t *trace.Trace) error {
		var line strings.Builder
		err := trace.Encode(&line, &trace.Record{Trace: *t})
		logs = append(logs, line.String())
		return err
	}
	m.Log = log
	local := running.Local{Journal: journal.Folder{Dir: t.TempDir()}, World: m.shop, Log: log}
	person := func(yes bool) running.Reply {
		reply := bring(1, "late", false)
		reply.Approve = func(_ context.Context, a engine.Approval) (bool, error) {
			logs = append(logs, jsonval.Text(a))
			return yes, nil
		}
		return reply
	}
	whole := bring(1, "late", true)
	cases := []struct {
		order running.Order
		reply running.Reply
		want  running.Status
	}{
		{m.order(1, false), whole, running.RunCompleted},
		{m.order(2, false), person(true), running.RunCompleted},
		{m.order(3, false), person(false), running.RunEscalated},
		{m.order(4, false), bring(1, "late", false), running.RunEscalated},
		{m.order(5, false), bring(1, "", true), running.RunEscalated},
		{m.order(6, false), bring(0, "late", true), running.RunEscalated},
		{m.order(7, false), bring(1, "no reason", true), running.RunEscalated},
		{m.order(8, true), bring(1, "late", false), running.RunWaiting},
		{running.Order{ID: m.id(9), Request: "hello"}, whole, running.RunUnrouted},
		{running.Order{ID: m.id(1), Workflows: []*workflow.Workflow{m.workflow}, DryRun: true}, whole, running.RunPlanned},
	}
	for i, c := range cases {
		var seen []string
		for _, runs := range []running.Runs{local, m} {
			logs = nil
			report, err := runs.Start(t.Context(), c.order, c.reply)
			require.NoError(t, err, i)
			assert.Equal(t, c.want, report.Status, i)
			report.Started = time.Time{}
			seen = append(seen, jsonval.Text([]any{report, report.HandsBack(), report.Undeclared, logs}))
		}
		assert.Equal(t, seen[0], seen[1], i)
	}
}

func resumedReportsAreLocal(t *testing.T, m *team) {
	m.shop.hook = func(_ context.Context, tool string) (any, error) {
		if tool == "refund" {
			return nil, errors.New("the gateway timed out")
		}
		return nil, nil
	}
	m.work()
	var seen []string
	m.Log = func(t *trace.Trace) error {
		for _, e := range t.Events {
			if e.Call != nil {
				e.Text = e.Call.Tool
			}
			seen = append(seen, e.Text)
		}
		return nil
	}
	local := running.Local{Journal: journal.Folder{Dir: t.TempDir()}, World: m.shop, Log: m.Log}
	made := bring(1, "", false)
	made.Settle = engine.Made
	made.Result = map[string]any{"order_id": jsonval.Int(1)}
	var stories [][]string
	for _, runs := range []running.Runs{local, m} {
		seen = nil
		_, err := runs.Start(t.Context(), m.order(1, true), running.Reply{})
		require.NoError(t, err)
		for _, reply := range []running.Reply{bring(1, "", false), bring(1, "late", false), bring(1, "", true), made} {
			report, err := runs.Resume(t.Context(), m.id(1), reply)
			require.NoError(t, err)
			report.Started = time.Time{}
			seen = append(seen, jsonval.Text(report))
		}
		assert.Contains(t, seen[len(seen)-1], running.RunCompleted)
		stories = append(stories, seen)
	}
	assert.Equal(t, stories[0], stories[1])
}

func idIsSafeToRepeat(t *testing.T, m *team) {
	stop := m.work()
	var first atomic.Int64
	require.NoError(t, crowd(6, func(int) error {
		report, err := m.Start(t.Context(), m.order(1, false), bring(1, "late", true))
		if err == nil && assert.Equal(t, running.RunCompleted, report.Status) && !report.Repeated {
			first.Add(1)
		}
		return err
	}))
	assert.EqualValues(t, 1, first.Load())
	stop()

	assert.True(t, m.start(1, false, bring(1, "late", true)).Repeated)
	_, err := m.Start(t.Context(), m.order(1, false), bring(2, "late", true))
	assert.ErrorContains(t, err, "another value of order_id")
	m.workflow.Nodes[0].Tool = "notify"
	_, err = m.Start(t.Context(), m.order(1, false), bring(1, "late", true))
	assert.ErrorContains(t, err, "another version of refund")
	_, err = m.Resume(t.Context(), m.id(2), running.Reply{})
	assert.ErrorIs(t, err, running.ErrNoRun)
	assert.Equal(t, bothWrites, m.shop.writes())
}

func forgottenIDIsRefused(t *testing.T, m *team) {
	m.work()
	m.start(1, false, bring(1, "late", true))
	// This is what the end of the retention does.
	_, err := m.client.WorkflowService().DeleteWorkflowExecution(t.Context(), &workflowservice.DeleteWorkflowExecutionRequest{
		Namespace: client.DefaultNamespace, WorkflowExecution: &commonpb.WorkflowExecution{WorkflowId: runPrefix + m.id(1)},
	})
	require.NoError(t, err)
	forgotten := func() bool {
		_, err := m.Show(t.Context(), m.id(1))
		return errors.Is(err, running.ErrNoRun)
	}
	require.Eventually(t, forgotten, patience, 200*time.Millisecond)
	_, err = m.Start(t.Context(), m.order(1, false), bring(1, "late", true))
	assert.ErrorContains(t, err, "was sent to Temporal before")
	elsewhere := m.Client
	elsewhere.Marks = journal.Folder{Dir: t.TempDir()}
	_, err = elsewhere.Start(t.Context(), m.order(1, false), bring(1, "late", true))
	assert.ErrorContains(t, err, "was sent to Temporal before")
	assert.Equal(t, bothWrites, m.shop.writes())
}

func cutOffWorkIsNotRedone(t *testing.T, m *team) {
	first, cutOff := context.WithCancel(t.Context())
	defer cutOff()
	ended := make(chan struct{})
	m.shop.hook = func(_ context.Context, tool string) (any, error) {
		if tool == "refund" {
			cutOff()
			<-ended
		}
		return nil, nil
	}
	m.Timeout = patience
	m.work()
	start := func(ctx context.Context) error {
		_, err := m.Start(ctx, running.Order{Workflows: []*workflow.Workflow{m.workflow}}, bring(1, "late", true))
		return err
	}
	assert.ErrorContains(t, start(first), "the run may go on")
	close(ended)
	refusal := start(t.Context())
	require.ErrorContains(t, refusal, "was cut off")
	_, command, _ := strings.Cut(refusal.Error(), "tracebench resume ")
	report, err := m.Resume(t.Context(), strings.Fields(command)[0], running.Reply{})
	require.NoError(t, err)
	assert.Equal(t, running.RunCompleted, report.Status)
	assert.Equal(t, bothWrites, m.shop.writes())

	// Once the caller knows of it, the same work is new work, also if several ask at once.
	const more = 3
	require.NoError(t, crowd(more, func(int) error { return start(t.Context()) }))
	assert.Len(t, m.shop.writes(), (1+more)*len(bothWrites))
}

// changeOrder has the shop answer with the order that is last put in the result.
func (m *team) changeOrder() *atomic.Value {
	var now atomic.Value
	m.shop.hook = func(_ context.Context, tool string) (any, error) {
		if tool == "get_order" {
			return now.Load(), nil
		}
		return nil, nil
	}
	return &now
}

func approvalIsForWhatWasShown(t *testing.T, m *team) {
	now := m.changeOrder()
	m.work()
	m.start(1, true, bring(1, "late", false))
	now.Store(order("paid", "99"))
	again := m.resume(running.Reply{Yes: true})
	require.Equal(t, running.RunWaiting, again.Status)
	assert.Equal(t, json.Number("99"), again.Waiting.Calls[0].Args["amount"])

	now.Store(order("refunded", "99"))
	assert.Equal(t, engine.Guard, m.resume(running.Reply{Yes: true}).Escalation.Kind)
	assert.Empty(t, m.shop.writes())
}

func slipIsTakenBack(t *testing.T, m *team) {
	m.work()
	asked := m.start(1, true, bring(1, "", false))
	_, err := m.Resume(t.Context(), m.id(1), bring(0, "laet", false))
	require.ErrorContains(t, err, "the run is as it was")
	assert.Equal(t, asked, m.show())
	assert.Equal(t, engine.ForApproval, m.resume(bring(0, "late", false)).Waiting.For)
	declined := m.resume(running.Reply{No: true})
	assert.Equal(t, engine.NotApproved, declined.Escalation.Kind)
	assert.False(t, declined.HandsBack())
	assert.Empty(t, m.shop.writes())
}

func failedWriteWaits(t *testing.T, m *team) {
	m.shop.hook = func(_ context.Context, tool string) (any, error) {
		if tool == "refund" {
			return nil, errors.New("the gateway timed out")
		}
		return nil, nil
	}
	m.work()
	report := m.start(1, false, bring(1, "late", true))
	require.Equal(t, engine.ForSettling, report.Waiting.For)
	assert.True(t, report.StoppedAfterWrite())
	assert.True(t, m.start(1, false, bring(1, "late", true)).Repeated)
	assert.True(t, m.resume(running.Reply{Yes: true}).Repeated)
	_, err := m.Resume(t.Context(), m.id(1), running.Reply{Settle: engine.Made})
	require.ErrorContains(t, err, "got no result")
	assert.Equal(t, []string{"refund 1"}, m.shop.writes())

	// A word about an earlier state of the run is not taken for this one.
	late, err := m.newSitting(m.id(1), []*workflow.Workflow{m.workflow}, running.Reply{Settle: engine.NotMade}, true)
	require.NoError(t, err)
	_, err = late.follow(t.Context(), reply{Turn: &late.turn})
	require.ErrorContains(t, err, "has moved on")

	settled := m.resume(running.Reply{Settle: engine.Made, Result: map[string]any{"order_id": jsonval.Int(1)}})
	assert.Equal(t, running.RunCompleted, settled.Status)
	assert.Equal(t, bothWrites, m.shop.writes())
}

func gapIsReadAgain(t *testing.T, m *team) {
	now := m.changeOrder()
	stop := m.work()
	m.fresh = time.Second
	reply := bring(1, "late", false)
	reply.Approve = func(context.Context, engine.Approval) (bool, error) {
		stop()
		now.Store(order("refunded", amount))
		// On a busy machine the run may have grown more patient by now, so the gap is as long as the run so far.
		time.Sleep(2*m.fresh + time.Since(m.show().Started))
		m.work()
		return true, nil
	}
	report := m.start(1, false, reply)
	require.Equal(t, running.RunEscalated, report.Status)
	assert.Equal(t, engine.Guard, report.Escalation.Kind)
	assert.Empty(t, m.shop.writes())
}

func callsGoToTheirWorld(t *testing.T, m *team) {
	fails := func(c Client, want string) {
		t.Helper()
		hasty := *c.Server
		hasty.workerWait = 0
		c.Server = &hasty
		_, err := c.Start(t.Context(), m.order(9, false), bring(9, "late", true))
		assert.ErrorContains(t, err, want)
	}
	fails(m.Client, "has this key")
	m.work()
	anyWorld := Client{Server: m.Server, Marks: m.Marks}
	_, err := anyWorld.Start(t.Context(), m.order(1, false), bring(1, "late", true))
	require.NoError(t, err)

	staging := namedTeam(t, m.address, m.name)
	staging.Worlds = []string{"staging"}
	fails(staging.Client, "has this world")
	staging.work()
	staging.start(2, false, bring(2, "late", true))
	fails(anyWorld, "have 2 worlds")
	_, err = staging.Start(t.Context(), m.order(1, false), bring(1, "late", true))
	assert.ErrorContains(t, err, running.OtherWorld)
	assert.Equal(t, bothWrites, m.shop.writes())
	assert.Equal(t, []string{"refund 2", "notify 2"}, staging.shop.writes())

	_, err = newTeam(t, m.address).Start(t.Context(), m.order(1, false), bring(1, "late", true))
	assert.ErrorContains(t, err, "sealed with another key")
}

func terminatedRunKeepsWrites(t *testing.T, m *team) {
	reached := make(chan struct{})
	release := make(chan struct{})
	defer close(release)
	m.shop.hook = func(_ context.Context, tool string) (any, error) {
		if tool == "notify" {
			close(reached)
			<-release
		}
		return nil, nil
	}
	m.Timeout = patience
	m.work()
	var client sync.WaitGroup
	client.Go(func() {
		_, err := m.Start(t.Context(), m.order(1, false), bring(1, "late", true))
		assert.Error(t, err)
	})
	<-reached
	assert.Equal(t, running.RunRunning, m.show().Status)
	require.NoError(t, m.client.TerminateWorkflow(t.Context(), runPrefix+m.id(1), "", "a test"))
	client.Wait()

	report := m.show()
	assert.True(t, report.StoppedAfterWrite())
	require.Len(t, report.Done, 2)
	assert.Equal(t, engine.Made, report.Done[0].Status)
	assert.Equal(t, engine.Unknown, report.Done[1].Status)
	_, err := m.Start(t.Context(), m.order(1, false), bring(1, "late", true))
	assert.ErrorContains(t, err, "Terminated")
	assert.Equal(t, bothWrites, m.shop.writes())
}

// A dying world answers nothing from its first call on.
type dying struct {
	shop
	dead *atomic.Bool
}

var errDead = errors.New("the shop has exited")

func (d dying) Call(context.Context, string, map[string]any) (any, error) {
	d.dead.Store(true)
	return nil, errDead
}

func (d dying) Tools(ctx context.Context) ([]trace.Tool, error) {
	if d.dead.Load() {
		return nil, errDead
	}
	return d.shop.Tools(ctx)
}

func workerStopsWithItsWorld(t *testing.T, m *team) {
	var client sync.WaitGroup
	client.Go(func() {
		_, err := m.Start(t.Context(), m.order(1, false), bring(1, "late", true))
		assert.NoError(t, err)
	})
	assert.ErrorIs(t, m.Work(t.Context(), Worker{World: dying{dead: &atomic.Bool{}}, Worlds: m.Worlds}), errDead)
	m.work()
	client.Wait()
	assert.Equal(t, bothWrites, m.shop.writes())
}

// noise returns text that does not compress.
func noise(size int) string {
	data := make([]byte, size)
	rand.Read(data)
	return base64.StdEncoding.EncodeToString(data)[:size]
}

func largeOutputIsRefused(t *testing.T, m *team) {
	now := m.changeOrder()
	m.work()
	now.Store(map[string]any{"status": "paid", "amount": noise(3 * mostPacked)})
	assert.Contains(t, m.start(1, false, bring(1, "late", true)).Escalation.Reason, "too much for Temporal")

	now.Store(map[string]any{"status": "paid", "amount": strings.Repeat("a ", mostArgs)})
	assert.Contains(t, m.start(2, false, bring(2, "late", true)).Escalation.Reason, "too much for Temporal")
	assert.Empty(t, m.shop.writes())
}
