package datasets

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/toolio"
	"github.com/tracebench/tracebench/trace"
)

// judge applies the function judge to every record. Readers note only the failures
// that their format marks, so that the rest are found in one way in all formats.
func (d *Dataset) judge(declared []trace.Tool) {
	tests := map[string]string{}
	for _, tool := range declared {
		if tool.Succeeds != "" {
			tests[tool.Name] = tool.Succeeds
		}
	}
	if len(tests) > 0 {
		if d.Parameters == nil {
			d.Parameters = map[string]string{}
		}
		d.Parameters["succeeds"] = fmt.Sprintf("sha256:%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", tests)))
	}
	records := d.Records
	d.Records = func(yield func(*trace.Record, error) bool) {
		for r, err := range records {
			if err == nil {
				r = judge(withTests(r, tests))
			}
			if !yield(r, err) {
				return
			}
		}
	}
}

// withTests writes into a copy of r the tests of the tools that it calls. They
// then travel with the trace: into a converted file, and into a workflow.
func withTests(r *trace.Record, tests map[string]string) *trace.Record {
	if len(tests) == 0 {
		return r
	}
	copied := *r
	t := &copied.Trace
	t.Tools = slices.Clone(t.Tools)
	for _, call := range t.Calls() {
		test, ok := tests[call.Tool]
		if !ok {
			continue
		}
		if t.Tool(call.Tool) == nil {
			t.Tools = append(t.Tools, trace.Tool{Name: call.Tool})
		}
		t.Tool(call.Tool).Succeeds = test
	}
	return &copied
}

// judge returns a copy of r in which each output is out of its wrappings, or has
// become the error that it reports.
func judge(r *trace.Record) *trace.Record {
	judged := *r
	copied := false
	for i, e := range r.Trace.Events {
		if e.Call == nil || !e.Call.HasOutput || e.Call.Failed() {
			continue
		}
		call := *e.Call
		var test string
		if tool := r.Trace.Tool(call.Tool); tool != nil {
			test = tool.Succeeds
		}
		result := toolio.Value(call.Output)
		call.Output = result.Value
		call.Error = result.Error
		if !call.Failed() {
			call.Error = toolio.Failure(test, call.Args, call.Output)
		}
		if call.Failed() {
			call.Output = nil
			call.HasOutput = false
		}
		if !call.Failed() && jsonval.Same(call.Output, e.Call.Output) {
			continue
		}
		if !copied {
			judged.Trace.Events = slices.Clone(r.Trace.Events)
			copied = true
		}
		judged.Trace.Events[i].Call = new(call)
	}
	return &judged
}
