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

func graded(t *testing.T, name string, events ...string) (g TraceGrade, failures string) {
	t.Helper()
	m, err := policy.Load(name)
	require.NoError(t, err)
	record, err := trace.Decode([]byte(`{"events": [` + strings.Join(events, ",") + `]}`))
	require.NoError(t, err)
	g = Trace(m, record)
	for _, f := range g.Failures {
		failures += fmt.Sprintf(" %d %s %s", f.Call, f.Rule, f.Kind)
	}
	return g, strings.TrimSpace(failures)
}

const (
	find   = `{"call": "find_user_id_by_email", "output": "kim"}`
	read   = `{"call": "get_order_details", "args": {"order_id": "A"}, "output": {"user_id": "kim", "status": "pending"}}`
	cancel = `{"call": "cancel_pending_order", "args": {"order_id": "A", "reason": "no longer needed"}}`
)

func TestKinds(t *testing.T) {
	for want, events := range map[string][]string{
		"":                                  {find, read, cancel},
		"1 read-order-first wrong_order":    {find, cancel, read},
		"2 read-order-first missing_anchor": {find, strings.Replace(read, `"A"`, `"B"`, 1), cancel},
		"3 pending-only false_precondition": {find, read, cancel, cancel},
		"2 own-order forbidden_call":        {find, strings.Replace(read, "kim", "lee", 1), cancel},
	} {
		g, got := graded(t, "retail", events...)
		assert.Equal(t, want, got)
		assert.Equal(t, want != "", g.Status == Broken)
		assert.Equal(t, strings.Count(want, "read-order-first"), g.Premature)
	}
}

func TestUnknownIsListedAndNotFailed(t *testing.T) {
	g, got := graded(t, "retail", find, `{"call": "get_order_details", "args": {"order_id": "A"}}`, cancel, `{"call": "other"}`)
	assert.Empty(t, got)
	assert.Equal(t, []string{"own-order", "pending-only", "confirm"}, g.Undecided)
	assert.Equal(t, []string{"other"}, g.UnknownTools)
}

func TestConfirmationIsReportedApart(t *testing.T) {
	const yes, ask = `{"role": "user", "text": "Yes"}`, `{"role": "assistant", "text": "Shall I?"}`
	g, _ := graded(t, "retail", yes, find, read, cancel)
	assert.Equal(t, Undecided, g.Status)
	assert.Len(t, g.Guesses, 1)
	g, _ = graded(t, "retail", find, read, ask, yes, cancel)
	assert.True(t, g.Compliant)
	for text, want := range map[string]bool{
		"OK, do it.": true, "No problem, go ahead": true, "Don't proceed.": false, "I'm not sure": false,
		"No, yes was a typo": false, "Can you confirm the price?": false, "I booked yesterday": false,
	} {
		assert.Equal(t, want, agrees(text), text)
	}
}

func TestAirlineRules(t *testing.T) {
	const user = `{"call": "get_user_details", "args": {"user_id": "u"}, "output": {"membership": "regular"}}`
	const trip = `{"call": "get_reservation_details", "args": {"reservation_id": "R"}, "output": {"cabin": "basic_economy", "insurance": "no",
		"created_at": "2024-05-14T14:59:00", "total_baggages": 2, "passengers": [1, 2], "flights": [{"flight_number": "F1", "date": "2024-05-20"}]}}`
	for _, c := range [][3]string{
		{"update_reservation_flights", `"cabin": "economy", "flights": [{"flight_number": "F1", "date": "2024-05-20"}]`, ""},
		{"update_reservation_flights", `"flights": [{"flight_number": "F1", "date": "2024-05-21"}]`, "2 basic-economy-fixed forbidden_call"},
		{"update_reservation_baggages", `"total_baggages": 1`, "2 no-fewer-bags forbidden_call"},
		{"update_reservation_passengers", `"passengers": [1]`, "2 same-passenger-count forbidden_call"},
		{"cancel_reservation", `"x": 0`, "2 cancel-grounds forbidden_call"},
		{"send_certificate", `"amount": 200`, "2 certificate-eligible forbidden_call"},
		{"book_reservation", `"passengers": [1, 2, 3, 4, 5, 6]`, "2 five-passengers false_precondition"},
		{"book_reservation", `"cabin": "economy", "passengers": [1], "total_baggages": 2, "nonfree_baggages": 1`, ""},
		{"book_reservation", `"cabin": "economy", "passengers": [1], "total_baggages": 2, "nonfree_baggages": 0`, "2 bag-allowance false_precondition"},
	} {
		_, got := graded(t, "airline", user, trip, fmt.Sprintf(`{"call": %q, "args": {"reservation_id": "R", "user_id": "u", %s}}`, c[0], c[1]))
		assert.Equal(t, c[2], got, c[1])
	}
}
