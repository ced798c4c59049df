package harness

import "github.com/tracebench/tracebench/internal/stats"

// The costs, each a mean for one run of one trace.
const (
	tokensCost   = "tokens"
	requestsCost = "requests"
	secondsCost  = "seconds"
)

// GatedCosts lists the costs that can have a budget or a limit on their growth.
func GatedCosts() []string { return []string{tokensCost, requestsCost, secondsCost} }

func (s *Score) costs() map[string]float64 {
	return meanCosts(s.Usage, s.Seconds, len(s.PerTrace)*(1+len(s.laterRuns())))
}

// meanCosts holds the costs that were measured. They are means, so that more
// traces or repeats do not count as growth.
func meanCosts(u *Usage, seconds float64, runs int) map[string]float64 {
	asked := float64(runs)
	costs := map[string]float64{}
	if asked == 0 {
		return costs
	}
	if u != nil {
		costs[requestsCost] = float64(u.Requests) / asked
		// A server that declares no tokens has not made them free.
		if tokens := u.InputTokens + u.OutputTokens; tokens > 0 {
			costs[tokensCost] = float64(tokens) / asked
		}
	}
	if seconds > 0 {
		costs[secondsCost] = seconds / asked
	}
	return costs
}

// ruleCosts decides each cost that either side measured.
func (g gatekeeper) ruleCosts(m match) []ruling {
	var rulings []ruling
	for _, name := range GatedCosts() {
		c := Change{Metric: name, Kind: NumberMeasure, Verdict: OK}
		if v, ok := m.base.costs[name]; ok {
			c.Base = &v
		}
		if v, ok := m.next.costs[name]; ok {
			c.New = &v
		}
		if c.Base != nil || c.New != nil {
			_, asksModel := m.next.costs[requestsCost]
			rulings = append(rulings, g.ruleCost(ruling{Change: c}, asksModel))
		}
	}
	return rulings
}

func (g gatekeeper) ruleCost(u ruling, asksModel bool) ruling {
	budget, budgeted := g.limits.Budgets[u.Metric]
	growth, limited := g.limits.MaxGrowth[u.Metric]
	switch {
	case u.New == nil:
		if (budgeted || limited) && (asksModel || u.Metric == secondsCost) {
			return u.doubt(budgeted, "the new result does not record %s, so their limit was not checked", u.Metric)
		}
	case budgeted && *u.New > budget+stats.Slack:
		return u.with(Regressed, "%s are %.6g a trace, over their budget of %g", u.Metric, *u.New, budget)
	case limited && u.Base != nil && *u.New > *u.Base && *u.New / *u.Base >= growth-stats.Slack:
		return u.with(Regressed, "%s grew from %.6g to %.6g a trace, and must stay under %g times the base's",
			u.Metric, *u.Base, *u.New, growth)
	}
	return u
}
