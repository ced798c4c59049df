package harness

import (
	"github.com/tracebench/tracebench/internal/stats"
)

// A Holdout is the leave-one-out state test of one way of acting on one data set.
type Holdout struct {
	Dataset   string `json:"dataset"`
	Synthetic bool   `json:"synthetic"`
	Method    string `json:"method"`
	// Control marks a method that is there to be beaten. Its wrong cases are no finding.
	Control  bool   `json:"control"`
	Resolver string `json:"resolver"`
	LOOSummary
	// These have Wilson intervals, which take cases to be independent.
	PassedRate    *Rate `json:"passed_rate"`
	EscalatedRate *Rate `json:"escalated_rate"`
	WrongRate     *Rate `json:"wrong_rate"`
	// Tasks counts the cases' tasks, and Clustered is the pass rate by task.
	Tasks     int   `json:"tasks"`
	Clustered *Rate `json:"clustered"`
	// Reasons counts the escalated cases by kind.
	Reasons map[string]int `json:"reasons"`
	// Decided is the share of the arguments written in passed cases that were a
	// resolver's answer.
	Decided *Rate `json:"decided"`
	// RecordedTokens is the prompt tokens of all the agent's runs in the data set.
	RecordedTokens int `json:"recorded_tokens,omitempty"`
	// Cost is nil for a control, and if no case passed.
	Cost    *HoldoutCost  `json:"cost,omitempty"`
	PerCase []HoldoutCase `json:"per_case"`
}

// add counts an outcome.
func (s *LOOSummary) add(o CaseOutcome) {
	s.Cases++
	switch o {
	case CasePassed:
		s.Passed++
	case CaseEscalated:
		s.Escalated++
	case CaseUnjudged:
		s.Unjudged++
	default:
		s.Wrong++
	}
}

// A CaseOutcome says what state a case ended in.
type CaseOutcome string

// The outcomes of a case.
const (
	CasePassed    CaseOutcome = "passed"    // the expected state
	CaseEscalated CaseOutcome = "escalated" // stopped, with the state untouched
	CaseWrong     CaseOutcome = "wrong"     // any other state
	CaseUnjudged  CaseOutcome = "unjudged"  // not known: it needs a result that was never recorded
)

// A HoldoutCase is one held-out run.
type HoldoutCase struct {
	ID      string      `json:"id"`
	Task    string      `json:"task"`
	Intents []string    `json:"intents,omitempty"`
	Outcome CaseOutcome `json:"outcome"`
	// Kind and Reason say why the run stopped, and Rule names the policy rule
	// that stopped it, if one did.
	Kind   string `json:"kind,omitempty"`
	Reason string `json:"reason,omitempty"`
	Rule   string `json:"rule,omitempty"`
	// Diff says how a wrong state differs from the expected one.
	Diff []string `json:"diff,omitempty"`
	// Arguments counts those of the workflows' writes, and Decided the ones
	// that a resolver answered.
	Arguments int `json:"arguments,omitempty"`
	Decided   int `json:"decided,omitempty"`
	// Spent is what the workflows took, and AgentSpent what the recorded run did.
	Spent      Spending `json:"spent,omitzero"`
	AgentSpent Spending `json:"agent_spent,omitzero"`
}

// tally sets the counts and rates from PerCase.
func (h *Holdout) tally(seed uint64) {
	h.LOOSummary, h.Reasons = LOOSummary{}, map[string]int{}
	h.Cost = meanCost(h.PerCase, h.RecordedTokens)
	var tasks []stats.Cluster
	index := map[string]int{}
	decided, arguments := 0, 0
	for _, c := range h.PerCase {
		h.add(c.Outcome)
		if _, ok := index[c.Task]; !ok {
			index[c.Task], tasks = len(tasks), append(tasks, stats.Cluster{})
		}
		task := &tasks[index[c.Task]]
		task.Trials++
		switch c.Outcome {
		case CasePassed:
			task.Hits++
			decided, arguments = decided+c.Decided, arguments+c.Arguments
		case CaseEscalated:
			h.Reasons[c.Kind]++
		}
	}
	h.PassedRate, h.EscalatedRate, h.WrongRate = wilsonRate(h.Passed, h.Cases), wilsonRate(h.Escalated, h.Cases), wilsonRate(h.Wrong, h.Cases)
	h.Tasks, h.Clustered, h.Decided = len(tasks), clusteredRate(tasks, seed), wilsonRate(decided, arguments)
}

// SetHoldouts puts state tests in the result, and sums up those that are no controls.
func (r *Result) SetHoldouts(holdouts []Holdout, seed uint64) {
	sum := &LOOSummary{}
	var cases []HoldoutCase
	recordedTokens := 0
	for i := range holdouts {
		holdouts[i].tally(seed)
		recordedTokens += holdouts[i].RecordedTokens
		for _, c := range holdouts[i].PerCase {
			if !holdouts[i].Control {
				sum.add(c.Outcome)
				cases = append(cases, c)
			}
		}
	}
	r.Holdouts, r.Summary = holdouts, &Summary{LOOSummary: sum}
	r.Cost = meanCost(cases, recordedTokens)
}

var holdoutSection = section{
	noun:     "case",
	itemwise: true,
	counts:   []string{"passed", "escalated", "wrong"},
	metrics: []metric{
		{name: "passed", of: func(c []int) stats.Cluster { return stats.Cluster{Hits: c[0], Trials: 1} }},
		{name: "wrong", mustNotRise: true, of: func(c []int) stats.Cluster { return stats.Cluster{Hits: c[2], Trials: 1} }},
	},
	// A case that is no longer judged is a loss, as one that escalates is.
	faults: func(c []int) int { return 1 - c[0] + c[2] },
	series: func(r *Result) (all []series) {
		for _, h := range r.Holdouts {
			if h.Control {
				continue
			}
			s := series{dataset: h.Dataset, method: h.Method, unit: "case", resolver: h.Resolver}
			for _, c := range h.PerCase {
				var n LOOSummary
				n.add(c.Outcome)
				s.items = append(s.items, item{id: c.ID, task: c.Task, counts: []int{n.Passed, n.Escalated, n.Wrong}})
			}
			all = append(all, s)
		}
		return all
	},
}
