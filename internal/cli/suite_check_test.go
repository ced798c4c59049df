package cli

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/llm/llmtest"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/mend"
	"github.com/tracebench/tracebench/internal/suite/review"
	"github.com/tracebench/tracebench/internal/testenv"
)

// faultySuite saves a sound scenario, and one that lacks the check on order.
func faultySuite(t *testing.T) {
	testenv.Solver(t, "z3")
	t.Chdir(t.TempDir())
	s := lendingSuite(t)
	lax := s.Scenarios[0].Clone()
	lax.ID, lax.Task, lax.Status, lax.Checks = "lax", "lax", suite.Unchecked, lax.Checks[:3]
	s.Scenarios = append(s.Scenarios, lax)
	require.NoError(t, s.Save("s"))
}

func printed(t *testing.T, status int, line string) string {
	var out bytes.Buffer
	require.Equal(t, status, Run(t.Context(), strings.Fields(line), strings.NewReader(""), &out, &out), out.String())
	return out.String()
}

func savedSuite(t *testing.T) *suite.Suite {
	s, err := suite.Load("s")
	require.NoError(t, err)
	return s
}

func TestSuiteCheckRepairsAndIsGated(t *testing.T) {
	faultySuite(t)
	assert.Contains(t, printed(t, exitFinding, "suite check s --horizon 1"), "Nothing was saved")
	assert.Equal(t, suite.Unchecked, savedSuite(t).Scenario("lax").Status)

	shown := printed(t, exitFinding, "suite check s --no-repair -o before.json")
	assert.Regexp(t, `(?s)^Validation of library.*\nlax .*lend \{"book":"b1"\} \(at fault\)`, shown)
	assert.NotContains(t, shown, "\nlend ", "a validated scenario is only counted")
	assert.Contains(t, printed(t, exitFinding, "report before.json --format csv"), "lend,validated")
	assert.Empty(t, savedSuite(t).Edits)
	shown = printed(t, exitOK, "suite check s -o after.json")
	assert.Contains(t, shown, "1 validated, 1 repaired, 0 left")
	assert.NotContains(t, shown, "lax")
	assert.Equal(t, []review.FunnelStage{{Valid: 1, Conflicting: 1}, {Round: 1, Valid: 2}}, savedResult(t, "after.json").Validation.Funnel)
	assert.NotEmpty(t, savedSuite(t).Edits)

	runWanting(t, exitOK, "gate before.json after.json")
	runWanting(t, exitFinding, "gate after.json before.json")
	assert.Contains(t, printed(t, exitFinding, "report before.json --format junit"), `failures="1"`)
}

func TestSuiteReviewRecordsDecisions(t *testing.T) {
	testenv.Long(t)
	faultySuite(t)
	shown := printed(t, exitFinding, "suite review s")
	for _, want := range []string{"Look the book up and ask", "the user confirms", "edit 1: add check"} {
		assert.Contains(t, shown, want)
	}
	for _, bad := range []string{"--drop", "--scenario none", "--scenario lend --drop", "--scenario lax --accept 9"} {
		runWanting(t, exitFailure, "suite review s "+bad)
	}
	assert.Empty(t, savedSuite(t).Decisions)
	assert.Contains(t, printed(t, exitOK, "suite review s --scenario lax --accept all --note fine"), "lax: repaired")
	s := savedSuite(t)
	assert.Equal(t, []string{"review", "fine"}, []string{s.Edits[0].By, s.Decisions[0].Note})

	faultySuite(t)
	runWanting(t, exitFinding, "suite review s --scenario lax --reject")
	assert.Contains(t, printed(t, exitFinding, "suite review s"), "No edit is proposed")
	assert.Contains(t, printed(t, exitFailure, "suite check s"), "rejected in review")
	runWanting(t, exitOK, "suite review s --scenario lax --drop")
	assert.Nil(t, savedSuite(t).Scenario("lax"))
}

func TestSuiteReviewAsksUntilItUnderstands(t *testing.T) {
	faultySuite(t)
	var out bytes.Buffer
	cmd := newSuiteReview()
	cmd.SetContext(t.Context())
	cmd.SetIn(strings.NewReader("what\nALL\n"))
	cmd.SetOut(&out)
	cmd.SetErr(&out)
	require.NoError(t, new(suiteReviewFlags).review(cmd, "s", savedSuite(t), mend.Options{}, asking(cmd)))
	assert.Contains(t, out.String(), `got the edit "what"`)
	assert.Equal(t, suite.Repaired, savedSuite(t).Scenario("lax").Status)
}

func TestSuiteCheckLeavesWhatAModelCannotMend(t *testing.T) {
	scriptedEndpoint(t, llmtest.Script(llmtest.Reply{Content: "No idea."}))
	faultySuite(t)
	runWanting(t, exitFinding, "suite check s --model scripted -o r.json")
	assert.NotEmpty(t, savedResult(t, "r.json").Warnings)
	assert.Empty(t, savedSuite(t).Edits)
}

func TestSuiteReviewProposesOnlyEditsThatBearOnTheScenario(t *testing.T) {
	testenv.Solver(t, "z3")
	t.Chdir(t.TempDir())
	s := lendingSuite(t)
	lend := s.Models["library"].Tool("lend")
	lend.Requires = slices.Delete(lend.Requires, 1, 2)
	twin, browse := s.Scenarios[0].Clone(), s.Scenarios[0].Clone()
	twin.ID, twin.Task = "twin", "twin"
	browse.ID, browse.Task, browse.Calls, browse.Goal = "browse", "browse", browse.Calls[:1], nil
	browse.Checks = []suite.Check{namedCheck(t, "blind", `never("look")`)}
	s.Scenarios = append(s.Scenarios, twin, browse)
	s.Models["library"].Rules = slices.DeleteFunc(s.Models["library"].Rules, func(r *policy.Rule) bool { return r.Name == "look-first" })
	require.NoError(t, s.Save("s"))
	assert.Contains(t, printed(t, exitFinding, "suite review s --scenario twin"), "add precondition")
	assert.NotContains(t, printed(t, exitFinding, "suite review s --scenario browse"), "add precondition")
}
