package execute

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

func (r *run) readInputs(ctx context.Context, j *job) *Escalation {
	if len(j.Workflow.Inputs) == 0 {
		j.started = true
		return nil
	}
	given, err := j.Resolver.Inputs(ctx, j.Workflow)
	if err != nil {
		return j.stop(MissingInput, err)
	}
	var missing []string
	for _, in := range j.Workflow.Inputs {
		v := given[in.Name]
		j.state.Inputs[in.Name] = v
		r.secrets.addInput(in, v)
		if v == nil && !in.Optional {
			missing = append(missing, in.Name)
		}
	}
	if len(missing) > 0 {
		stop := j.stop(MissingInput, noValue(j.Workflow, missing))
		stop.Missing = missing
		return stop
	}
	for _, in := range j.Workflow.Inputs {
		if stop := j.checkInput(in); stop != nil {
			return stop
		}
	}
	j.started = true
	return nil
}

func (j *job) checkInput(in workflow.Input) *Escalation {
	v := j.state.Inputs[in.Name]
	if v == nil {
		return nil
	}
	if !workflow.HasType(v, in.Type) {
		return j.stop(WrongType, fmt.Errorf("input %s: got a value of type %s, want %s", in.Name, jsonval.Kind(v), in.Type))
	}
	enum := &workflow.Node{Candidates: in.Enum}
	allowed, err := j.state.Candidates(enum, workflow.Frame{})
	if err != nil {
		return j.stop(kindOf(err), fmt.Errorf("input %s: %w", in.Name, err))
	}
	if enum.Accept(v, allowed, "") != nil {
		return j.stop(Outside, fmt.Errorf("input %s: got a value that is not allowed, want one of %s", in.Name, jsonval.Text(allowed)))
	}
	return nil
}

// evaluate finishes a node that calls no tool.
func (r *run) evaluate(ctx context.Context, s *step) *Escalation {
	frames, due, err := s.due()
	if err != nil {
		return s.fail(err)
	}
	values := map[int]any{}
	for _, f := range due {
		var stop *Escalation
		switch s.Kind {
		case workflow.LLMNode:
			values[f.Index], stop = r.ask(ctx, s, f)
		case workflow.HumanNode:
			values[f.Index], stop = true, r.approve(ctx, s, f)
		default:
			values[f.Index], stop = s.compute(f)
		}
		if stop != nil {
			return stop
		}
	}
	s.finish(frames, values)
	return nil
}

func (s *step) compute(f workflow.Frame) (v any, stop *Escalation) {
	var err error
	if s.Kind == workflow.DecisionNode {
		v, err = s.job.state.Test(s.Expr, f)
	} else {
		v, err = s.job.state.Eval(s.Expr, f)
	}
	if err != nil {
		return nil, s.fail(err)
	}
	if s.Escalate != "" && v != true {
		return nil, s.stop(Guard, errors.New(s.Escalate))
	}
	return v, nil
}

// context returns the values that are shown with a question.
func (s *step) context(f workflow.Frame) (map[string]any, error) {
	values := map[string]any{}
	if f.Loop != "" {
		values[workflow.ItemVar] = f.Item
	}
	for _, id := range s.Context {
		v, err := s.job.state.Eval(id, f)
		if err != nil {
			return nil, err
		}
		values[id] = v
	}
	return values, nil
}

func (r *run) ask(ctx context.Context, s *step, f workflow.Frame) (any, *Escalation) {
	candidates, err := s.job.state.Candidates(s.Node, f)
	if err != nil {
		return nil, s.fail(err)
	}
	if candidates != nil && len(candidates) == 0 && !s.OrStated && !s.Optional {
		return nil, s.fail(fmt.Errorf("no candidates: %w", expr.ErrEmpty))
	}
	values, err := s.context(f)
	if err != nil {
		return nil, s.fail(err)
	}
	// The masks are the question's own, so the log's are numbered by the log alone.
	mask := secret.Masker{}
	q := Question{Node: s.Node, Context: r.secrets.Object(values, mask.Hide)}
	if candidates != nil {
		q.Candidates = r.secrets.Value(candidates, mask.Hide).([]any)
	}
	answer, err := s.job.Resolver.Answer(ctx, q)
	if err == nil && answer == nil && !s.Optional {
		err = errors.New("no answer")
	}
	if err != nil {
		return nil, s.stop(Unanswered, fmt.Errorf("%w (asked %q%s)", err, s.Question, among(q.Candidates)))
	}
	answer = unmask(answer, q.Candidates, candidates)
	if err := s.Accept(answer, candidates, r.Request); err != nil {
		if kindOf(err) == UnseenBranch {
			return nil, s.stop(WrongType, err)
		}
		return nil, s.fail(fmt.Errorf("%w (asked %q%s)", err, s.Question, among(q.Candidates)))
	}
	return answer, nil
}

// among names the first few candidates, for whoever takes over.
func among(candidates []any) string {
	const most = 20
	switch {
	case candidates == nil:
		return ""
	case len(candidates) > most:
		return fmt.Sprintf(", among %s and %d more", jsonval.Text(candidates[:most]), len(candidates)-most)
	}
	return ", among " + jsonval.Text(candidates)
}

// unmask turns a choice among the candidates as shown into one among the real.
func unmask(answer any, shown, actual []any) any {
	same := func(c any) bool { return jsonval.Equal(c, answer) }
	if i := slices.IndexFunc(shown, same); i >= 0 && !slices.ContainsFunc(shown[i+1:], same) {
		return actual[i]
	}
	list, ok := answer.([]any)
	if !ok {
		return answer
	}
	chosen := make([]any, len(list))
	for i, v := range list {
		chosen[i] = unmask(v, shown, actual)
	}
	return chosen
}

func (r *run) approve(ctx context.Context, s *step, f workflow.Frame) *Escalation {
	values, err := s.context(f)
	if err != nil {
		return s.fail(err)
	}
	a := Approval{Workflow: s.job.Workflow.Name, Node: s.Node, Context: r.secrets.Object(values, secret.Withhold)}
	text := s.Question
	if call := s.job.steps[s.Confirms]; call != nil {
		_, passes, err := call.plan()
		if err != nil {
			return call.fail(err)
		}
		for _, p := range passes {
			if f.Loop != "" && f.Loop == p.frame.Loop && f.Index != p.frame.Index {
				continue
			}
			r.secrets.Add(p.args)
			args := r.secrets.Object(p.args, secret.Withhold)
			a.Calls = append(a.Calls, trace.Call{Tool: call.Tool, Args: args})
			text += "\n" + call.Tool + " " + jsonval.Text(args)
		}
		if len(a.Calls) == 0 {
			return nil
		}
	}
	if r.Approve == nil {
		return s.stop(NotApproved, ErrNoApprover)
	}
	r.events = append(r.events, trace.Event{Role: trace.Assistant, Text: text})
	yes, err := r.Approve(ctx, a)
	if err != nil {
		return s.stop(NotApproved, err)
	}
	if !yes {
		r.log(trace.Event{Role: trace.User, Text: "no"})
		return s.stop(NotApproved, ErrDeclined)
	}
	r.log(trace.Event{Role: trace.User, Text: "yes"})
	return nil
}
