package harness

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCostIsAMeanOverPassedCases(t *testing.T) {
	agent := Spending{10, 1000, 6}
	cases := []HoldoutCase{
		{Outcome: CasePassed, Spent: Spending{1, 100, 3}, AgentSpent: agent},
		{Outcome: CasePassed, Spent: Spending{2, 200, 4}, AgentSpent: agent},
		{Outcome: CaseEscalated, Spent: Spending{1, 100, 1}, AgentSpent: agent},
		{Outcome: CaseUnjudged, AgentSpent: agent},
	}
	// Four requests save 2000 - 400 tokens, so 4100 are made up in the eleventh.
	assert.Equal(t, &HoldoutCost{1.5, 150, 3.5, 10, 1000, 6, new(11)}, meanCost(cases, 4100))
	assert.Nil(t, meanCost(cases[2:], 4100))
	cases[2].Spent.PromptTokens = 1700
	assert.Nil(t, meanCost(cases, 4100).PaybackRuns, "nothing is saved")
}
