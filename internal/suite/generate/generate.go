package generate

import (
	"context"
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/internal/llm"
	"github.com/tracebench/tracebench/internal/parallel"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/manual"
	"github.com/tracebench/tracebench/trace"
)

// Options say what to generate from.
type Options struct {
	Manual  *manual.Manual
	Samples []manual.Sample
	Tools   []trace.Tool
	Client  *llm.Client
	// Scenarios is the most that a sample gives.
	Scenarios int
}

// A passage is a chunk as the model sees it.
type passage struct {
	ID      string `json:"id"`
	Section string `json:"section"`
	Text    string `json:"text"`
	// name is what the suite cites it by.
	name string
}

// A draft is the work on one sample.
type draft struct {
	client    *llm.Client
	id        string
	passages  []passage
	tools     []trace.Tool
	model     *policy.Model
	scenarios []*suite.Scenario
	failures  []error
}

// Run returns a suite of unchecked scenarios, and a report that accounts for
// every sample. It fails only on a bad schema, or if no request can succeed.
func Run(ctx context.Context, o Options) (*suite.Suite, *Report, error) {
	for _, t := range o.Tools {
		if _, err := resolve(t); t.InputSchema != nil && err != nil {
			return nil, nil, err
		}
	}
	s := &suite.Suite{
		Name: o.Manual.Name, Horizon: slack, Models: map[string]*policy.Model{}, Passages: map[string]string{},
	}
	g := Plan(o.Manual, o.Samples)
	g.Planned = false
	used := map[string]bool{}
	covered := map[string]bool{}
	i := 0
	write := func(sample manual.Sample) *draft { return o.write(ctx, sample) }
	for d := range parallel.Map(slices.Values(o.Samples), o.Client.Concurrency(), write) {
		report := &g.Samples[i]
		i++
		for _, err := range d.failures {
			if hopeless(ctx, err) {
				return nil, nil, fmt.Errorf("sample %s: %w", d.id, err)
			}
			report.Failures = append(report.Failures, err.Error())
		}
		if len(d.failures) > 0 {
			g.Failed++
		}
		report.Status = d.status()
		report.Tools = toolNames(d.tools)
		if len(d.scenarios) == 0 {
			continue
		}
		s.Models[d.id] = d.model
		for _, sc := range d.scenarios {
			s.Scenarios = append(s.Scenarios, sc)
			report.Scenarios = append(report.Scenarios, sc.ID)
			s.Horizon = max(s.Horizon, sc.Horizon)
		}
		for _, p := range d.passages {
			s.Passages[p.name] = p.Text
			covered[p.ID] = true
		}
		for _, t := range d.tools {
			used[t.Name] = true
		}
	}
	s.Tools = slices.DeleteFunc(slices.Clone(o.Tools), func(t trace.Tool) bool { return !used[t.Name] })
	g.Scenarios = len(s.Scenarios)
	g.Generated = len(covered)
	return s, g, nil
}

func (o Options) write(ctx context.Context, sample manual.Sample) *draft {
	d := &draft{client: o.Client, id: sample.ID}
	for _, i := range sample.Chunks {
		c := o.Manual.Chunks[i]
		name := fmt.Sprintf("lines %d-%d", c.First, c.Last)
		if n := len(c.Headings); n > 0 {
			name = c.Headings[n-1] + ", " + name
		}
		d.passages = append(d.passages, passage{c.ID, c.Section(), c.Text, name})
	}
	var err error
	d.tools, err = d.pickTools(ctx, o.Tools)
	if d.failed(err) || len(d.tools) == 0 {
		return d
	}
	d.model, err = d.writeModel(ctx)
	if d.failed(err) {
		return d
	}
	d.model.Name = d.id
	d.model.Manual = o.Manual.Name
	scenarios, err := d.writeScenarios(ctx, o.Scenarios)
	d.failed(err)
	for _, sc := range scenarios {
		sc.Checks, err = d.writeChecks(ctx, sc)
		if err == nil {
			err = d.bindState(ctx, sc)
		}
		if err != nil {
			d.failed(fmt.Errorf("%s: %w", sc.ID, err))
			continue
		}
		d.scenarios = append(d.scenarios, sc)
	}
	return d
}

func (d *draft) failed(err error) bool {
	if err != nil {
		d.failures = append(d.failures, err)
	}
	return err != nil
}

func (d *draft) status() string {
	switch {
	case len(d.failures) > 0 && len(d.scenarios) > 0:
		return "partial"
	case len(d.failures) > 0:
		return "failed"
	case len(d.scenarios) == 0:
		return "no_tools"
	}
	return "generated"
}

// cite returns the suite's name for the passage with an id.
func (d *draft) cite(id string) (string, error) {
	var ids []string
	for _, p := range d.passages {
		if p.ID == id {
			return p.name, nil
		}
		ids = append(ids, p.ID)
	}
	return "", fmt.Errorf("got the passage %q, want one of %q", id, ids)
}
