package grade

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/trace"
)

const refundPolicy = `
format: tracebench-policy
version: 1
name: refunds
state:
  seen: {type: map, of: bool, initial: false}
  refunded: {type: map, of: bool, initial: false}
  mails: {type: int, initial: 0}
  latest: {type: id, initial: ""}
rules:
  read-first: {says: Read the order first.}
  once: {says: Refund an order once.}
  latest-read: {says: Read the order that was picked last.}
tools:
  get:
    args: {id: id}
    effects: [{set: 'seen[args.id]', to: true}]
  refund:
    writes: true
    args: {id: id}
    requires: [{rule: read-first, that: 'seen[args.id]'}, {rule: once, that: '!refunded[args.id]'}]
    effects: [{set: 'refunded[args.id]', to: true}]
  mail:
    requires: [{rule: once, that: mails < 1}]
    effects: [{set: mails, to: mails + 1}]
  pick:
    args: {id: id}
    effects: [{set: latest, to: args.id}]
  close:
    requires: [{rule: latest-read, that: 'seen[latest]'}]
`

// gradeOf grades calls that are written as "get A". One that starts with + is sent
// with the one before it, and what follows ! is its error.
func gradeOf(t *testing.T, calls ...string) (TraceGrade, []string) {
	t.Helper()
	m, err := policy.Parse("refunds.yaml", []byte(refundPolicy))
	require.NoError(t, err)
	var events []string
	for _, call := range calls {
		call, parallel := strings.CutPrefix(call, "+")
		call, failure, _ := strings.Cut(call, "!")
		tool, id, _ := strings.Cut(call, " ")
		const layout = `{"call": %q, "args": {"id": %q}, "parallel": %t, "error": %q}`
		events = append(events, fmt.Sprintf(layout, tool, id, parallel, failure))
	}
	g := Trace(m, recordOf(t, events...))
	var failures []string
	for _, f := range g.Failures {
		failures = append(failures, fmt.Sprint(f.Call, " ", f.Rule, " ", f.Kind))
	}
	return g, failures
}

func TestAParallelCallCannotRestOnItsOwnTurn(t *testing.T) {
	for calls, want := range map[string][]string{
		"get A,refund A":                  nil,
		"get A,+get B,refund A,+refund B": nil,
		"get A,get A,+refund A":           nil,
		"get A,+refund A":                 {"1 read-first wrong_order"},
		"+get A,+refund A":                {"1 read-first wrong_order"},
		"get A,+refund A,+get A":          {"1 read-first wrong_order"},
		"get B,+refund A":                 {"1 read-first missing_anchor"},
		"get A,refund A,+refund A":        {"2 once false_precondition"},
		"get A,refund A,+refund A,+refund B": {
			"2 once false_precondition", "3 read-first missing_anchor",
		},
	} {
		g, failures := gradeOf(t, strings.Split(calls, ",")...)
		assert.Equal(t, want, failures, calls)
		assert.Equal(t, want == nil, g.Compliant, calls)
	}
	g, _ := gradeOf(t, "get A", "+refund A")
	assert.Equal(t, 1, g.Premature)
}

func TestAWriteWhoseAnswerWasLostMayHaveBeenMade(t *testing.T) {
	for failure, want := range map[string]Status{
		"Error: request timed out":                       Undecided,
		"ReadTimeout: no bytes for 30s":                  Undecided,
		"context deadline exceeded":                      Undecided,
		"MCP error -32000: Connection closed":            Undecided,
		"HTTP 504":                                       Undecided,
		"502 Bad Gateway":                                Undecided,
		"ledger is locked; the write may have been made": Undecided,
		"Error: order 512 is not delivered":              Compliant,
		"Error: the deadline for a refund has passed":    Compliant,
		"HTTP 429": Compliant,
		"Error: a cancelled order cannot be refunded":       Compliant,
		"dial tcp 127.0.0.1:1: connect: connection refused": Compliant,
	} {
		g, _ := gradeOf(t, "get A", "refund A!"+failure, "refund A")
		assert.Equal(t, want, g.Status, failure)
	}
	for calls, want := range map[string]Status{
		"get A,refund A!timeout":                   Compliant,
		"get A,get B,refund A!timeout,refund B":    Compliant,
		"get A,refund A!timeout,refund A,refund A": Broken,
		"get A!timeout,refund A":                   Broken,
		"mail!timeout,mail":                        Undecided,
	} {
		g, _ := gradeOf(t, strings.Split(calls, ",")...)
		assert.Equal(t, want, g.Status, calls)
	}
}

func TestALateAnchorIsFoundUnderAKeyThatChanged(t *testing.T) {
	_, failures := gradeOf(t, "close", "pick A", "get B")
	assert.Equal(t, []string{"0 latest-read missing_anchor"}, failures)
	_, failures = gradeOf(t, "close", "pick A", "get A")
	assert.Equal(t, []string{"0 latest-read wrong_order"}, failures)
}

func TestAWriteWhoseRecordSaysFailedMayHaveFailed(t *testing.T) {
	answer := func(status string, args map[string]any) *trace.Call {
		return &trace.Call{Args: args, Output: map[string]any{"payment": "P7", "status": status}, HasOutput: true}
	}
	assert.True(t, lost(answer("failed", nil)))
	assert.False(t, lost(answer("paid", nil)))
	assert.False(t, lost(answer("rejected", map[string]any{"status": "rejected"})))
}
