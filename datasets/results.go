package datasets

import (
	"iter"
	"slices"

	"github.com/tracebench/tracebench/internal/toolio"
	"github.com/tracebench/tracebench/trace"
)

// judgeAll applies judge to every record. Readers note only the failures that
// their format marks, so that the rest are found in one way in all formats.
func judgeAll(records iter.Seq2[*trace.Record, error]) iter.Seq2[*trace.Record, error] {
	return func(yield func(*trace.Record, error) bool) {
		for r, err := range records {
			if err == nil {
				r = judge(r)
			}
			if !yield(r, err) {
				return
			}
		}
	}
}

// judge returns a copy of r in which each output is out of its wrappings, or has
// become the error that it reports.
func judge(r *trace.Record) *trace.Record {
	judged := *r
	judged.Trace.Events = slices.Clone(r.Trace.Events)
	for i, e := range r.Trace.Events {
		if e.Call == nil || !e.Call.HasOutput || e.Call.Failed() {
			continue
		}
		call := *e.Call
		result := toolio.Value(call.Output)
		call.Output = result.Value
		call.Error = result.Error
		if !call.Failed() {
			call.Error = toolio.Failure("", call.Args, call.Output)
		}
		if call.Failed() {
			call.Output = nil
			call.HasOutput = false
		}
		judged.Trace.Events[i].Call = &call
	}
	return &judged
}
