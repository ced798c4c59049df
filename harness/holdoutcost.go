package harness

import "math"

// A Spending is what one run took.
type Spending struct {
	ModelCalls   int `json:"model_calls"`
	PromptTokens int `json:"prompt_tokens"`
	ToolCalls    int `json:"tool_calls"`
}

// Add adds what another run took.
func (s *Spending) Add(o Spending) {
	s.ModelCalls += o.ModelCalls
	s.PromptTokens += o.PromptTokens
	s.ToolCalls += o.ToolCalls
}

// A HoldoutCost sets the workflows' cost beside the agent's, as means over the passed cases.
type HoldoutCost struct {
	ModelCalls        float64 `json:"model_calls"`
	PromptTokens      float64 `json:"prompt_tokens"`
	ToolCalls         float64 `json:"tool_calls"`
	AgentModelCalls   float64 `json:"agent_model_calls"`
	AgentPromptTokens float64 `json:"agent_prompt_tokens"`
	AgentToolCalls    float64 `json:"agent_tool_calls"`
	// PaybackRuns is the number of requests after which the prompt tokens saved
	// equal those of all the traces. It is nil if none are saved.
	PaybackRuns *int `json:"payback_runs"`
}

// meanCost returns nil if no case passed, or if nothing was counted.
func meanCost(cases []HoldoutCase, recordedTokens int) *HoldoutCost {
	var own, agent Spending
	passed := 0
	saved := 0
	for _, c := range cases {
		// A case that does not pass goes to the agent after all, and its tokens are lost.
		saved -= c.Spent.PromptTokens
		if c.Outcome == CasePassed {
			passed++
			saved += c.AgentSpent.PromptTokens
			own.Add(c.Spent)
			agent.Add(c.AgentSpent)
		}
	}
	if agent == (Spending{}) && own == (Spending{}) {
		return nil
	}
	const hundredths = 100
	mean := func(sum int) float64 { return math.Round(hundredths*float64(sum)/float64(passed)) / hundredths }
	cost := &HoldoutCost{
		ModelCalls:        mean(own.ModelCalls),
		PromptTokens:      mean(own.PromptTokens),
		ToolCalls:         mean(own.ToolCalls),
		AgentModelCalls:   mean(agent.ModelCalls),
		AgentPromptTokens: mean(agent.PromptTokens),
		AgentToolCalls:    mean(agent.ToolCalls),
	}
	if saved > 0 {
		cost.PaybackRuns = new(int(math.Ceil(float64(recordedTokens) * float64(len(cases)) / float64(saved))))
	}
	return cost
}
