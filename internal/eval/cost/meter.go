package cost

import (
	"context"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/runtime/engine"
	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/runtime/resolve"
	"github.com/tracebench/tracebench/internal/workflow"
)

// A Meter counts one run of workflows.
type Meter struct {
	counter *Counter
	spent   harness.Spending
}

// NewMeter returns a Meter at zero.
func (c *Counter) NewMeter() *Meter { return &Meter{counter: c} }

// Resolver lets r answer, and counts what [resolve.Model] would send in its
// place about the user's request, if each first answer were valid.
func (m *Meter) Resolver(r execute.Resolver, request string) execute.Resolver {
	return metered{r, m, resolve.NewPrompter(request)}
}

// Spent returns what the run with this report took.
func (m *Meter) Spent(report *engine.Report) harness.Spending {
	spent := m.spent
	spent.ToolCalls = len(report.Trace.Calls())
	return spent
}

func (m *Meter) add(p *resolve.Prompt) {
	m.spent.ModelCalls++
	m.spent.PromptTokens += replyTokens + m.counter.Tokens(string(p.Schema))
	for _, message := range p.Messages {
		m.spent.PromptTokens += m.counter.message(message.Content)
	}
}

type metered struct {
	resolver execute.Resolver
	meter    *Meter
	prompter resolve.Prompter
}

func (m metered) Inputs(ctx context.Context, w *workflow.Workflow) (map[string]any, error) {
	prompt, err := m.prompter.Inputs(w)
	if err != nil {
		return nil, err
	}
	if prompt != nil {
		m.meter.add(prompt)
	}
	return m.resolver.Inputs(ctx, w)
}

func (m metered) Answer(ctx context.Context, q execute.Question) (any, error) {
	m.meter.add(m.prompter.Answer(q))
	return m.resolver.Answer(ctx, q)
}
