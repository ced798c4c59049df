package execute

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// The causes of an escalation at a HUMAN node.
var (
	ErrNoApprover = errors.New("this needs approval, and there is nobody to ask")
	ErrDeclined   = errors.New("the answer was no")
)

// checkTools compares what a workflow assumes of its tools with the world.
func (r *run) checkTools(j *job) *Escalation {
	for _, want := range j.Workflow.Tools {
		var err error
		switch i := slices.IndexFunc(r.tools, func(t trace.Tool) bool { return t.Name == want.Name }); {
		case i < 0:
			err = fmt.Errorf("the world has no tool %s; choose the world that the workflow was compiled for", want.Name)
		case want.Effect == trace.Read && r.tools[i].Effect != trace.Read && r.tools[i].Effect != "":
			err = fmt.Errorf("%s: got the effect %s, want read; compile again", want.Name, r.tools[i].Effect)
		case want.Fingerprint != "" && want.Fingerprint != workflow.Fingerprint(&r.tools[i]):
			err = fmt.Errorf("%s: got the schema %q, want %q; compile again", want.Name, workflow.Fingerprint(&r.tools[i]), want.Fingerprint)
		}
		if err != nil {
			return j.stop(SchemaChanged, err)
		}
	}
	return nil
}

// lookAhead evaluates all that is known of the nodes that still wait, to meet
// their failures now. It finishes a call that turns out not to be due, since
// more may be done once that is out of the way.
func (r *run) lookAhead() (moved bool, stop *Escalation) {
	for _, s := range r.steps {
		if s.finished {
			continue
		}
		if s.Kind != workflow.ToolNode || !s.computable() {
			if err := s.probe(); err != nil {
				return false, s.fail(err)
			}
			continue
		}
		frames, passes, err := s.plan()
		if err != nil {
			return false, s.fail(err)
		}
		for _, p := range passes {
			if err := s.fits(p.args); err != nil {
				return false, s.fail(err)
			}
		}
		if len(passes) == 0 {
			s.finish(frames, nil)
			return true, nil
		}
	}
	for _, s := range r.steps {
		if s.Kind == workflow.HumanNode && !s.finished && r.Approve == nil && !r.DryRun && s.mayAsk() {
			return false, s.stop(NotApproved, ErrNoApprover)
		}
	}
	for _, j := range r.jobs {
		if stop := j.readOutputs(); stop != nil {
			return false, stop
		}
	}
	return false, nil
}

// mayAsk is false for a HUMAN node that is sure to be skipped.
func (s *step) mayAsk() bool {
	if _, due, err := s.due(); err == nil && len(due) == 0 {
		return false
	}
	return s.Confirms == "" || s.job.pending(s.Confirms)
}

// probe evaluates the parts of a node that do not wait for another.
func (s *step) probe() error {
	j, frames := s.job, []workflow.Frame{{}}
	known := j.knows
	if j.knows(s.ForEach) {
		var err error
		if frames, err = j.state.Frames(s.Node); err != nil {
			return err
		}
	} else {
		known = func(source string) bool {
			return j.knows(source) && !slices.Contains(expr.Names(source), workflow.ItemVar)
		}
	}
	part := *s.Node
	part.Args = maps.Clone(s.Args)
	maps.DeleteFunc(part.Args, func(_ string, b workflow.Binding) bool { return !known(b.Expr) })
	for _, f := range frames {
		due, err := j.state.Test(s.When, f)
		if err != nil && known(s.When) {
			return err
		}
		// A condition that waits may be what keeps an argument from failing.
		if !due {
			continue
		}
		args, err := j.state.Args(&part, f)
		if err == nil {
			err = s.fits(args)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readOutputs evaluates the outputs whose nodes have finished.
func (j *job) readOutputs() *Escalation {
	j.outputs = nil
	for _, out := range j.Workflow.Outputs {
		if !j.knows(out.Expr) {
			continue
		}
		v, err := j.state.Eval(out.Expr, workflow.Frame{})
		if err != nil {
			return j.stop(kindOf(err), fmt.Errorf("output %s: %w", out.Name, err))
		}
		j.outputs = append(j.outputs, Output{j.Workflow.Name, out.Name, v})
	}
	return nil
}
