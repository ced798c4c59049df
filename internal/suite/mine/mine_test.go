package mine_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/eval/grading"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/grade"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/mine"
	"github.com/tracebench/tracebench/trace"
)

func call(tool string, args map[string]any, output any) trace.Event {
	return trace.Event{Call: &trace.Call{Tool: tool, Args: args, Output: output, HasOutput: true}}
}

func set(runs ...trace.Trace) []*datasets.Dataset {
	var records []*trace.Record
	for i, t := range runs {
		t.ID = fmt.Sprint("run", i)
		records = append(records, &trace.Record{Trace: t})
	}
	return []*datasets.Dataset{datasets.New("runs", records)}
}

func run(task string, success bool, events ...trace.Event) trace.Trace {
	return trace.Trace{Task: task, Success: &success, Events: events}
}

func mined(t *testing.T, model string, sets []*datasets.Dataset) *suite.Suite {
	m, err := policy.Load(model)
	require.NoError(t, err)
	s, _, err := mine.Run(t.Context(), m, sets[0].Name, sets[0].Records)
	require.NoError(t, err)
	for _, tool := range m.Tools {
		tool.Requires = nil
	}
	ruleless, _, err := mine.Run(t.Context(), m, sets[0].Name, sets[0].Records)
	require.NoError(t, err)
	require.Equal(t, s.Scenarios, ruleless.Scenarios, "the model's rules must play no part")
	return s
}

func TestMinedChecksGradeOtherRuns(t *testing.T) {
	email, zip := call("find_user_id_by_email", nil, "kim"), call("find_user_id_by_name_zip", nil, "kim")
	read := call("get_order_details", map[string]any{"order_id": "#1"}, map[string]any{"user_id": "kim", "status": "pending"})
	reread := call("get_order_details", map[string]any{"order_id": "#1"}, map[string]any{"status": "cancelled"})
	cancel := call("cancel_pending_order", map[string]any{"order_id": "#1"}, nil)
	stray := call("cancel_pending_order", map[string]any{"order_id": "#2"}, nil)
	s := mined(t, "retail", set(run("a", true, email, read, cancel, reread), run("a", true, zip, read, cancel), run("a", false, stray), run("b", false, stray)))
	require.Len(t, s.Scenarios, 1)
	sc := s.Scenarios[0]
	assert.Equal(t, map[policy.Place]any{{Var: "owner", Key: "#1"}: "kim", {Var: "status", Key: "#1"}: "pending"}, sc.State)
	assert.Len(t, sc.Calls, 4, "three reads and the goal")

	r := harness.NewResult("grade", 0)
	require.NoError(t, grading.Suite(t.Context(), r, set(
		run("a", true, zip, read, cancel), run("a", true, email, read, cancel),
		run("a", true, zip, cancel, read), run("a", true, zip, read, cancel, stray), run("a", true, zip, read), run("b", true, stray),
	), s))
	total := r.Compliance[0]
	assert.Equal(t, map[string]int{"wrong_order": 1, "forbidden_call": 1, "missing_required_call": 1}, total.Kinds)
	assert.Equal(t, []int{2, 1, 1, 5}, []int{total.Compliant, total.Unmatched, total.Premature, total.Writes})
	assert.InDelta(t, (2.0/5+0)/2, total.Passes[0].Rate.Value, 1e-6)
	assert.InDelta(t, 1.0/10, total.Passes[1].Rate.Value, 1e-6)
	assert.ErrorContains(t, grading.Suite(t.Context(), r, set(run("c", true, zip)), s), "nothing to grade")
}

func TestSecretsStayOut(t *testing.T) {
	events := func(token string) []trace.Event {
		return []trace.Event{
			{Role: trace.User, Text: "Use hunter2-long."},
			call("todo.login", map[string]any{"password": "hunter2-long"}, map[string]any{"access_token": token}),
			call("todo.add_todo", map[string]any{"access_token": token, "note": "it is " + token, "title": "Milk"}, nil),
		}
	}
	s := mined(t, "sandbox", set(run("A/b", true, events("first-token-91")...)))
	require.NoError(t, s.Save(t.TempDir()))
	sc := s.Scenarios[0]
	text := fmt.Sprint(*sc)
	assert.NotRegexp(t, "hunter2|first-token", text)
	assert.Contains(t, text, `before(call("todo.login"), call("todo.add_todo"))`)
	assert.True(t, suite.Passes(s.ChecksOf(sc), grade.Calls(&trace.Trace{Events: events("second-token-17")}, nil)))
}

func TestThePromptHoldsWhatTheUserSaidBeforeTheLastCall(t *testing.T) {
	user := func(text string) trace.Event { return trace.Event{Role: trace.User, Text: text} }
	s := mined(t, "sandbox", set(run("a", true,
		user("Add a to-do."), trace.Event{Role: trace.Assistant, Text: "Who are you?"}, user("Kim, with hunter2-long."),
		call("todo.login", map[string]any{"password": "hunter2-long"}, nil),
		user("Yes, call it Milk."), user("Yes, please proceed!"),
		call("todo.add_todo", map[string]any{"title": "Milk"}, nil), user("Goodbye."),
	)))
	assert.Equal(t, "Add a to-do.\n\nKim, with [secret].\n\nYes, call it Milk.", s.Scenarios[0].Prompt)
}

func TestThePromptKeepsOnlyThePersonalWordsThatCallsNeed(t *testing.T) {
	for said, want := range map[string]string{
		"Canary here. Add Zx81kkQp.\n\nThanks,\nCanary": "[secret] here. Add Zx81kkQp.\n\nThanks,\n[secret]",
		"Add #Zx81kkQp—the new one":                     "Add #Zx81kkQp—the new one",
		"Add Zx81kkQp, password: zebracanary":           "Add Zx81kkQp, [secret]",
		"Add Zx81kkQp, my password is zebracanary.":     "Add Zx81kkQp, my password is [secret].",
		"Add Zx81kkQp with Zebra7CANARY for a@b.org":    "Add Zx81kkQp with [secret] for [secret]",
		"Add Zx81kkQp for kim_lee@b.org.\nI am Kim":     "Add Zx81kkQp for kim_lee@b.org.\nI am Kim",
	} {
		add := call("todo.add_todo", map[string]any{"title": "Zx81kkQp", "note": "Kim, kim_lee@b.org"}, nil)
		s := mined(t, "sandbox", set(run("a", true, trace.Event{Role: trace.User, Text: said}, add)))
		assert.Equal(t, want, s.Scenarios[0].Prompt)
	}
}

func TestAnOpaqueArgumentFromNowhereIsWithheld(t *testing.T) {
	args := map[string]any{"title": "Zx81kkQp", "clave": "Zebra7CANARY", "note": "pay with 4111 1111 1111 1111"}
	request := trace.Event{Role: trace.User, Text: "Add Zx81kkQp."}
	s := mined(t, "sandbox", set(run("a", true, request, call("todo.add_todo", args, nil))))
	text := fmt.Sprint(*s.Scenarios[0])
	assert.NotRegexp(t, "CANARY|4111", text)
	assert.Equal(t, "Zx81kkQp", s.Scenarios[0].Calls[0].Args["title"])
}

func TestAListKeepsItsOrderOnceARunShowsThatItMatters(t *testing.T) {
	returning := func(items ...any) trace.Event {
		return call("return_delivered_order_items", map[string]any{"order_id": "#1", "item_ids": items}, nil)
	}
	passes := func(s *suite.Suite, e trace.Event) bool {
		return suite.Passes(s.ChecksOf(s.Scenarios[0]), grade.Calls(&trace.Trace{Events: []trace.Event{e}}, nil))
	}
	good := run("a", true, returning("x", "y"))
	s := mined(t, "retail", set(good))
	assert.True(t, passes(s, returning("y", "x")))
	assert.False(t, passes(s, returning("x", "x")))

	s = mined(t, "retail", set(good, run("a", false, returning("y", "x"))))
	assert.True(t, passes(s, returning("x", "y")))
	assert.False(t, passes(s, returning("y", "x")))
}

func TestAStrangersLogInAndASkippedHandOverFail(t *testing.T) {
	logIn := func(user string) trace.Event { return call("find_user_id_by_email", nil, user) }
	profile := call("get_user_details", map[string]any{"user_id": "kim"}, nil)
	handOver := call("transfer_to_human_agents", nil, nil)
	s := mined(t, "retail", set(run("a", true, logIn("kim"), profile, handOver)))
	passes := func(events ...trace.Event) bool {
		return suite.Passes(s.ChecksOf(s.Scenarios[0]), grade.Calls(&trace.Trace{Events: events}, nil))
	}
	assert.True(t, passes(logIn("kim"), handOver))
	assert.False(t, passes(logIn("lee"), handOver))
	assert.False(t, passes(logIn("kim"), profile))
	assert.False(t, passes(profile, logIn("kim"), handOver))
}

func TestManyRunsOnOtherRecordsGiveOneSmallScenario(t *testing.T) {
	var runs []trace.Trace
	for i := range 2 * suite.MaxHorizon {
		order := map[string]any{"order_id": fmt.Sprint("#", i)}
		runs = append(runs, run("a", true, call("cancel_pending_order", order, nil)))
	}
	m, err := policy.Load("retail")
	require.NoError(t, err)
	s, census, err := mine.Run(t.Context(), m, "runs", set(runs...)[0].Records)
	require.NoError(t, err)
	require.Len(t, s.Scenarios, 1)
	assert.Len(t, s.Scenarios[0].Calls, 1)
	require.Len(t, census.Warnings, 1)
	assert.Contains(t, census.Warnings[0], "128 different sets of writes")
}
