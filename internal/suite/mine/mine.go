// Package mine makes a suite from recorded runs. Its checks say what the
// successful runs had in common. The world model says which tools write, which fields
// matter and which facts an output reveals; its requirements are never read.
package mine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/grade"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/trace"
)

// A Census counts what was read and made.
type Census struct {
	Runs       int      `json:"runs"`
	Successful int      `json:"successful_runs"`
	Tasks      int      `json:"tasks"`
	Scenarios  int      `json:"scenarios"`
	Checks     int      `json:"checks"`
	Warnings   []string `json:"-"`
}

// Run returns a suite with a scenario for each task that has a successful run.
// A run that names no task is a task of its own. Nothing is learnt from a run
// that is empty or ended in an outage. Source names the records in messages and in the suite.
func Run(
	ctx context.Context, m *policy.Model, source string, sets ...iter.Seq2[*trace.Record, error],
) (*suite.Suite, Census, error) {
	var census Census
	tasks := map[string]bool{}
	runs := map[string][]*run{}
	wrong := map[string][][]policy.Call{}
	tools := map[string]trace.Tool{}
	fields := grade.NewFields(m)
	m = new(*m)
	for _, set := range sets {
		for record, err := range set {
			err = cmp.Or(err, ctx.Err())
			if err != nil {
				return nil, census, err
			}
			t := &record.Trace
			name := cmp.Or(t.Task, t.ID)
			census.Runs++
			tasks[name] = true
			fields.Add(t)
			if t.Excluded() != "" {
				continue
			}
			census.addWrites(m, t)
			if ok := cmp.Or(record.Key.StateOK, t.Success); ok != nil && !*ok {
				wrong[name] = append(wrong[name], writesOf(m, grade.Calls(t, m)))
			}
			if ok := cmp.Or(t.Success, record.Key.StateOK); ok == nil || !*ok {
				continue
			}
			census.Successful++
			runs[name] = append(runs[name], newRun(m, t))
			for _, tool := range t.Tools {
				tools[tool.Name] = tool
			}
		}
	}
	if _, err := fields.Check(nil); err != nil {
		return nil, census, err
	}
	census.Tasks = len(tasks)
	if census.Successful == 0 {
		return nil, census, fmt.Errorf(`%s: nothing to mine: got %d runs and none with "success": true`, source, census.Runs)
	}
	s := &suite.Suite{
		Name: m.Name, Origin: "mined from " + source, Horizon: 1, Models: map[string]*policy.Model{fileName(m.Name): m},
	}
	if err := census.fill(s, learn(m, runs, wrong), runs); err != nil {
		return nil, census, fmt.Errorf("%s: nothing to mine: %w", source, err)
	}
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		s.Tools = append(s.Tools, tools[name])
	}
	slices.SortFunc(s.Scenarios, func(a, b *suite.Scenario) int { return cmp.Compare(a.ID, b.ID) })
	return s, census, nil
}

// addWrites adds to m the writes that a run made and the policy lacks. Left out, they
// would be no part of a goal, and the run itself would fail for making another write.
func (c *Census) addWrites(m *policy.Model, t *trace.Trace) {
	for _, call := range t.Calls() {
		tool := t.Tool(call.Tool)
		if tool == nil || m.Tool(tool.Name) != nil || tool.Effect != trace.Write && tool.Effect != trace.Irreversible {
			continue
		}
		m.Tools = append(slices.Clone(m.Tools), &policy.Tool{Name: tool.Name, Writes: true})
		c.Warnings = append(c.Warnings, fmt.Sprintf(
			"The policy lacks %s, so the suite takes it for a write with no rules. List it under `tools`.", tool.Name))
	}
}

// fill adds a scenario for each task to s.
func (c *Census) fill(s *suite.Suite, h *habits, runs map[string][]*run) error {
	unknown := map[string]bool{}
	known := false
	for _, name := range slices.Sorted(maps.Keys(runs)) {
		t := newTask(h, name, runs[name])
		known = known || len(t.steps) > 0
		maps.Copy(unknown, t.unknown)
		c.Warnings = append(c.Warnings, t.warnings...)
		reads, horizon := t.reads()
		if horizon > suite.MaxHorizon {
			c.Warnings = append(c.Warnings, fmt.Sprintf(
				"Task %s was left out: it needs %d calls, and a search takes at most %d.", name, horizon, suite.MaxHorizon))
			continue
		}
		sc := t.scenario(reads, horizon)
		s.Scenarios = append(s.Scenarios, sc)
		s.Horizon = max(s.Horizon, horizon)
		c.Scenarios++
		c.Checks += len(sc.Checks)
	}
	switch {
	case !known:
		return fmt.Errorf("got no successful trace that uses a tool of the policy %q; is it the right policy?", h.model.Name)
	case len(s.Scenarios) == 0:
		return fmt.Errorf("got no task that takes fewer than %d calls; split the traces into smaller tasks", suite.MaxHorizon)
	case len(unknown) > 0:
		c.Warnings = append(c.Warnings, fmt.Sprintf("No check covers the tools that the policy lacks: %.300s. "+
			"List them under `tools`.", strings.Join(slices.Sorted(maps.Keys(unknown)), ", ")))
	}
	return nil
}

var unsafe = regexp.MustCompile(`^[.-]|^$|[^a-z0-9_.-]+`)

// longestName leaves room for a hash and an extension on any file system.
const longestName = 80

// fileName keeps a name that is safe on every file system, and tells others apart by a hash.
func fileName(name string) string {
	if len(name) <= longestName && !unsafe.MatchString(name) {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%.*s-%x", longestName, unsafe.ReplaceAllString(strings.ToLower(name), "_"), sum[:4])
}
