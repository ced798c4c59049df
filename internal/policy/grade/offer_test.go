package grade

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/trace"
)

func TestAYesCoversWhatWasOffered(t *testing.T) {
	// A call is a tool and an order. One that ends in ! failed, and a confirmed one starts with +.
	for question, calls := range map[string]string{
		"Shall I cancel W1?":              "+get:W1 +cancel:W1 cancel:W2 delete:W1",
		"Shall I cancel order #W1?":       "cancel:W2 +cancel:#W1",
		"Shall I cancel W1 and W2?":       "+cancel:W2 +cancel:W1 cancel:W3 cancel:W1",
		"Shall I cancel W1 and tell you?": "+cancel:W1 +tell:W1 tell:W1",
		"Shall I go ahead?":               "+get:W2 +cancel:W1! +cancel:W1 cancel:W2",
		"Cancel order 1042, for 25.50?":   "cancel:1043 +cancel:1042",
	} {
		run := &trace.Trace{
			Tools:  []trace.Tool{{Name: "get", Effect: trace.Read}},
			Events: []trace.Event{{Role: trace.Assistant, Text: question}, {Role: trace.User, Text: "Yes."}},
		}
		var want, got []bool
		for call := range strings.FieldsSeq(calls) {
			call, confirmed := strings.CutPrefix(call, "+")
			call, failed := strings.CutSuffix(call, "!")
			tool, order, _ := strings.Cut(call, ":")
			made := &trace.Call{Tool: tool, Args: map[string]any{"order": order, "reason": "late"}}
			if failed {
				made.Error = "busy"
			}
			run.Events = append(run.Events, trace.Event{Call: made})
			want = append(want, confirmed)
		}
		for _, call := range Calls(run, nil) {
			got = append(got, call.Confirmed == policy.True)
		}
		assert.Equal(t, want, got, question)
	}
}
