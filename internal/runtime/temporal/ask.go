package temporal

import (
	"context"
	"slices"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/runtime/engine"
	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// An ask is a step that the caller takes, since it has the terminal and the
// model: inputs, a question or an approval.
type ask struct {
	Job    int      `json:"job"`
	Inputs []string `json:"inputs,omitempty"`
	// Round holds the question, at Index.
	Round    []question `json:"round,omitempty"`
	Index    int        `json:"index,omitempty"`
	Approval *approval  `json:"approval,omitempty"`
}

type question struct {
	Job        int            `json:"job"`
	Node       string         `json:"node"`
	Candidates []any          `json:"candidates"`
	Context    map[string]any `json:"context"`
	Earlier    map[string]any `json:"earlier"`
	Settled    bool           `json:"settled,omitempty"`
}

type approval struct {
	Node     string         `json:"node"`
	Question string         `json:"question"`
	Calls    []engine.Write `json:"calls"`
	Context  map[string]any `json:"context"`
}

// toAsk returns nil for a step that no caller can take now.
func toAsk(step engine.Step, waiting *engine.Waiting) *ask {
	a := &ask{Job: step.Job}
	switch {
	case step.Pause, step.End != nil:
		return nil
	case step.Inputs != nil:
		a.Inputs = waiting.Inputs
	case step.Question != nil:
		a.Index = step.Question.Index
		for _, q := range step.Question.Round {
			a.Round = append(a.Round, question{q.Job, q.Node.ID, q.Candidates, q.Context, q.Earlier, q.Settled})
		}
	default:
		a.Approval = &approval{waiting.Node, waiting.Question, waiting.Calls, waiting.Context}
	}
	return a
}

// An answerer puts asks to what a caller has at hand.
type answerer struct {
	workflows []*workflow.Workflow
	resolvers []execute.Resolver
	approve   func(context.Context, engine.Approval) (bool, error)
	// round is kept while its text stays the same, since a model answers a whole round at once.
	round     []*engine.Question
	roundText string
	// given holds answers by key. An ask comes again if another caller's turn got in first.
	given map[string]any
}

// answer returns execute.ErrWait if the run is to wait.
func (r *answerer) answer(ctx context.Context, a *ask, key string) (any, error) {
	if value, ok := r.given[key]; ok {
		return value, nil
	}
	value, err := r.find(ctx, a)
	if err == nil && key != "" {
		r.given[key] = value
	}
	return value, err
}

func (r *answerer) find(ctx context.Context, a *ask) (any, error) {
	w := r.workflows[a.Job]
	switch {
	case a.Inputs != nil:
		open := *w
		isGiven := func(in workflow.Input) bool { return !slices.Contains(a.Inputs, in.Name) }
		open.Inputs = slices.DeleteFunc(slices.Clone(w.Inputs), isGiven)
		return r.resolvers[a.Job].Inputs(ctx, &open)
	case a.Round != nil:
		r.takeRound(a.Round)
		return r.resolvers[a.Job].Answer(ctx, *r.round[a.Index])
	case r.approve == nil:
		return nil, execute.ErrWait
	}
	shown := engine.Approval{Workflow: w.Name, Node: new(*w.Node(a.Approval.Node)), Context: a.Approval.Context}
	shown.Node.Question = a.Approval.Question
	for _, c := range a.Approval.Calls {
		shown.Calls = append(shown.Calls, trace.Call{Tool: c.Tool, Args: c.Args})
	}
	return r.approve(ctx, shown)
}

func (r *answerer) takeRound(questions []question) {
	text := jsonval.Text(questions)
	if text == r.roundText {
		return
	}
	r.roundText = text
	r.round = make([]*engine.Question, len(questions))
	for i, q := range questions {
		r.round[i] = &engine.Question{
			Node: r.workflows[q.Job].Node(q.Node), Job: q.Job, Candidates: q.Candidates,
			Context: q.Context, Earlier: q.Earlier, Settled: q.Settled, Round: r.round, Index: i,
		}
	}
}
