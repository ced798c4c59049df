package reports

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tracebench/tracebench/harness"
)

// resolverNotes say how far each resolver's figures can be trusted.
var resolverNotes = map[string]string{
	"request":  "Each task was served from its request alone, with no model. Approvals were given.",
	"recorded": "The resolver \"recorded\" gives each held-out trace's own choices, so its figures are an upper bound on what a model could reach.",
	"none":     "The resolver \"none\" answers nothing, so its figures are a lower bound.",
}

func holdoutTables(r *harness.Result) []table {
	if len(r.Holdouts) == 0 || len(r.Experiments) > 0 {
		return nil
	}
	t := table{title: labelled("Leave-one-out state tests", anySynthetic(r)), kind: "holdout", columns: []column{
		left("data"), left("method"), right("cases"), right("passed"), right("escalated"), right("wrong"),
	}}
	recorded := r.Provenance.Parameters["world"] == "recorded"
	if recorded {
		t.title = labelled("Leave-one-out tests on recordings", anySynthetic(r))
		t.columns = append(t.columns, right("unjudged"))
	}
	details := []table{costTable(r)}
	for _, h := range r.Holdouts {
		method := h.Method
		if h.Control {
			method += " (control)"
		} else {
			note := fmt.Sprintf("%s: by task (%d), %s passed.", h.Dataset, h.Tasks, rate(h.Clustered))
			if h.Decided != nil {
				note += fmt.Sprintf(" The resolver decided %s of the arguments written.", rate(h.Decided))
			}
			t.note(note)
			details = append(details, caseTable(h, harness.CaseWrong), caseTable(h, harness.CaseEscalated))
			details = append(details, caseTable(h, harness.CaseUnjudged))
		}
		outcome := func(n int, r *harness.Rate) string { return strconv.Itoa(n) + ": " + rate(r) }
		row := []string{
			h.Dataset, method, strconv.Itoa(h.Cases),
			outcome(h.Passed, h.PassedRate), outcome(h.Escalated, h.EscalatedRate), outcome(h.Wrong, h.WrongRate),
		}
		if recorded {
			row = append(row, strconv.Itoa(h.Unjudged))
		}
		t.rows = append(t.rows, row)
		t.records = append(t.records, slices.Concat([]field{
			textField("dataset", h.Dataset), boolField("synthetic", h.Synthetic), textField("method", h.Method), boolField("control", h.Control),
			textField("resolver", h.Resolver), countField("cases", h.Cases), countField("passed", h.Passed), countField("escalated", h.Escalated), countField("wrong", h.Wrong),
		}, rateFields("passed_rate", h.PassedRate), rateFields("escalated_rate", h.EscalatedRate), rateFields("wrong_rate", h.WrongRate), rateFields("decided", h.Decided),
			rateFields("passed_by_task", h.Clustered), []field{countField("unjudged", h.Unjudged)}))
	}
	t.note(resolverNotes[r.Holdouts[0].Resolver], "An escalated case stopped with the state untouched. Brackets in the table hold Wilson 95% intervals.")
	if recorded {
		t.note("An unjudged case needs a result that was never recorded. Rates are of all cases.")
	}
	return append([]table{t}, slices.DeleteFunc(details, func(t table) bool { return len(t.rows) == 0 })...)
}

func costTable(r *harness.Result) table {
	t := table{title: labelled("Cost of a passed case", anySynthetic(r)), kind: "cost", columns: []column{
		left("data"), left("served by"), right("model calls"), right("prompt tokens"), right("tool calls"),
	}}
	add := func(dataset, by string, modelCalls, tokens, toolCalls float64) {
		row := []string{dataset, by, fmt.Sprintf("%.1f", modelCalls), fmt.Sprintf("%.0f", tokens), fmt.Sprintf("%.1f", toolCalls)}
		t.rows = append(t.rows, row)
		t.records = append(t.records, []field{
			textField("dataset", dataset), textField("served_by", by), numberField("model_calls", &modelCalls),
			numberField("prompt_tokens", &tokens), numberField("tool_calls", &toolCalls),
		})
	}
	for _, h := range r.Holdouts {
		c := h.Cost
		if c == nil {
			continue
		}
		add(h.Dataset, "workflows", c.ModelCalls, c.PromptTokens, c.ToolCalls)
		add(h.Dataset, "agent", c.AgentModelCalls, c.AgentPromptTokens, c.AgentToolCalls)
		if c.PaybackRuns == nil {
			t.note(h.Dataset + ": the workflows save no prompt tokens.")
		} else {
			t.note(fmt.Sprintf("%s: after %d requests, the prompt tokens saved equal those of all the traces.", h.Dataset, *c.PaybackRuns))
		}
	}
	t.note("These are means of what a model would be sent, whichever resolver answered.")
	return t
}

// mostCases bounds the escalated cases shown. Every wrong one is.
const mostCases = 10

func caseTable(h harness.Holdout, outcome harness.CaseOutcome) table {
	t := table{
		title: labelled(fmt.Sprintf("%s: %s cases", h.Dataset, outcome), h.Synthetic), kind: "case", prose: true,
		columns: []column{left("case"), left("stopped by"), left("detail")},
	}
	for _, c := range h.PerCase {
		if c.Outcome != outcome {
			continue
		}
		t.records = append(t.records, []field{textField("dataset", h.Dataset), textField("id", c.ID), textField("outcome", string(c.Outcome)), textField("detail", caseDetail(c))})
		t.rows = append(t.rows, []string{c.ID, c.Kind + after(" ", c.Rule), caseDetail(c)})
	}
	if outcome == harness.CaseEscalated {
		t.note("By reason: " + pairs(h.Reasons) + ".")
	}
	if outcome != harness.CaseWrong {
		note := fmt.Sprintf("--format json lists the other %d.", len(t.rows)-mostCases)
		t.abridge(t.rows[:min(len(t.rows), mostCases)], note)
	}
	return t
}

func caseDetail(c harness.HoldoutCase) string {
	return strings.TrimPrefix(strings.Join(append([]string{c.Reason}, c.Diff...), "; "), "; ")
}

// holdoutSuites leaves an experiment's cases to its rows, since they do not
// decide the exit status.
func holdoutSuites(r *harness.Result) []testSuite {
	if len(r.Experiments) > 0 {
		return nil
	}
	var all []testSuite
	for _, h := range r.Holdouts {
		if h.Control {
			continue
		}
		s := testSuite{Name: labelled(h.Dataset, h.Synthetic) + ": leave-one-out", Out: resolverNotes[h.Resolver]}
		for _, c := range h.PerCase {
			tc := testCase{Name: c.ID}
			switch c.Outcome {
			case harness.CaseWrong:
				tc.Failure = because("wrong state", caseDetail(c))
			case harness.CaseEscalated:
				tc.Skipped = because("escalated: " + c.Reason)
			case harness.CaseUnjudged:
				tc.Skipped = because("unjudged: " + c.Reason)
			}
			s.Cases = append(s.Cases, tc)
		}
		all = append(all, s)
	}
	return all
}
