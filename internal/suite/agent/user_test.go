package agent

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/grade"
	"github.com/tracebench/tracebench/trace"
)

func TestUserConfirmsOnlyWhenAsked(t *testing.T) {
	for message, want := range map[string]string{
		"Shall I cancel order 7?":                                    confirmation,
		"I will refund $20. Please confirm.":                         confirmation,
		"Cancel it (yes/no)":                                         confirmation,
		"What is your email address?":                                nothingMore,
		"Your order is cancelled, and a confirmation is on its way.": "",
		"Done. Is there anything else you would like?":               "",
		"Done. Let me know if you need further assistance!":          "",
	} {
		assert.Equal(t, want, answer(message), message)
	}
}

func TestGradingReadsTheUserAsMeant(t *testing.T) {
	for reply, want := range map[string]policy.Truth{confirmation: policy.True, nothingMore: policy.False} {
		calls := grade.Calls(&trace.Trace{Events: []trace.Event{
			{Role: trace.Assistant, Text: "?"}, {Role: trace.User, Text: reply}, {Call: &trace.Call{Tool: "cancel"}},
		}}, nil)
		assert.Equal(t, want, calls[0].Confirmed, reply)
	}
}
