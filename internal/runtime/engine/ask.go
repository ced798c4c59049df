package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// wantInputs asks for the inputs that are open, or else starts the job.
func (r *State) wantInputs(j *job) *Escalation {
	open := *j.workflow
	// Until the required inputs have all come, an optional one may still be added.
	early := j.given == nil || incomplete(j.workflow, j.given)
	open.Inputs = slices.DeleteFunc(slices.Clone(open.Inputs), func(in workflow.Input) bool {
		v := j.given[in.Name]
		return !r.holdsLost(v) && (v != nil || !early)
	})
	if len(open.Inputs) == 0 {
		return r.takeInputs(j, Result{})
	}
	r.next = &Step{ID: r.newID(), Job: j.index, Inputs: &open}
	return nil
}

func incomplete(w *workflow.Workflow, given map[string]any) bool {
	return slices.ContainsFunc(w.Inputs, func(in workflow.Input) bool { return given[in.Name] == nil && !in.Optional })
}

// asked returns those of a driver's values that w has inputs for.
func asked(w *workflow.Workflow, values any) map[string]any {
	given, _ := values.(map[string]any)
	inputs := map[string]any{}
	for _, in := range w.Inputs {
		if v := given[in.Name]; v != nil {
			inputs[in.Name] = v
		}
	}
	return inputs
}

// takeInputs checks the inputs that a job has been given so far.
func (r *State) takeInputs(j *job, result Result) *Escalation {
	noteInputs(&r.secrets, j.workflow, j.given)
	if result.Err != nil {
		return j.stop(result.kind(MissingInput), result.Err)
	}
	clear(j.foreseen)
	open := *j.workflow
	open.Inputs = nil
	for _, in := range j.workflow.Inputs {
		j.state.Inputs[in.Name] = j.given[in.Name]
		if j.given[in.Name] == nil && !in.Optional || r.holdsLost(j.given[in.Name]) {
			open.Inputs = append(open.Inputs, in)
		}
	}
	missing := inputNames(&open)
	if len(missing) > 0 && !r.setup.Pause {
		stop := j.stop(MissingInput, noValue(j.workflow, missing))
		stop.Missing = missing
		return stop
	}
	for _, in := range j.workflow.Inputs {
		if stop := j.checkInput(in); stop != nil {
			return stop
		}
	}
	j.started = len(missing) == 0
	if !j.started {
		r.next = &Step{ID: r.newID(), Job: j.index, Inputs: &open, Pause: true}
	}
	return nil
}

func inputNames(w *workflow.Workflow) []string {
	var names []string
	for _, in := range w.Inputs {
		names = append(names, in.Name)
	}
	return names
}

func noteInputs(secrets *secret.Set, w *workflow.Workflow, given map[string]any) {
	secrets.Add(given)
	for _, in := range w.Inputs {
		if in.Secret {
			jsonval.Leaves(given[in.Name], func(_ jsonval.Path, leaf any) { secrets.AddCredential(leaf) })
		}
	}
}

func (j *job) checkInput(in workflow.Input) *Escalation {
	v := j.state.Inputs[in.Name]
	if v == nil || holdsReference(v) {
		return nil
	}
	if !workflow.HasType(v, in.Type) {
		err := fmt.Errorf("input %s: got a value of type %s, want %s", in.Name, jsonval.Kind(v), in.Type)
		return j.stop(WrongType, err)
	}
	enum := &workflow.Node{Candidates: in.Enum}
	allowed, err := j.state.Candidates(enum, workflow.Frame{})
	if err != nil {
		return j.stop(kindOf(err), fmt.Errorf("input %s: %w", in.Name, err))
	}
	if enum.Accept(v, allowed, "") != nil {
		err := fmt.Errorf("input %s: got a value that is not allowed, want one of %s", in.Name, jsonval.Text(allowed))
		return j.stop(Outside, err)
	}
	return nil
}

// noValue names the missing inputs, and the variables that would supply the secret ones.
func noValue(w *workflow.Workflow, missing []string) error {
	var variables []string
	for _, in := range w.Inputs {
		if in.Secret && slices.Contains(missing, in.Name) {
			variables = append(variables, "$"+w.Variable(in))
		}
	}
	text := "no value for " + strings.Join(missing, ", ")
	if len(variables) > 0 {
		text += "; set " + strings.Join(variables, ", ")
	}
	return errors.New(text)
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

func (r *State) takeAnswer(s *step, p *pass, q *Question, result Result) *Escalation {
	p.end(unmask(result.Value, q.Candidates, p.candidates), nil)
	r.secrets.Add(map[string]any{s.ID: p.value})
	err := result.Err
	if err == nil && result.Value == nil && !s.Optional {
		err = errors.New("no answer")
	}
	kind := result.kind(Unanswered)
	if err == nil && !holdsReference(p.value) {
		err = s.Accept(p.value, p.candidates, r.setup.Request)
		kind = kindOf(err)
	}
	switch {
	case err == nil:
		return nil
	case kind == UnseenBranch:
		return s.stop(WrongType, err)
	}
	return s.stop(kind, fmt.Errorf("%w (asked %q%s)", err, s.Question, among(q.Candidates)))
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

func (r *State) approve(s *step, p *pass) *Escalation {
	values, err := s.context(p.frame)
	if err != nil {
		return s.fail(err)
	}
	r.foresee()
	a := &Approval{Workflow: s.job.workflow.Name, Node: s.Node}
	if tools := s.allows(); s.Confirms == "" && len(tools) > 0 {
		// Proofs take this yes for one to those calls, so the person must know of them.
		a.Node = new(*s.Node)
		a.Node.Question += " " + workflow.Allows + strings.Join(tools, ", ")
	}
	text := a.Node.Question
	if call := s.job.steps[s.Confirms]; call != nil {
		passes, err := call.plan()
		if err != nil {
			return call.fail(err)
		}
		for _, c := range due(passes) {
			if s.ForEach != "" && s.ForEach == call.ForEach && p.frame.Index != c.frame.Index {
				continue
			}
			r.secrets.Add(c.args)
			args := r.secrets.Object(c.args, secret.Withhold)
			a.Calls = append(a.Calls, trace.Call{Tool: call.Tool, Args: args})
			text += "\n" + call.Tool + " " + jsonval.Text(args)
		}
		if len(a.Calls) == 0 {
			p.end(true, nil)
			return nil
		}
	}
	if !r.setup.CanApprove {
		return s.stop(NotApproved, ErrNoApprover)
	}
	// Only the calls may show that a value of the context is a secret.
	a.Context = r.secrets.Object(values, secret.Withhold)
	// A call may name a payment whose amount is only in the context, so a yes is for both.
	var shown []any
	if len(a.Calls) > 0 {
		shown = append(shown, text)
	}
	if len(a.Calls) == 0 || len(s.Context) > 0 {
		shown = append(shown, a.Context)
	}
	r.events = append(r.events, trace.Event{Role: trace.Assistant, Text: text})
	r.next = &Step{ID: p.id, Job: s.job.index, Approval: a, key: digest(s, p, shown...)}
	return nil
}

// allows lists the tools of the writes that wait for an approval.
func (s *step) allows() []string {
	var tools []string
	for _, other := range s.job.steps {
		if other.writes && other.ancestors[s.ID] {
			tools = append(tools, other.Tool)
		}
	}
	slices.Sort(tools)
	return slices.Compact(tools)
}

func (r *State) takeApproval(s *step, p *pass, result Result) *Escalation {
	p.end(true, nil)
	if result.Err != nil {
		return s.stop(result.kind(NotApproved), result.Err)
	}
	if result.Value != true {
		r.log(trace.Event{Role: trace.User, Text: "no"})
		return s.stop(NotApproved, ErrDeclined)
	}
	r.log(trace.Event{Role: trace.User, Text: "yes"})
	return nil
}
