// Package running is what surrounds the executor when one request is served:
// the choice of a workflow, the result, the log and the fallback.
package running

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/runtime/resolve"
	"github.com/tracebench/tracebench/internal/runtime/route"
	"github.com/tracebench/tracebench/internal/shell"
	"github.com/tracebench/tracebench/internal/workflow"
)

// Choose loads a workflow's file, or routes a request among a folder's. The
// workflow is nil if the general agent is needed.
func Choose(path, request string) (*workflow.Workflow, *harness.Dispatch, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		w, err := workflow.Load(path)
		return w, nil, err
	}
	if strings.TrimSpace(request) == "" {
		return nil, nil, fmt.Errorf("%s: got a folder and no request, want --request TEXT or one workflow's file", path)
	}
	all, err := workflow.LoadDir(path)
	if err != nil {
		return nil, nil, err
	}
	d := route.New(all).Route(request)
	return d.Workflow, &harness.Dispatch{Best: d.Best, RunnerUp: d.RunnerUp, Similarity: d.Similarity, Margin: d.Margin, Reason: d.Reason}, nil
}

// Unrouted is the result for a request that no workflow took.
func Unrouted() *harness.Execution {
	return &harness.Execution{Status: harness.RunUnrouted, Done: writes(nil), NotDone: writes(nil), Outputs: map[string]any{}}
}

// Summary is the result of one workflow's run.
func Summary(w *workflow.Workflow, r *execute.Report, dry bool) *harness.Execution {
	e := &harness.Execution{
		Workflow: w.Name, Status: harness.RunCompleted, Calls: len(r.Trace.Calls()),
		Done: writes(r.Done), NotDone: writes(r.NotDone), Outputs: map[string]any{},
	}
	for _, out := range r.Outputs {
		e.Outputs[out.Name] = out.Value
	}
	if stop := r.Escalation; stop != nil {
		e.Status = harness.RunEscalated
		e.Escalation = &harness.Escalation{Node: stop.Node, Kind: stop.Kind, Reason: stop.Reason, Rule: stop.Rule, Cure: cure(stop)}
	} else if dry {
		e.Status = harness.RunPlanned
	}
	return e
}

func writes(all []execute.Write) []harness.WriteCall {
	calls := make([]harness.WriteCall, len(all))
	for i, w := range all {
		calls[i] = harness.WriteCall{Node: w.Node, Tool: w.Tool, Args: w.Args, Status: w.Status}
	}
	return calls
}

func cure(stop *execute.Escalation) string {
	switch {
	case len(stop.Missing) > 0:
		return "Give --input " + strings.Join(stop.Missing, "=VALUE --input ") + "=VALUE."
	case errors.Is(stop.Cause, resolve.ErrNoAnswer):
		return "Give --answer " + stop.Node + "=VALUE."
	case errors.Is(stop.Cause, execute.ErrNoApprover):
		return "Give --yes, or run at a terminal."
	}
	return ""
}

// RequestVariable holds the request in the fallback's environment.
const RequestVariable = "TRACEBENCH_REQUEST"

// Fallback runs a shell command. The request is never part of the command, so
// no shell reads it as code.
func Fallback(ctx context.Context, command, request string, stdout, stderr io.Writer) error {
	cmd := shell.Foreground(ctx, command)
	cmd.Env = append(os.Environ(), RequestVariable+"="+request)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(request+"\n"), stdout, stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("the fallback command failed: %w", err)
	}
	return nil
}
