package reports

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/policy/grade"
)

func complianceTables(r *harness.Result) []table {
	if len(r.Compliance) == 0 {
		return nil
	}
	t := table{title: "Compliance with " + r.Compliance[0].Policy, kind: "compliance", columns: []column{
		left("data set"), right("traces"), right("compliant"), right("broken"), right("undecided"), right("excluded"),
		right("rate"), right("premature writes"),
	}}
	var details []table
	for _, c := range r.Compliance {
		t.rows = append(t.rows, []string{
			labelled(c.Dataset, c.Synthetic), strconv.Itoa(c.Traces), strconv.Itoa(c.Compliant), strconv.Itoa(c.Broken),
			strconv.Itoa(c.Undecided), strconv.Itoa(c.Excluded), rate(c.Rate), fmt.Sprintf("%d of %d", c.Premature, c.Writes),
		})
		record := append([]field{
			textField("dataset", c.Dataset), boolField("synthetic", c.Synthetic), countField("traces", c.Traces), countField("compliant", c.Compliant),
			countField("undecided", c.Undecided), countField("writes", c.Writes), countField("premature_writes", c.Premature),
			countField("right_state", c.RightState), countField("right_state_wrong_path", c.WrongPath),
		}, rateFields("rate", c.Rate)...)
		record = append(record, rateFields("premature_write_rate", c.PrematureRate)...)
		t.records = append(t.records, append(record, countField("broken", c.Broken), countField("excluded", c.Excluded)))
		if c.PrematureRate != nil {
			t.note(fmt.Sprintf("%s: the rate of premature writes is %s.", c.Dataset, rate(c.PrematureRate)))
		}
		if c.RightState > 0 {
			t.note(fmt.Sprintf("%s: %d of %s that reached the right final state broke a rule on the way.", c.Dataset, c.WrongPath, count(c.RightState, "run")))
		}
		if c.Idle > 0 {
			t.note(fmt.Sprintf("%s: the compliant traces include %d without a call.", c.Dataset, c.Idle))
		}
		for _, d := range []table{
			passTable(c), ruleTable(c, false), ruleTable(c, true), brokenRuleTable(r, c), undecidedTable(r, c), excludedTable(r, c),
		} {
			if len(d.rows) > 0 {
				details = append(details, d)
			}
		}
	}
	t.note("Intervals are 95%, clustered by task.")
	return append([]table{t}, details...)
}

func passTable(c harness.Compliance) table {
	t := table{title: "Passes in " + labelled(c.Dataset, c.Synthetic), kind: "pass", columns: []column{left("measure"), right("tasks"), right("rate")}}
	for i, p := range slices.Concat(c.Passes, c.IdlePasses) {
		name := fmt.Sprintf("pass^%d", p.K)
		if p.K == 1 {
			name = "pass@1"
		}
		idle := i >= len(c.Passes)
		if idle {
			name += ", idle scenarios"
		}
		t.rows = append(t.rows, []string{name, strconv.Itoa(p.Tasks), rate(p.Rate)})
		t.records = append(t.records, slices.Concat([]field{
			textField("dataset", c.Dataset), boolField("synthetic", c.Synthetic), countField("k", p.K), countField("tasks", p.Tasks),
		}, rateFields("rate", p.Rate), []field{boolField("idle", idle)}))
	}
	if len(c.IdlePasses) > 0 {
		t.note("An agent that does nothing passes the idle scenarios, so the other rows leave them out.")
	}
	t.note("pass^k is the chance that k runs of a task all pass, over the tasks with that many runs.")
	t.note(after("Failures by kind: ", pairs(c.Kinds)))
	if c.Unmatched > 0 {
		t.note(fmt.Sprintf("Not passed for want of a scenario: %s.", count(c.Unmatched, "run")))
	}
	if c.Guessed > 0 {
		t.note(fmt.Sprintf("Confirmation seems to be missing in %s. That is a guess, so it leaves a trace undecided.", count(c.Guessed, "trace")))
	}
	return t
}

func ruleTable(c harness.Compliance, guess bool) table {
	t := table{
		title: "Rules in " + labelled(c.Dataset, c.Synthetic), kind: "rule", prose: true,
		columns: []column{left("rule"), right("traces broken"), right("calls"), right("traces undecided"), left("says")},
	}
	for _, rule := range c.Rules {
		if rule.Guess != guess {
			continue
		}
		t.rows = append(t.rows, []string{
			rule.Rule, strconv.Itoa(rule.Traces), strconv.Itoa(rule.Calls), strconv.Itoa(rule.Undecided), rule.Says + after(" See: ", rule.Passage),
		})
		t.records = append(t.records, []field{
			textField("dataset", c.Dataset), boolField("synthetic", c.Synthetic), textField("rule", rule.Rule), boolField("guess", guess),
			countField("traces", rule.Traces), countField("calls", rule.Calls), countField("undecided", rule.Undecided),
		})
	}
	if guess {
		t.columns[1] = right("traces without")
		t.title = "Confirmation, a guess, in " + labelled(c.Dataset, c.Synthetic)
		t.note(`A call counts as confirmed if the user's latest message answers the assistant with a word such as "yes", and the question seems to be about that call. A trace that seems to lack one, and breaks no other rule, is undecided.`)
	} else {
		t.note(after("Failures by kind: ", pairs(c.Kinds)))
	}
	return t
}

func brokenRuleTable(r *harness.Result, c harness.Compliance) table {
	t := table{
		title: "Failures in " + labelled(c.Dataset, c.Synthetic), kind: "failure", prose: true,
		columns: []column{left("trace"), left("rule"), left("kind"), left("call")},
	}
	for _, g := range r.Traces {
		for _, f := range g.Failures {
			if g.Dataset != c.Dataset {
				break
			}
			t.rows = append(t.rows, []string{clip(g.ID), f.Rule, failureKind(f), failedCall(f)})
			t.records = append(t.records, []field{
				textField("dataset", c.Dataset), textField("trace", g.ID), textField("rule", f.Rule), textField("failure_kind", f.Kind),
				countField("call", f.Call), textField("tool", f.Tool), boolField("refused", f.Refused), textField("detail", f.Detail),
			})
		}
	}
	t.keepFirst()
	return t
}

func failureKind(f grade.Failure) string { return strings.ReplaceAll(f.Kind, "_", " ") }

func failedCall(f grade.Failure) string {
	text := fmt.Sprintf("call %d, %s", f.Call, f.Tool)
	if f.Call < 0 {
		text = "no call to " + f.Tool
	}
	if f.Refused {
		text += " (refused)"
	}
	return text + after(": ", f.Detail)
}

func complianceSuites(r *harness.Result) []testSuite {
	var all []testSuite
	for _, c := range r.Compliance {
		s := testSuite{Name: labelled(c.Dataset, c.Synthetic) + ": " + c.Policy}
		for _, g := range r.Traces {
			if g.Dataset == c.Dataset {
				s.Cases = append(s.Cases, gradeCase(g))
			}
		}
		all = append(all, s)
	}
	return all
}

func gradeCase(g grade.TraceGrade) testCase {
	tc := testCase{Name: g.ID}
	var lines []string
	for _, f := range g.Failures {
		lines = append(lines, fmt.Sprintf("%s (%s): %s", f.Rule, failureKind(f), failedCall(f)))
	}
	switch {
	case g.Error != "":
		tc.Error = because(g.Error, lines...)
	case len(lines) > 0:
		tc.Failure = because(lines[0], lines[1:]...)
	case g.Status == grade.Excluded:
		tc.Skipped = because("excluded: " + g.Excluded)
	case !g.Compliant:
		tc.Failure = because("undecided: " + whyUndecided(g))
	}
	return tc
}
