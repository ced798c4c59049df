package temporal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/tracebench/tracebench/internal/llm"
	"github.com/tracebench/tracebench/internal/runtime/engine"
	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/runtime/journal"
	"github.com/tracebench/tracebench/internal/runtime/running"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// A Client keeps runs in Temporal. It answers their questions, and workers make their calls.
type Client struct {
	*Server
	// Worlds names the world as its workers do. If it is empty, a new run takes
	// the only one that has workers, and an old one keeps its own.
	Worlds []string
	// Marks is a folder on this machine. It has the ids that were sent from here,
	// and the runs with no id that nobody has had a report of.
	Marks journal.Folder
	// Timeout bounds one call.
	Timeout time.Duration
	// Log, if set, is given a run's trace when it ends.
	Log func(*trace.Trace) error
	// Slow, if set, is called when a run has been silent for long, as when all its workers have gone.
	Slow func(id string)
}

var _ running.Runs = Client{}

// A workflow's id is a prefix and the run's id. A dry run takes no run's id, and is not listed.
const (
	runPrefix = "tracebench/"
	dryPrefix = "tracebench-dry/"
	// dryRunLife ends a dry run that was left waiting.
	dryRunLife = 24 * time.Hour
	// slowAfter is twice the time that Temporal takes to pass a lost worker's run to another.
	slowAfter = 10 * time.Second
)

// A sitting is one caller's turn at a run: up to its end, or its next wait.
type sitting struct {
	Client
	answerer
	id, workflowID string
	turn           turn
	// work is the key of the run's mark, or empty if it was given an id.
	work string
}

func (c Client) newSitting(id string, workflows []*workflow.Workflow, r running.Reply, pause bool) (*sitting, error) {
	s := &sitting{Client: c, id: id, workflowID: runPrefix + id}
	s.answerer = answerer{workflows: workflows, approve: r.Approve, given: map[string]any{}}
	s.turn = turn{
		Caller: rand.Text(), Timeout: cmp.Or(c.Timeout, execute.DefaultTimeout), Pause: pause,
		Fresh: c.fresh, No: r.No, Settle: r.Settle, Result: r.Result,
	}
	if len(c.Worlds) > 0 {
		s.turn.Queue = c.key.queue(c.Worlds)
	}
	for job, w := range workflows {
		var from running.Source
		if r.Source != nil {
			var err error
			from, err = r.Source(job, w)
			if err != nil {
				return nil, err
			}
		}
		s.turn.Sources = append(s.turn.Sources, source{Inputs: from.Inputs, Resolves: from.Resolver != nil})
		s.resolvers = append(s.resolvers, from.Supplier(pause))
	}
	return s, nil
}

// see ties a yes and a settlement to what the run showed when the caller came.
func (s *sitting) see(at standing, r running.Reply) {
	s.turn.Seen = at.Rest
	s.turn.ApproveAll = r.Yes && r.Shown == "" && !at.ShowedApproval
	s.turn.CanApprove = s.turn.ApproveAll || r.Approve != nil || s.turn.Pause
	if shown := at.waiting(); r.Yes && shown != nil {
		s.turn.Yes = cmp.Or(r.Shown, shown.Key)
	}
}

// Start is as in running.Runs.
func (c Client) Start(ctx context.Context, o running.Order, r running.Reply) (*running.Report, error) {
	known := o.ID != "" && !o.DryRun
	unnamed := o.ID == "" && !o.DryRun && len(o.Workflows) > 0
	o.ID = cmp.Or(o.ID, running.NewID())
	if err := journal.CheckID(o.ID); err != nil {
		return nil, err
	}
	var sent *receipt
	if known {
		var err error
		sent, err = c.openReceipt(ctx, o.ID)
		if err != nil {
			return nil, err
		}
		defer sent.release()
		old, err := c.load(ctx, o.ID)
		if err == nil {
			return c.repeat(ctx, sent, old, o, r)
		}
		if !errors.Is(err, running.ErrNoRun) {
			return nil, err
		}
		if err := sent.refuseForgotten(); err != nil {
			return nil, err
		}
	}
	s, err := c.newSitting(o.ID, o.Workflows, r, o.Pause)
	if err != nil {
		return nil, err
	}
	s.see(standing{}, r)
	s.turn.Queue, err = s.findWorker(ctx, s.turn.Queue)
	if err != nil {
		return nil, err
	}
	if unnamed {
		return s.startUnnamed(ctx, o)
	}
	err = s.begin(ctx, o)
	if _, taken := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); taken {
		old, err := c.load(ctx, o.ID)
		if err != nil {
			return nil, err
		}
		return c.repeat(ctx, sent, old, o, r)
	}
	if err != nil {
		return nil, err
	}
	if err := sent.keep(ctx); err != nil {
		return nil, s.lostTouch(err)
	}
	return s.follow(ctx, reply{Answer: &answer{}})
}

func (s *sitting) begin(ctx context.Context, o running.Order) error {
	options := client.StartWorkflowOptions{
		TaskQueue:                                s.key.queue(nil),
		WorkflowIDReusePolicy:                    enumspb.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
		WorkflowExecutionErrorWhenAlreadyStarted: true,
	}
	if o.DryRun {
		s.workflowID = dryPrefix + running.NewID()
		options.WorkflowExecutionTimeout = dryRunLife
	}
	options.ID = s.workflowID
	first := opening{ID: o.ID, Routing: o.Routing, Started: time.Now(), Salt: rand.Text(), First: s.turn}
	first.Work = s.work
	first.Setup = engine.Setup{
		Workflows: o.Workflows, Declared: o.Declared, Request: o.Request, Clock: o.Clock,
		DryRun: o.DryRun, Pause: o.Pause, Policy: o.Policy,
	}
	if !fits(first) {
		return fmt.Errorf("got a workflow and inputs of %w", errLarge)
	}
	if _, err := s.client.ExecuteWorkflow(ctx, options, workflowType, first); err != nil {
		return s.lostTouch(err)
	}
	return nil
}

func (c Client) repeat(
	ctx context.Context, sent *receipt, old *stored, o running.Order, r running.Reply,
) (*running.Report, error) {
	if err := sent.keep(ctx); err != nil {
		return nil, err
	}
	kept := old.Setup
	kept.Workflows = nil
	for _, w := range old.Setup.Workflows {
		kept.Workflows = append(kept.Workflows, engine.Withhold(w))
	}
	if other := running.OtherWork(kept, o); other != "" {
		return nil, running.Reused(o.ID, other)
	}
	s, err := c.newSitting(o.ID, o.Workflows, r, o.Pause || kept.Pause || old.standing.Report != nil)
	if err != nil {
		return nil, err
	}
	if s.turn.Queue != "" && s.turn.Queue != old.First.Queue {
		return nil, running.Reused(o.ID, running.OtherWorld)
	}
	s.turn.AllInputs = true
	return s.goOn(ctx, old, r)
}

// Resume is as in running.Runs.
func (c Client) Resume(ctx context.Context, id string, r running.Reply) (*running.Report, error) {
	old, err := c.load(ctx, id)
	if err != nil {
		return nil, err
	}
	s, err := c.newSitting(id, old.Setup.Workflows, r, true)
	if err != nil {
		return nil, err
	}
	s.work = old.Work
	return s.unmark(s.goOn(ctx, old, r))
}

func (s *sitting) goOn(ctx context.Context, old *stored, r running.Reply) (*running.Report, error) {
	at := old.standing
	s.see(at, r)
	if other := old.otherInputs(at, &s.turn); other != "" {
		return nil, running.Reused(s.id, other)
	}
	if old.wasCutOff() {
		const format = "the run %s cannot go on: Temporal has it as %s; %s lists its writes"
		return nil, fmt.Errorf(format, s.id, old.status, s.showCommand())
	}
	if at.isOver(&s.turn) {
		if r.Settle != "" {
			return nil, fmt.Errorf("%s: the run has no write to settle", s.id)
		}
		at.Report.Repeated = true
		return at.Report, nil
	}
	s.turn.Queue = cmp.Or(s.turn.Queue, at.Queue, old.First.Queue)
	if _, err := s.findWorker(ctx, s.turn.Queue); err != nil {
		return nil, err
	}
	return s.follow(ctx, reply{Turn: &s.turn})
}

// follow sends a reply, and answers what the run asks until it ends or must wait.
func (s *sitting) follow(ctx context.Context, next reply) (*running.Report, error) {
	for {
		out, err := s.send(ctx, next)
		if err != nil {
			return nil, s.lostTouch(err)
		}
		if out.Refused != "" && (out.Caller == s.turn.Caller || out.Report == nil) {
			return nil, errors.New(out.Refused)
		}
		if out.Ask == nil {
			return s.conclude(out)
		}
		value, err := s.answer(ctx, out.Ask, out.Report.Waiting.Key)
		switch {
		case errors.Is(err, execute.ErrWait):
			return s.conclude(out)
		case ctx.Err() != nil, llm.Fatal(err):
			// What failed was not the run, so it is left waiting.
			return out.Report, cmp.Or(ctx.Err(), err)
		}
		next = reply{Answer: &answer{Caller: s.turn.Caller, Rest: out.Rest, Value: value, Error: toRemote(err)}}
	}
}

func (s *sitting) send(ctx context.Context, r reply) (out outcome, err error) {
	if s.Slow != nil {
		timer := time.AfterFunc(slowAfter, func() { s.Slow(s.id) })
		defer timer.Stop()
	}
	update, err := s.client.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
		WorkflowID: s.workflowID, UpdateName: replyUpdate, Args: []any{r},
		WaitForStage: client.WorkflowUpdateStageCompleted,
	})
	if err == nil {
		err = update.Get(ctx, &out)
	}
	// The run ended before the update reached it.
	if _, closed := errors.AsType[*serviceerror.NotFound](err); closed {
		err = s.client.GetWorkflow(ctx, s.workflowID, "").Get(ctx, &out)
	}
	return out, err
}

func (s *sitting) lostTouch(err error) error {
	return fmt.Errorf("%w; the run may go on in Temporal: see %s", err, s.showCommand())
}

func (s *sitting) showCommand() string {
	return fmt.Sprintf("`tracebench runs %s --temporal %s`", s.id, s.address)
}

func (s *sitting) conclude(out outcome) (*running.Report, error) {
	var err error
	if out.Lacks != "" {
		err = errors.New(out.Lacks)
	}
	report := out.Report
	report.Undeclared = out.Undeclared
	if out.Declined {
		report.Escalation.Cause = engine.ErrDeclined
	}
	report.Repeated = out.Caller != s.turn.Caller && report.Status != running.RunWaiting
	if s.Log == nil || out.Trace == "" || report.Repeated {
		return report, err
	}
	record, failed := trace.Decode([]byte(out.Trace))
	if failed == nil {
		failed = s.Log(&record.Trace)
	}
	if failed != nil {
		err = errors.Join(err, fmt.Errorf("the run was not logged: %w", failed))
	}
	return report, err
}
