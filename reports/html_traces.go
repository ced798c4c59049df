package reports

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/text/plain"
	"github.com/tracebench/tracebench/trace"
)

// The page lists so many traces of one score, and of all scores together,
// besides those that it can draw.
const (
	mostListed    = 5_000
	mostListedAll = 30_000
)

// pageTraces is the data of the page's script, which shows a few rows at a time.
type pageTraces struct{ Scores []pageScore }

type pageScore struct {
	Title  string      `json:"title"`
	Note   string      `json:"note"`
	Traces []pageTrace `json:"traces"`
}

type pageTrace struct {
	harness.TraceScore
	Calls   int          `json:"calls,omitempty"`
	Tools   []string     `json:"tools,omitempty"`
	Correct []trace.Edge `json:"correct,omitempty"`
	Wrong   []trace.Edge `json:"wrong,omitempty"`
	Missed  []trace.Edge `json:"missed,omitempty"`
}

func tracesOf(r *harness.Result) *pageTraces {
	if len(r.Scores) == 0 {
		return nil
	}
	p := &pageTraces{}
	for _, s := range r.Scores {
		p.Scores = append(p.Scores, scoreOf(s, min(mostListed, mostListedAll/len(r.Scores))))
	}
	return p
}

func scoreOf(s harness.Score, most int) pageScore {
	inspected := map[int]harness.Inspection{}
	for _, in := range s.Inspections {
		inspected[in.Trace] = in
	}
	order := make([]int, len(s.PerTrace))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int {
		a, b := s.PerTrace[i], s.PerTrace[j]
		return cmp.Or(cmp.Compare(b.FP+b.FN, a.FP+a.FN), cmp.Compare(i, j))
	})
	p := pageScore{Title: plain.Line(s.Method + " on " + labelled(s.Dataset, s.Synthetic)), Traces: []pageTrace{}}
	drawn, hiddenMistakes := 0, 0
	for _, i := range order {
		t := s.PerTrace[i]
		in, ok := inspected[i]
		if ok {
			drawn++
		} else if len(p.Traces) >= most {
			hiddenMistakes += min(1, t.FP+t.FN)
			continue
		}
		t.ID, t.Task, t.Error = plain.Line(t.ID), plain.Line(t.Task), plain.Line(t.Error)
		row := pageTrace{TraceScore: t, Calls: in.Calls, Correct: in.Correct, Wrong: in.Wrong, Missed: in.Missed}
		for _, tool := range in.Tools {
			row.Tools = append(row.Tools, plain.Line(tool))
		}
		p.Traces = append(p.Traces, row)
	}

	p.Note = fmt.Sprintf("%d correct, %d false and %d missed edges in %s, those with the most mistakes first.", s.TP, s.FP, s.FN, count(s.Traces, "trace"))
	if hidden := len(order) - len(p.Traces); hidden > 0 {
		p.Note += fmt.Sprintf(" Left out of this list and its filter: %s, %d of them with mistakes. The format json has every trace's counts.", count(hidden, "trace"), hiddenMistakes)
	}
	if drawn == 0 {
		p.Note += " This result holds no calls or edges, so no trace is drawn: eval --inspect N keeps them."
	} else if drawn < len(order) {
		p.Note += fmt.Sprintf(" The first %d are drawn: eval --inspect N keeps more.", drawn)
	}
	if s.Unit == harness.ByTool {
		p.Note += " Scored by tool: an edge is drawn at the first pair of calls that gives it."
	}
	return p
}
