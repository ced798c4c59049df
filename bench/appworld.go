package bench

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/stats"
	"github.com/tracebench/tracebench/trace"
)

// runSize is what tells one AppWorld run from another.
type runSize struct{ trajectories, scenarios, calls int }

var papersRun = runSize{168, 56, 14128}

var tokensPublished = map[string]figures{
	"same-app-login": {precision: 0.993, recall: 0.970},
	"nearest-login":  {precision: 0.856, recall: 0.877},
	"first-login":    {precision: 0.786, recall: 0.771},
	"all-logins":     {precision: 0.728, recall: 1.000},
}

var removablePublished = []struct {
	label    string
	quantile float64
	share    float64
}{{"lower quartile", 0.25, 0.419}, {"median", 0.5, 0.514}, {"upper quartile", 0.75, 0.741}}

// shareTolerance allows for the paper not saying how it interpolates quartiles.
const shareTolerance = 0.01

// isPapersRun reports whether c is the size of the paper's run, and notes in e
// why that matters.
func isPapersRun(c *corpus, e *harness.Experiment) bool {
	if c.absent() {
		return false
	}
	got := runSize{trajectories: len(c.records)}
	for _, s := range scenarios(c.records) {
		got.scenarios++
		got.calls += s.calls
	}
	if got != papersRun {
		e.Notes = append(e.Notes, fmt.Sprintf("This is not the paper's run: its trajectories, scenarios and calls number %d, %d and %d, not %d, %d and %d.",
			got.trajectories, got.scenarios, got.calls, papersRun.trajectories, papersRun.scenarios, papersRun.calls))
	}
	return got == papersRun
}

func appWorldTokens(r *run, c *corpus, e harness.Experiment) ([]harness.Experiment, error) {
	e.Notes = []string{"The reference edge runs from the latest login with the token's app and user name. That is nearly same-app-login's own assumption, so this is a self-consistency check, not an independent test."}
	if !c.absent() && !slices.ContainsFunc(c.records, func(r *trace.Record) bool { return len(r.Key.Edges) > 0 }) {
		e.Notes = append(e.Notes, "These logs hold no readable access token that follows a login, so there is no reference.")
		e.Data = harness.NoData
		c = &corpus{name: c.name, remedy: "record an AppWorld run with its access tokens unmasked"}
	}
	if !c.absent() && c.data.Counts["doubtful_edges"] > 0 {
		e.Notes = append(e.Notes, fmt.Sprintf("Edges left out of the reference, as the login is in doubt: %d. "+
			"A method's edge for such a token counts as wrong, so precision may be too low.",
			c.data.Counts["doubtful_edges"]))
	}
	papersData := isPapersRun(c, &e)
	err := r.compare(c, &e, comparison{
		methods:   []string{"same-app-login", "nearest-login", "first-login", "all-logins"},
		published: tokensPublished, papersData: papersData,
	})
	return []harness.Experiment{e}, err
}

func appWorldRemovable(_ *run, c *corpus, e harness.Experiment) ([]harness.Experiment, error) {
	e.Heading = "statistic"
	e.Notes = []string{"A call is removable if it is an api_docs look-up, or repeats the tool and arguments of an earlier call in its trajectory."}
	papersData := isPapersRun(c, &e)
	if papersData {
		e.Notes = append(e.Notes, "A share is reproduced when it is within one percentage point of the published one.")
	}
	if !c.absent() && c.data.Counts["redacted_repeats"] > 0 {
		e.Notes = append(e.Notes, fmt.Sprintf("Calls that look like repeats only because their secrets were removed: %d. They count as removable, so these shares may be too high.",
			c.data.Counts["redacted_repeats"]))
	}
	var shares []float64
	for _, s := range scenarios(c.records) {
		if s.calls > 0 {
			shares = append(shares, float64(s.removable)/float64(s.calls))
		}
	}
	if !c.absent() && len(shares) == 0 {
		return nil, fmt.Errorf("%s: nothing to evaluate: none of its %d logs holds a call", c.name, len(c.records))
	}
	for _, p := range removablePublished {
		m := harness.Measure{Name: "removable share", Kind: harness.ShareMeasure, Published: &p.share}
		agrees := false
		if !c.absent() {
			value, err := stats.Quantile(shares, p.quantile)
			if err != nil {
				return nil, err
			}
			low, high := stats.ShareQuantileInterval(shares, p.quantile)
			m.Value, m.Interval = &value, &harness.Interval{Low: low, High: high}
			agrees = math.Abs(value-p.share) <= shareTolerance
		}
		e.Rows = append(e.Rows, c.row(p.label, papersData, agrees, m))
	}
	return []harness.Experiment{e}, nil
}

type scenario struct{ calls, removable int }

// scenarios pools the calls of each scenario's trajectories.
func scenarios(records []*trace.Record) map[string]scenario {
	pooled := map[string]scenario{}
	for _, r := range records {
		s := pooled[r.Trace.Task]
		seen := map[[2]string]bool{}
		for _, call := range r.Trace.Calls() {
			key := [2]string{call.Tool, jsonval.Text(call.Args)}
			if seen[key] || strings.HasPrefix(call.Tool, "api_docs.") {
				s.removable++
			}
			seen[key] = true
			s.calls++
		}
		pooled[r.Trace.Task] = s
	}
	return pooled
}
