package grade

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/policy"
)

func TestEachTelecomRuleCanBeKeptAndBroken(t *testing.T) {
	m, err := policy.Load("telecom")
	require.NoError(t, err)
	call := func(tool, args, output string) string {
		return fmt.Sprintf(`{"call": %q, "args": {"customer_id": "C1", %s}, "output": %s}`, tool, args, output)
	}
	read := func(id, fields string) string { return call("get_details_by_id", `"id": "`+id+`"`, "{"+fields+"}") }
	line := func(phone, end string) string {
		return read("L1", `"plan_id": "P1", "phone_number": "`+phone+`", "contract_end_date": "`+end+`"`)
	}
	bills := func(statuses ...string) string {
		var list []string
		for i, status := range statuses {
			list = append(list, fmt.Sprintf(`{"bill_id": "B%d", "status": %q}`, i, status))
		}
		return call("get_bills_for_customer", `"limit": 20`, "["+strings.Join(list, ",")+"]")
	}
	ask := func(bill string) string { return call("send_payment_request", `"bill_id": "`+bill+`"`, `"sent"`) }
	refuel := func(gb string) string { return call("refuel_data", `"line_id": "L1", "gb_amount": `+gb, "{}") }
	const agreed = `{"role": "assistant", "text": "That is $4."}, {"role": "user", "text": "Yes."}`
	find := call("get_customer_by_phone", `"phone_number": "555"`, `{"customer_id": "C1"}`)
	byName := call("get_customer_by_name", `"dob": "1990-01-01"`, `[{"customer_id": "C1"}]`)
	own := line("555", "2025-02-25")
	plan := read("P1", "")
	paid := read("B1", `"status": "Paid"`)
	owing := bills("Paid", "Overdue")
	resume := call("resume_line", `"line_id": "L1"`, "{}")
	roam := call("enable_roaming", `"line_id": "L1"`, `"done"`)
	twelvePaid := slices.Repeat([]string{"Paid"}, 12)

	for _, c := range []struct {
		want   string
		events []string
	}{
		{"compliant", []string{find, own, owing, ask("B1"), paid, resume}},
		{"compliant", []string{byName, read("B1", `"status": "Overdue"`), ask("B1")}},
		{"compliant", []string{find, own, plan, agreed, refuel("1.5"), agreed, refuel("0.5"), roam}},
		{"compliant", []string{find, own, bills(twelvePaid...), resume}},
		{"identify-first", []string{owing}},
		{"read-bill-first", []string{find, ask("B1")}},
		{"overdue-only", []string{find, owing, ask("B0")}},
		{"one-request", []string{find, bills("Overdue", "Overdue"), ask("B0"), ask("B1")}},
		{"bills-paid", []string{find, own, owing, ask("B1"), resume}},
		{"bills-paid", []string{find, own, bills(append(twelvePaid[:11:11], "Overdue")...), resume}},
		{"contract-running", []string{find, line("555", "2025-02-24"), bills("Paid"), resume}},
		{"read-line-first", []string{find, roam}},
		{"callers-line", []string{find, line("556", "2026-01-01"), roam}},
		{"refuel-limit", []string{find, own, plan, agreed, refuel("1.5"), refuel("1")}},
		{"read-price-first", []string{find, own, agreed, refuel("1")}},
		{"undecided", []string{request, find, own, plan, refuel("1")}},
		{"undecided", []string{find, own, resume}},
		{"undecided", []string{find, own, bills(append(twelvePaid[:12:12], "Overdue")...), resume}},
		{"undecided", []string{byName, own, roam}},
	} {
		g := Trace(m, recordOf(t, c.events...))
		var broken []string
		for _, f := range g.Failures {
			broken = append(broken, f.Rule)
		}
		if broken == nil {
			broken = []string{string(g.Status)}
		}
		assert.Equal(t, []string{c.want}, broken, c.events)
	}

	g := Trace(m, recordOf(t, find, line("555", "2025-02-24"), bills("Paid"), resume))
	assert.Contains(t, g.Failures[0].Detail, `"2025-02-24T00:00:00"`)
}
