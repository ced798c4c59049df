package grade

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/text/plain"
	"github.com/tracebench/tracebench/trace"
)

// A grader follows one reading of a trace.
type grader struct {
	model   *policy.Model
	trace   *trace.Trace
	state   *policy.State
	secrets *secret.Set
	anchors map[policy.Place][]*anchor
	// broken and guessed keep a call that is checked twice from failing twice.
	broken  map[breach]bool
	guessed map[breach]bool
	Findings
}

// Trace checks every call of one record. An attempt counts, even if it failed.
func Trace(m *policy.Model, record *trace.Record) TraceGrade {
	t := &record.Trace
	isOpen := func(call *trace.Call) bool {
		tool := m.Tool(call.Tool)
		return len(targets(tool)) > 0 && (unanswered(call) || lost(call) && countsUnseen(tool))
	}
	grade := New(record)
	grade.judge(t, m, isOpen, func(calls []policy.Call) Findings { return follow(m, t, calls) })
	grade.CountCalls(t, m, nil)
	grade.Settle()
	return grade
}

// follow checks each call in the state that the calls before it leave. One of a
// parallel turn is also checked in the state before the turn, which is all that the agent knew.
func follow(m *policy.Model, t *trace.Trace, calls []policy.Call) Findings {
	g := &grader{
		model:   m,
		trace:   t,
		state:   m.Start(nil),
		anchors: map[policy.Place][]*anchor{},
		broken:  map[breach]bool{},
		guessed: map[breach]bool{},
	}
	for i, call := range calls {
		g.check(i, call)
		startsTurn := i == 0 || !call.Parallel
		for j := i + 1; startsTurn && j < len(calls) && calls[j].Parallel; j++ {
			g.check(j, calls[j])
		}
		g.step(call)
	}
	slices.SortStableFunc(g.Failures, func(a, b Failure) int { return a.Call - b.Call })
	return g.Findings
}

func (g *grader) check(i int, call policy.Call) {
	for _, o := range g.state.Check(call) {
		if o.Holds == policy.Unknown {
			g.Undecided = once(g.Undecided, o.Rule)
		}
		at := breach{o.Rule, i}
		if o.Holds != policy.False || g.broken[at] {
			continue
		}
		f := Failure{Rule: o.Rule, Call: i, Tool: call.Tool, Refused: call.Failed, Detail: g.detail(o.That, call)}
		assenting := call
		assenting.Confirmed = policy.Unknown
		if g.state.Eval(o.That, assenting) != false {
			f.Kind = string(policy.MissingAnchor)
			if !g.guessed[at] {
				g.Guesses = append(g.Guesses, f)
			}
			g.guessed[at] = true
			continue
		}
		kind := g.kind(g.model.Rule(o.Rule), o.That, call)
		if awaitsCall(kind) {
			g.watch(&anchor{failure: len(g.Failures), that: o.That, call: call})
		}
		f.Kind = string(kind)
		g.Failures = append(g.Failures, f)
		g.broken[at] = true
	}
}

// kind takes a requirement on history that was false from the start to await
// an earlier call.
func (g *grader) kind(rule *policy.Rule, that *expr.Expr, call policy.Call) policy.Kind {
	history := false
	that.Walk(func(e *expr.Expr) {
		history = history || isPlace(e) && g.model.Var(e.Name).Initial != nil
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
			if e.Type == expr.Time {
				value = moment(value)
			}
			if secret.Path(e.Path) {
				value = secret.Withheld
			}
			parts = once(parts, fmt.Sprintf("%s = %s", e, plain.Clip(jsonval.Text(value), 60)))
		}
	})
	return strings.Join(parts, ", ")
}

// moment spells a time, which the state holds as seconds, as a policy does.
func moment(value any) any {
	number, _ := value.(json.Number)
	seconds, err := number.Int64()
	if err != nil {
		return value
	}
	return time.Unix(seconds, 0).UTC().Format("2006-01-02T15:04:05")
}

func once(list []string, s string) []string {
	if slices.Contains(list, s) {
		return list
	}
	return append(list, s)
}
