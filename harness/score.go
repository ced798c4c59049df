package harness

import (
	"fmt"

	"github.com/tracebench/tracebench/trace"
)

// A Unit says what counts as one edge.
type Unit string

// The units of scoring.
const (
	// ByCall counts each distinct pair of calls.
	ByCall Unit = "call"
	// ByTool counts each distinct pair of tool names once in a trace.
	ByTool Unit = "tool"
)

// parseUnit returns the named unit. The empty name means [ByCall].
func parseUnit(name string) (Unit, error) {
	switch u := Unit(name); u {
	case "":
		return ByCall, nil
	case ByCall, ByTool:
		return u, nil
	}
	return "", fmt.Errorf("got unit %q, want call or tool", name)
}

// A Rate is a proportion with its 95% interval. A nil *Rate has a denominator
// of 0.
type Rate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// A Score says how well one method recovered the edges of one data set.
type Score struct {
	Dataset    string            `json:"dataset"`
	Method     string            `json:"method"`
	Parameters map[string]string `json:"parameters,omitempty"`
	Unit       Unit              `json:"unit"`
	Synthetic  bool              `json:"synthetic"`
	// Deterministic marks a method that has no run-to-run noise.
	Deterministic bool `json:"deterministic,omitempty"`

	// Traces counts the traces with an answer key, and Unkeyed those without,
	// which cannot be scored.
	Traces  int `json:"traces"`
	Unkeyed int `json:"unkeyed"`
	// Unanswered counts the Traces on which the method failed. Their edges are
	// part of FN, so that failing never raises recall.
	Unanswered int `json:"unanswered"`

	TP int `json:"tp"`
	FP int `json:"fp"`
	FN int `json:"fn"`
	// Precision and Recall have Wilson intervals, which take edges to be
	// independent. F1 has its clustered interval.
	Precision *Rate     `json:"precision"`
	Recall    *Rate     `json:"recall"`
	F1        *Rate     `json:"f1"`
	Clustered Clustered `json:"clustered"`

	// Repeats is set when the method was run more than once. The counts, rates
	// and intervals above, and PerTrace, are the first run's alone: another run
	// over the same traces is not more data.
	Repeats *Repeats `json:"repeats,omitempty"`
	// Usage is set for a method that asks a model, and covers all its runs.
	Usage *Usage `json:"usage,omitempty"`
	// Seconds is the time that all its runs took, on request: see [Options].
	Seconds float64 `json:"seconds,omitempty"`

	// Mistakes is filled on request: see [Options].
	Mistakes []Mistake `json:"mistakes,omitempty"`
	// Inspections are filled on request too, the trace with most mistakes first.
	Inspections []Inspection `json:"inspections,omitempty"`
	// Faults come with Inspections, and cover every trace and run.
	Faults []Fault `json:"faults,omitempty"`
	// PerTrace lets two results on the same data be paired.
	PerTrace []TraceScore `json:"per_trace"`
}

// Clustered holds a score's rates with intervals from a bootstrap over tasks.
type Clustered struct {
	// Clusters counts tasks. A trace that names none is a task of its own.
	Clusters int `json:"clusters"`
	// TooFew is set when there are too few tasks for the intervals to be tight.
	TooFew    bool  `json:"too_few"`
	Precision *Rate `json:"precision"`
	Recall    *Rate `json:"recall"`
	F1        *Rate `json:"f1"`
}

// A TraceScore is one trace's part of a score.
type TraceScore struct {
	ID   string `json:"id"`
	Task string `json:"task,omitempty"`
	TP   int    `json:"tp"`
	FP   int    `json:"fp"`
	FN   int    `json:"fn"`
	// Digest identifies the trace and its answer key, so that a gate sees an edit.
	Digest string `json:"digest,omitempty"`
	// Error says why the trace is unanswered.
	Error string `json:"error,omitempty"`
}

// A MistakeKind tells a false positive from a false negative.
type MistakeKind string

// The kinds of mistake.
const (
	Wrong  MistakeKind = "wrong"
	Missed MistakeKind = "missed"
)

// A Mistake is an edge that was predicted but is not in the key, or the reverse.
type Mistake struct {
	Trace string      `json:"trace"`
	Kind  MistakeKind `json:"kind"`
	// Edge is, under [ByTool], the first edge between the two tools.
	Edge trace.Edge `json:"edge"`
	// Producer and Consumer are tool names.
	Producer string `json:"producer"`
	Consumer string `json:"consumer"`
	// Chosen holds the method's links behind a wrong edge. For a missed edge it
	// holds what the method chose for that consumer instead, if anything.
	Chosen []Choice `json:"chosen,omitempty"`
}

// A Choice is a link that a method predicted.
type Choice struct {
	Edge trace.Edge `json:"edge"`
	// Producer is a tool name.
	Producer string `json:"producer"`
	// Evidence is nil for a method that gives no reasons.
	Evidence *trace.Evidence `json:"evidence,omitempty"`
}
