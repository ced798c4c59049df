package bench

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/stats"
)

// A claim says where the experiments hold our figure for one of a paper's.
type claim struct {
	text, published string
	experiments     []string
	// row labels ours, and is empty for a table's first.
	row, measure string
	// rivals are the starts of their rows' labels. The strongest has the highest
	// rankBy, or else the highest measure.
	rivals []string
	rankBy string
	// rivalColumn is set for a rival that is a measure of our own row.
	rivalColumn string
	// hits and trials name the counts behind a share that has no interval yet.
	hits, trials string
}

var (
	heldOutExperiments = []string{"tau-retail-loo", "tau-airline-loo", "workbench-end-to-end", "sandbox-loo"}
	gradingExperiments = []string{"tau-retail-agreement"}
	// anyOtherRow starts every label.
	anyOtherRow = []string{""}
)

// caveats are by the end of an experiment's name.
var caveats = []struct{ ending, text string }{
	{"t1-sample-intents", "The T1 sample has one domain, so its purity is against templates, and not comparable."},
	{"-compile", "Tool calls are estimated from the recordings, with credentials already held."},
	{"-loo", "Passes are an upper bound, but for WorkBench's: each choice is the held-out trace's own."},
	{"-suite", "Repair fits the checks to our world model: the share before it says how good they were."},
}

// paperRule is the method behind TraceCompiler's headline.
const paperRule = "most-recent"

var traceCompilerClaims = []claim{
	{
		text: "A value's origin finds dependencies better than order",
		published: fmt.Sprintf("F1 %.3f on T1, against %.3f",
			t1Published[paperRule].f1, t1Published["directly-follows"].f1),
		experiments: []string{"t1", "t1-sample"}, row: paperRule, measure: "F1", rivals: orderMethods,
	},
	{
		text:        "The compiler finds nearly every dependency",
		published:   "F1 0.992 on 250 edges of T1",
		experiments: []string{"t1", "t1-sample", "nestools", "nestful", "sandbox"}, row: headlineMethod, measure: "F1",
	},
	{
		text:        "Traces cluster by intent",
		published:   fmt.Sprintf("purity %.3f on T1", t1Purity),
		experiments: []string{"t1-intents", "t1-sample-intents", "sandbox-intents"}, measure: "purity",
	},
	{
		text:        "A token comes from its own app's last login",
		published:   fmt.Sprintf("precision %.3f on AppWorld", tokensPublished["same-app-login"].precision),
		experiments: []string{"appworld-tokens"}, row: "same-app-login", measure: "precision", rivals: anyOtherRow,
	},
	{
		text:        "Half of an agent's calls can be removed",
		published:   fmt.Sprintf("median %.1f%% on AppWorld", 100*removablePublished[1].share),
		experiments: []string{"appworld-removable"}, row: "median", measure: "removable share",
	},
	{
		text:        "A workflow makes fewer tool calls",
		published:   fmt.Sprintf("%.1f a job on AppWorld, against %.1f", venmoAfter/venmoRuns, venmoBefore/venmoRuns),
		experiments: []string{"tau-retail-compile", "tau-airline-compile", "sandbox-compile"},
		row:         "after, warm (estimated)", measure: "tool calls", rivals: []string{"before (recorded)"},
	},
	{
		text:        "A workflow does held-out tasks",
		published:   "15 of 21 state tests on AppWorld",
		experiments: heldOutExperiments, row: headlineMethod, measure: "pass rate", rivals: anyOtherRow,
	},
	{
		text:        "In doubt it escalates, and does no wrong",
		published:   "1 of 3 tasks escalated on AppWorld",
		experiments: heldOutExperiments, row: headlineMethod, measure: "wrong rate",
		rivals: anyOtherRow, rankBy: "pass rate",
	},
}

var mantraClaims = []claim{
	{
		text:        "Repair makes most scenarios valid",
		published:   fmt.Sprintf("%d of %d in one domain", mantraValidated, mantraCases),
		experiments: []string{"tau-retail-suite", "tau-airline-suite"},
		row:         "at the end", measure: "share", hits: "valid", trials: "scenarios", rivals: []string{"before repair"},
	},
	{
		text:        "Checks grade a run with no model as judge",
		published:   "no figure",
		experiments: gradingExperiments, row: "all", measure: "wrong that fail", rivalColumn: "by the policy alone",
	},
	{
		text:        "Most failures are a missing call or anchor",
		published:   fmt.Sprintf("%.0f%% of %d failed checks", 100*mantraMissing, mantraFailures),
		experiments: gradingExperiments, row: "all", measure: "missing call or anchor",
	},
	{
		text:        "Agents write before the required read",
		published:   "the commonest failure",
		experiments: gradingExperiments, row: "all", measure: "premature writes",
	},
}

// papersOf sets the tables against the claims. A claim is left out if none of
// its experiments was chosen.
func papersOf(tables []harness.Experiment) []harness.Paper {
	traceCompiler := harness.Paper{
		Name: "TraceCompiler", Reference: "El Yadouni and Li, arXiv:2608.02680",
		Claims: answer(traceCompilerClaims, tables),
	}
	for _, e := range tables {
		if (e.Name == "t1" || e.Name == "t1-sample") && e.Ran() {
			traceCompiler.MainTable = e.Title
			traceCompiler.Rule = paperRule
			break
		}
	}
	mantra := harness.Paper{
		Name: "MANTRA", Reference: "Anand, Chatzi, Raha and Schmuck, arXiv:2605.06334",
		Claims: answer(mantraClaims, tables),
	}
	var papers []harness.Paper
	for _, p := range []harness.Paper{traceCompiler, mantra} {
		if len(p.Claims) > 0 {
			papers = append(papers, p)
		}
	}
	return papers
}

func answer(claims []claim, tables []harness.Experiment) []harness.Claim {
	var answered []harness.Claim
	for _, c := range claims {
		chosen := false
		found := map[harness.DataKind][]harness.Finding{}
		for _, e := range tables {
			if !slices.Contains(c.experiments, e.Name) {
				continue
			}
			chosen = true
			if f, ok := c.findingIn(e); ok {
				found[e.Data] = append(found[e.Data], f)
			}
		}
		// Synthetic data speaks only where no real data does.
		findings := found[harness.RealData]
		if findings == nil {
			findings = found[harness.SyntheticData]
		}
		if chosen {
			answered = append(answered, harness.Claim{Text: c.text, Published: c.published, Findings: findings})
		}
	}
	return answered
}

func (c claim) findingIn(e harness.Experiment) (harness.Finding, bool) {
	at := slices.IndexFunc(e.Rows, func(row harness.Row) bool { return c.row == "" || row.Label == c.row })
	if at < 0 || e.Rows[at].Status == harness.NotRun {
		return harness.Finding{}, false
	}
	row := e.Rows[at]
	f := harness.Finding{
		Table: e.Title, Dataset: e.Dataset, Data: e.Data, Status: row.Status, Ours: measureOf(row, c.measure),
	}
	for _, caveat := range caveats {
		if strings.HasSuffix(e.Name, caveat.ending) {
			f.Caveat = caveat.text
		}
	}
	hits := measureOf(row, c.hits).Value
	trials := measureOf(row, c.trials).Value
	if hits != nil && trials != nil && *trials > 0 {
		low, high := stats.Wilson(int(*hits), int(*trials))
		f.Ours.Interval = &harness.Interval{Low: low, High: high}
	}
	switch v := e.Rivalry; {
	case c.rivalColumn != "":
		f.Rival = new(measureOf(row, c.rivalColumn))
	case v != nil && v.Method == c.row:
		f.Rival = &harness.Measure{Name: v.Rival, Kind: harness.RateMeasure, Value: &v.RivalF1}
		f.Standing = v.Standing
	default:
		f.Rival = c.strongest(slices.Delete(slices.Clone(e.Rows), at, at+1))
	}
	return f, f.Ours.Name != ""
}

// strongest is the first of equals, and nil if the claim has no rival.
func (c claim) strongest(others []harness.Row) *harness.Measure {
	rankBy := c.rankBy
	if rankBy == "" {
		rankBy = c.measure
	}
	var best *harness.Measure
	highest := 0.0
	for _, row := range others {
		rank := measureOf(row, rankBy).Value
		isRival := slices.ContainsFunc(c.rivals, func(start string) bool { return strings.HasPrefix(row.Label, start) })
		if !isRival || rank == nil || best != nil && *rank <= highest {
			continue
		}
		highest = *rank
		m := measureOf(row, c.measure)
		best = &harness.Measure{Name: strings.TrimSuffix(row.Label, " (control)"), Kind: m.Kind, Value: m.Value}
	}
	return best
}

// measureOf returns the named measure, or one with no name and no figures.
func measureOf(row harness.Row, name string) harness.Measure {
	at := slices.IndexFunc(row.Measures, func(m harness.Measure) bool { return m.Name == name })
	if at < 0 {
		return harness.Measure{}
	}
	return row.Measures[at]
}
