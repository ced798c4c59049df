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
	return metered{r, resolve.Alone(request, m.add)}
}

// Join is [Meter.Resolver] for one of several jobs that share a dialogue.
func (m *Meter) Join(r execute.Resolver, d *resolve.Dialogue, w *workflow.Workflow) execute.Resolver {
	return metered{r, d.Join(w, m.add)}
}

// Spent returns what the run with this report took.
func (m *Meter) Spent(report *engine.Report) harness.Spending {
	spent := m.spent
	spent.ToolCalls = len(report.Trace.Calls())
	return spent
}

// add counts a prompt in place of sending it.
func (m *Meter) add(_ context.Context, p *resolve.Prompt) (map[string]any, error) {
	m.spent.ModelCalls++
	m.spent.PromptTokens += replyTokens + m.counter.Tokens(string(p.Schema))
	for _, message := range p.Messages {
		m.spent.PromptTokens += m.counter.message(message.Content)
	}
	return map[string]any{}, nil
}

type metered struct {
	resolver execute.Resolver
	// counted is the model's own resolver, which sends to the meter.
	counted execute.Resolver
}

func (m metered) Inputs(ctx context.Context, w *workflow.Workflow) (map[string]any, error) {
	if _, err := m.counted.Inputs(ctx, w); err != nil {
		return nil, err
	}
	return m.resolver.Inputs(ctx, w)
}

func (m metered) Answer(ctx context.Context, q execute.Question) (any, error) {
	v, err := m.counted.Answer(ctx, q)
	// A question that is not paid for gets no better answer than a real run's.
	if q.Settled {
		return v, err
	}
	return m.resolver.Answer(ctx, q)
}
