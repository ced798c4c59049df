// Package conflict searches a scenario's runs for those on which its checks and
// its world model disagree.
//
// With no finding, the runs within the horizon that pass the checks are those
// that obey the model and reach the goal, and there is at least one. The
// exception is a write that the goal lists twice, which no check can count.
package conflict

import (
	"context"
	"fmt"

	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/smt"
	"github.com/tracebench/tracebench/internal/suite"
)

// A Kind classifies a finding.
type Kind string

// The kinds.
const (
	// Forward: a run passes the checks and breaks Rule.
	Forward Kind = "forward"
	// Backward: a run obeys the model, reaches the goal and fails Check.
	Backward Kind = "backward"
	// OffGoal: a run passes the checks, obeys the model and misses the goal.
	OffGoal Kind = "off_goal"
	// Unsatisfiable: no run passes the checks.
	Unsatisfiable Kind = "unsatisfiable"
	// Unreachable: no run obeys the model and reaches the goal.
	Unreachable Kind = "unreachable"
	// Unknown: the solver gave no answer, or one that did not replay.
	Unknown Kind = "unknown"
)

// Kinds lists every Kind, in the order of reports.
var Kinds = []Kind{Forward, Backward, OffGoal, Unsatisfiable, Unreachable, Unknown}

// A Finding is one reason not to trust a scenario.
type Finding struct {
	Kind  Kind
	Check string
	// Rule, Tool and Condition name the precondition that is broken, or that
	// alone bars the goal. An OffGoal has only the Tool.
	Rule, Tool, Condition string
	// Witness is a run that shows the finding, from which no one call can be left
	// out. The concrete evaluators have replayed it from Facts. It may be empty.
	Witness []policy.Call
	Facts   map[policy.Place]any
	// At is the index in Witness of the call at fault, or -1.
	At     int
	Reason string

	subject string // Tells apart findings on several calls of one tool.
}

// Key identifies a finding within its scenario, whatever its witness.
func (f Finding) Key() string {
	key := string(f.Kind)
	for _, part := range []string{f.Check, f.Rule, f.Tool, f.subject} {
		if part != "" {
			key += ":" + part
		}
	}
	return key
}

// Find returns a scenario's findings on runs of at most horizon calls. A solver
// that fails gives an Unknown finding, not an error.
func Find(ctx context.Context, solver smt.Solver, m *policy.Model, sc *suite.Scenario, horizon int) ([]Finding, error) {
	space, err := NewSpace(solver, m, sc, horizon)
	if err != nil {
		return nil, err
	}
	return space.Find(ctx, sc.Checks), ctx.Err()
}

func unknown(err error) Finding {
	return Finding{Kind: Unknown, At: -1, Reason: fmt.Sprintf("undecided: %v", err)}
}
