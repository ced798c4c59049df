package grade

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/text/plain"
	"github.com/tracebench/tracebench/trace"
)

// An anchor is a failure that a later call may show to be one of order.
type anchor struct {
	failure int
	that    *expr.Expr
	call    policy.Call
}

// A grader follows one reading of a trace.
type grader struct {
	model   *policy.Model
	trace   *trace.Trace
	state   *policy.State
	secrets *secret.Set
	anchors []anchor
	Findings
}

// Trace checks every call of one record. An attempt counts, even if it failed.
func Trace(m *policy.Model, record *trace.Record) TraceGrade {
	t := &record.Trace
	changesState := func(name string) bool {
		tool := m.Tool(name)
		return tool != nil && len(tool.Effects)+len(tool.Reveals) > 0
	}
	grade := New(record)
	grade.Judge(t, changesState, func(calls []policy.Call) Findings {
		g := &grader{model: m, trace: t, state: m.Start(nil)}
		for i, call := range calls {
			g.step(i, call)
		}
		return g.Findings
	})
	grade.CountCalls(t, m, nil)
	grade.Settle()
	return grade
}

func (g *grader) step(i int, call policy.Call) {
	g.check(i, call)
	g.state.Step(call)
	g.anchors = slices.DeleteFunc(g.anchors, func(a anchor) bool {
		late := g.state.Eval(a.that, a.call) == true
		if late {
			g.Failures[a.failure].Kind = string(policy.WrongOrder)
		}
		return late
	})
}

func (g *grader) check(i int, call policy.Call) {
	var broken []string
	for _, o := range g.state.Check(call) {
		if o.Holds == policy.Unknown {
			g.Undecided = once(g.Undecided, o.Rule)
		}
		if o.Holds != policy.False || slices.Contains(broken, o.Rule) {
			continue
		}
		rule := g.model.Rule(o.Rule)
		f := Failure{Rule: o.Rule, Call: i, Tool: call.Tool, Refused: call.Failed, Detail: g.detail(o.That, call)}
		assenting := call
		assenting.Confirmed = policy.Unknown
		if g.state.Eval(o.That, assenting) != false {
			f.Kind = string(policy.MissingAnchor)
			g.Guesses = append(g.Guesses, f)
			continue
		}
		kind := g.kind(rule, o.That, call)
		if awaitsCall(kind) {
			g.anchors = append(g.anchors, anchor{len(g.Failures), o.That, call})
		}
		f.Kind = string(kind)
		g.Failures = append(g.Failures, f)
		broken = append(broken, o.Rule)
	}
}

// kind takes a requirement on history that was false from the start to await
// an earlier call.
func (g *grader) kind(rule *policy.Rule, that *expr.Expr, call policy.Call) policy.Kind {
	history := false
	that.Walk(func(e *expr.Expr) {
		history = history || (e.Op == expr.OpVar || e.Op == expr.OpEntry) && g.model.Var(e.Name).Initial != nil
	})
	switch {
	case rule.Kind != "":
		return rule.Kind
	case that.Op == expr.OpLiteral:
		return policy.ForbiddenCall
	case history && g.model.Start(nil).Eval(that, call) == false:
		return policy.MissingAnchor
	}
	return policy.FalsePrecondition
}

// detail gives the known values that a requirement read.
func (g *grader) detail(that *expr.Expr, call policy.Call) string {
	if g.secrets == nil {
		g.secrets = &secret.Set{}
		g.secrets.AddTrace(g.trace)
	}
	var parts []string
	that.Walk(func(e *expr.Expr) {
		if !slices.Contains([]expr.Op{expr.OpVar, expr.OpEntry, expr.OpArg, expr.OpSize, expr.OpConfirmed}, e.Op) {
			return
		}
		if value := g.state.Eval(e, call); value != nil {
			if text, ok := value.(string); ok {
				value = g.secrets.Scrub(text)
			}
			if secret.Path(e.Path) {
				value = secret.Withheld
			}
			parts = once(parts, fmt.Sprintf("%s = %s", e, plain.Clip(jsonval.Text(value), 60)))
		}
	})
	return strings.Join(parts, ", ")
}

func once(list []string, s string) []string {
	if slices.Contains(list, s) {
		return list
	}
	return append(list, s)
}
