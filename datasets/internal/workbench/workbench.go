// Package workbench reads recorded runs on WorkBench. They hold no verdicts, so
// it judges each by making its calls in the benchmark's world.
package workbench

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/datasets/internal/source"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/parallel"
	"github.com/tracebench/tracebench/internal/text/csvtable"
	"github.com/tracebench/tracebench/internal/world"
	office "github.com/tracebench/tracebench/internal/world/workbench"
	"github.com/tracebench/tracebench/trace"
)

// briefing is what every agent was told besides the request.
const briefing = "It is Thursday, 2023-11-30 00:00:00. Meetings lie between 9:00 and 18:00."

// IsRuns reports whether a path has the form runs/DOMAIN/AGENT.csv.
func IsRuns(path string) bool {
	return filepath.Ext(path) == ".csv" && filepath.Base(filepath.Dir(filepath.Dir(path))) == "runs"
}

func domainOf(f source.File) string { return filepath.Base(filepath.Dir(f.Path)) }

// A task is a request with its answer key.
type task struct {
	// name is DOMAIN-N, for the Nth task of the domain's file.
	name     string
	template string
	actions  []trace.Call
	state    any
}

type reader struct {
	db    *office.DB
	tools []trace.Tool
	// reads holds the tools that cannot change the state.
	reads map[string]bool
	// tasks holds each domain's tasks by request.
	tasks map[string]map[string]task
}

// A batch is what one file of runs holds.
type batch struct {
	records []*trace.Record
	counts  map[string]int
	err     error
}

// Read reads the files DATA/CORPUS/runs/DOMAIN/AGENT.csv of one corpus. Its
// tasks are in DATA/CORPUS/tasks/DOMAIN.csv, and the world's database in DATA.
func Read(files ...source.File) (*source.Result, error) {
	corpus := filepath.Join(files[0].Path, "..", "..", "..")
	db, err := office.Open(filepath.Dir(corpus))
	if err != nil {
		return nil, err
	}
	r := reader{db: db, tools: office.Tools(), reads: map[string]bool{}, tasks: map[string]map[string]task{}}
	for _, tool := range r.tools {
		r.reads[tool.Name] = tool.Effect == trace.Read
	}
	res := &source.Result{Counts: map[string]int{}}
	for _, f := range files {
		domain := domainOf(f)
		if r.tasks[domain] != nil {
			continue
		}
		r.tasks[domain], err = r.readTasks(domain, source.File{Path: filepath.Join(corpus, "tasks", domain+".csv")})
		if err != nil {
			return nil, err
		}
		res.Counts["tasks"] += len(r.tasks[domain])
	}
	for b := range parallel.Map(slices.Values(files), 0, r.readRuns) {
		if b.err != nil {
			return nil, b.err
		}
		res.Records = append(res.Records, b.records...)
		for name, n := range b.counts {
			res.Counts[name] += n
		}
	}
	return res, nil
}

func readRows(f source.File, columns ...string) ([]csvtable.Row, error) {
	text, err := f.Text()
	if err != nil {
		return nil, err
	}
	return csvtable.Parse(f.Path, text, columns...)
}

func (r *reader) readTasks(domain string, f source.File) (map[string]task, error) {
	rows, err := readRows(f, "query", "answer", "base_template")
	if err != nil {
		return nil, err
	}
	tasks := make(map[string]task, len(rows))
	for i, row := range rows {
		at := source.Line{Path: f.Path, Number: row.Line}
		request := row.Cells[0]
		if _, repeated := tasks[request]; repeated {
			return nil, at.Errorf("got the query of an earlier task, want each once")
		}
		t := task{name: fmt.Sprintf("%s-%03d", domain, i+1), template: row.Cells[2]}
		t.actions, err = parseCalls(row.Cells[1])
		if err != nil {
			return nil, at.Errorf("answer: %w", err)
		}
		if slices.ContainsFunc(t.actions, func(c trace.Call) bool { return c.RawArgs != "" }) {
			return nil, at.Errorf(`answer: want each call's arguments as name="value"`)
		}
		t.state, err = r.stateAfter(t.actions)
		if err != nil {
			return nil, at.Errorf("answer: %w", err)
		}
		tasks[request] = t
	}
	return tasks, nil
}

// stateAfter makes the calls in a fresh world, and passes over those it refuses.
func (r *reader) stateAfter(calls []trace.Call) (any, error) {
	ctx := context.Background()
	w := r.db.New()
	for _, call := range calls {
		if r.reads[call.Tool] {
			continue
		}
		_, err := w.Call(ctx, call.Tool, call.Args)
		if _, refused := errors.AsType[*world.ToolError](err); err != nil && !refused {
			return nil, err
		}
	}
	return w.State(ctx)
}

func (r *reader) readRuns(f source.File) batch {
	rows, err := readRows(f, "query", "function_calls", "full_response", "error")
	if err != nil {
		return batch{err: err}
	}
	agent := strings.TrimSuffix(filepath.Base(f.Path), ".csv")
	b := batch{counts: map[string]int{}}
	for _, row := range rows {
		at := source.Line{Path: f.Path, Number: row.Line}
		t, ok := r.tasks[domainOf(f)][row.Cells[0]]
		if !ok {
			return batch{err: at.Errorf("got a query that is not in tasks/%s.csv", domainOf(f))}
		}
		record, err := r.record(t, row, b.counts)
		if err != nil {
			return batch{err: at.Errorf("%w", err)}
		}
		record.Trace.ID = agent + "/" + t.name
		b.records = append(b.records, record)
	}
	return b
}

// record takes the calls from function_calls, which is what the benchmark
// scores, and their results from full_response.
func (r *reader) record(t task, row csvtable.Row, counts map[string]int) (*trace.Record, error) {
	request := row.Cells[0]
	crashed := row.Cells[3] != ""
	calls, err := parseCalls(row.Cells[1])
	if err != nil {
		return nil, fmt.Errorf("function_calls: %w", err)
	}
	response, err := parseResponse(row.Cells[2])
	if err == nil {
		err = response.answer(calls)
	}
	if err != nil {
		return nil, fmt.Errorf("full_response: %w", err)
	}
	state, err := r.stateAfter(calls)
	if err != nil {
		return nil, err
	}
	stateOK := jsonval.Equal(state, t.state)

	events := []trace.Event{{Role: trace.User, Text: request}}
	for i := range calls {
		events = append(events, trace.Event{Call: &calls[i]})
	}
	if crashed {
		counts["crashed"]++
	} else if response.reply != "" {
		events = append(events, trace.Event{Role: trace.Assistant, Text: response.reply})
	}
	if len(response.steps) > len(calls) {
		counts["cut_short"]++
	}
	return &trace.Record{
		Trace: trace.Trace{
			Task: request, Time: office.Now(), Success: new(stateOK && !crashed),
			Context: briefing, Tools: r.tools, Events: events,
		},
		Key: trace.Key{Intent: t.template, Actions: t.actions, StateOK: &stateOK},
	}, nil
}
