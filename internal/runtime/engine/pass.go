package engine

import (
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// A pass is a node at work on one frame. A run and a play both move by passes.
type pass struct {
	id    int
	state *workflow.State
	node  *workflow.Node
	frame workflow.Frame
	// due is false if the node's condition skips the frame, or fails.
	due, done bool
	// args are those of the next call.
	args       map[string]any
	candidates []any
	value      any
	err        error

	// Only a run uses these.
	calls    []*trace.Call
	stop     *Escalation
	question *Question
}

// open returns a pass for each of a node's frames. Those that are not due are done.
func open(state *workflow.State, n *workflow.Node) ([]*pass, error) {
	frames, err := state.Frames(n)
	passes := make([]*pass, len(frames))
	for i, f := range frames {
		p := &pass{state: state, node: n, frame: f}
		p.due, p.err = state.Test(n.When, f)
		p.done = !p.due
		passes[i] = p
	}
	return passes, err
}

func (p *pass) end(value any, err error) {
	p.value = value
	p.err = err
	p.done = true
}

// A guardError is a guard's reason for stopping.
type guardError string

func (e guardError) Error() string { return string(e) }

// compute ends a pass of a TRANSFORM or a DECISION.
func (p *pass) compute() {
	if p.node.Kind == workflow.DecisionNode {
		p.end(p.state.Test(p.node.Expr, p.frame))
	} else {
		p.end(p.state.Eval(p.node.Expr, p.frame))
	}
	if p.err == nil && p.node.Escalate != "" && p.value != true {
		p.end(nil, guardError(p.node.Escalate))
	}
}

// take ends a pass with a call's output, unless there is another page to fetch.
func (p *pass) take(output any) {
	if p.node.Pages == nil {
		p.end(output, nil)
		return
	}
	pages := append(p.list(), output)
	p.value = pages
	p.args, p.err = p.state.NextPage(p.node, p.frame, p.args, pages)
	p.done = p.args == nil
}

// list returns the value if it is a list, such as the pages so far.
func (p *pass) list() []any {
	list, _ := p.value.([]any)
	return list
}

// record sets a node's value. A pass that failed has none, but for the part of a list that it got.
func record(state *workflow.State, n *workflow.Node, passes []*pass) {
	frames := make([]workflow.Frame, len(passes))
	values := make(map[int]any, len(passes))
	for i, p := range passes {
		frames[i] = p.frame
		if p.err == nil || len(p.list()) > 0 {
			values[p.frame.Index] = p.value
		}
	}
	state.Finish(n, frames, values)
}
