package grade

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/trace"
)

func TestAYesCoversWhatWasOffered(t *testing.T) {
	// A call is a tool, an order and perhaps an amount. One that ends in ! failed, and a confirmed one starts with +.
	for _, c := range []struct{ question, reply, calls string }{
		{"Shall I cancel W1?", "Yes.", "delete:W1 +cancel:W1 cancel:W2 delete:W1"},
		{"Shall I cancel order #W1?", "Yes, I no longer need it.", "cancel:W2 +cancel:#W1"},
		{"Shall I cancel W1 and W2?", "Yes.", "+cancel:W2 +cancel:W1 cancel:W3 cancel:W1"},
		{"Shall I cancel W1 and tell you?", "Yes.", "+cancel:W1 +tell:W1 tell:W1"},
		{"Shall I go ahead?", "Yes.", "+get:W2 +cancel:W1! +cancel:W1 cancel:W2"},
		{"Cancel order 17, for 25.50?", "Yes.", "cancel:18 +cancel:17"},
		{"Cancel the lamp for $1299?", "Yes.", "+cancel:4471"},
		{"Shall I cancel ZFA04Y?", "Yes.", "cancel:8JX2WO +cancel:ZFA04Y"},
		{"Shall I refund $20 for W1?", "Yes.", "refund:W1:2000 +refund:W1:20"},
		{"Shall I cancel W1 and W2?", "Yes, but only W1.", "cancel:W2 +cancel:W1 cancel:W2"},
		{"Shall I cancel W1 and W2?", "Yes, just the first one.", "+cancel:W1 cancel:W2"},
		{"Shall I cancel W1 or W2?", "Ok, W1.", "cancel:W2 +cancel:W1"},
		{"Shall I cancel W1?", "Yes. Do not touch W2.", "+cancel:W1 cancel:W2"},
		{"W2 stays. Shall I cancel W1? There is no refund.", "Yes.", "+cancel:W1 cancel:W2 refund:W1"},
		{"Shall I cancel W1?", "Okay, don't cancel it.", "cancel:W1"},
		{"Shall I cancel W1?", "If I say yes, is there a fee?", "cancel:W1"},
		{"Shall I cancel W1?", "No thanks, it's ok.", "cancel:W1"},
		{"Well?\ncancel {\"order\":\"W1\",\"amount\":\"\"}\ncancel {\"order\":\"W1\",\"amount\":\"\"}", "yes", "+cancel:W1 +cancel:W1 cancel:W1"},
		{"Am I speaking with Kim?", "Yes.", "cancel:W1"},
	} {
		run := &trace.Trace{
			Tools:  []trace.Tool{{Name: "get", Effect: trace.Read}},
			Events: []trace.Event{{Role: trace.Assistant, Text: c.question}, {Role: trace.User, Text: c.reply}},
		}
		var want, got []bool
		for call := range strings.FieldsSeq(c.calls) {
			call, confirmed := strings.CutPrefix(call, "+")
			call, failed := strings.CutSuffix(call, "!")
			parts := strings.Split(call+":", ":")
			made := &trace.Call{Tool: parts[0], Args: map[string]any{"order": parts[1], "amount": parts[2]}}
			if failed {
				made.Error = "busy"
			}
			run.Events = append(run.Events, trace.Event{Call: made})
			want = append(want, confirmed)
		}
		for _, call := range Calls(run, nil) {
			got = append(got, call.Confirmed == policy.True)
		}
		assert.Equal(t, want, got, "%s %s", c.question, c.reply)
	}
}
