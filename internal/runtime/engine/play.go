package engine

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// A Play runs a workflow against a recording, a node at a time, so that the
// compiler can play one that is still growing. Unlike a run, it goes on after
// a result that was never recorded. What depends on that is unseen, which
// neither confirms nor contradicts the workflow.
type Play struct {
	Values *workflow.State
	// Unseen holds the nodes that are wholly or partly unknown.
	Unseen map[string]bool
	// Said is the user's words.
	Said string
}

// A Count is how many calls or questions a node would make, also those that
// were never recorded. Unless it is Exact, there would be at least so many.
type Count struct {
	Calls int
	Exact bool
}

// A Recording gives the results of a node's calls and questions. The frame is
// an index into the node's loop, and pages count from 0.
type Recording interface {
	Output(n *workflow.Node, frame, page int, c Call) Result
	Answer(n *workflow.Node) Result
}

var errUnseen = errors.New("the recording does not show it")

// Tainted reports whether any of the expressions uses something unseen.
func (y *Play) Tainted(exprs ...string) bool {
	return slices.ContainsFunc(exprs, func(e string) bool {
		return slices.ContainsFunc(expr.Names(e), func(name string) bool { return y.Unseen[name] })
	})
}

// Node plays one node of w, and returns an error if the recording contradicts it.
func (y *Play) Node(w *workflow.Workflow, n *workflow.Node, from Recording) (Count, error) {
	passes, err := open(y.Values, n)
	if err != nil {
		y.Unseen[n.ID] = true
		record(y.Values, &workflow.Node{ID: n.ID}, nil)
		if y.Tainted(n.ForEach) {
			return Count{}, nil
		}
		return Count{}, err
	}
	count := Count{Exact: !y.Tainted(n.ForEach)}
	// A value computed from part of a list is itself only a part.
	y.Unseen[n.ID] = !count.Exact || n.Kind == workflow.TransformNode && y.Tainted(n.Expr)
	var contradiction error
	for _, p := range passes {
		switch {
		case !p.due:
			count.Exact = count.Exact && p.err == nil
			y.excuse(p, n.When)
		case n.Kind == workflow.HumanNode:
			p.end(true, nil)
		case n.Kind == workflow.LLMNode:
			y.choose(p, from.Answer(n))
			count.Calls++
		case n.Kind == workflow.ToolNode:
			y.call(p, w.Effect(n) != trace.Read, from)
			count.addCalls(p)
		default:
			p.compute()
			if kindOf(p.err) != Guard {
				y.excuse(p, n.Expr)
			}
		}
		y.Unseen[n.ID] = y.Unseen[n.ID] || p.err != nil
		if !errors.Is(p.err, errUnseen) {
			contradiction = cmp.Or(contradiction, p.err)
		}
	}
	record(y.Values, n, passes)
	return count, contradiction
}

func (c *Count) addCalls(p *pass) {
	if p.node.Pages != nil {
		c.Calls += len(p.list())
		c.Exact = c.Exact && p.err == nil
	}
	if p.node.Pages == nil || p.err != nil {
		c.Calls++
	}
}

// excuse takes a pass's error for unseen if the recording's gaps may have caused it.
func (y *Play) excuse(p *pass, exprs ...string) {
	if p.err != nil && y.Tainted(exprs...) {
		p.err = errUnseen
	}
}

func (y *Play) choose(p *pass, answer Result) {
	if answer.Failure == NeverRecorded {
		p.end(nil, errUnseen)
		return
	}
	candidates, err := y.Values.Candidates(p.node, p.frame)
	if len(candidates) == 0 && y.Tainted(p.node.Candidates) {
		err = nil
	} else if err == nil {
		err = p.node.Accept(answer.Value, candidates, y.Said)
	}
	p.end(answer.Value, err)
}

func (y *Play) call(p *pass, writes bool, from Recording) {
	n := p.node
	p.args, p.err = y.Values.Args(n, p.frame)
	if p.err != nil {
		y.excuse(p, n.Exprs()...)
		// The agent may have skipped a read for which the user gave no input.
		usesInput := strings.Contains(strings.Join(n.Exprs(), " "), workflow.InputsVar+".")
		if errors.Is(p.err, workflow.ErrNoValue) && !writes && usesInput {
			p.err = errUnseen
		}
		return
	}
	for page := 0; !p.done; page++ {
		result := from.Output(n, p.frame.Index, page, Call{Tool: n.Tool, Args: p.args, Writes: writes})
		switch {
		case result.Failure == NeverRecorded:
			p.end(p.value, errUnseen)
		case result.Err != nil:
			p.end(p.value, result.Err)
		default:
			p.take(result.Value)
		}
	}
}
