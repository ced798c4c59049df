// Package tracetest builds traces for tests.
package tracetest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/internal/testenv"
	"github.com/tracebench/tracebench/trace"
)

// Parse reads a trace in the native format.
func Parse(t testing.TB, text string) *trace.Trace {
	t.Helper()
	r, err := trace.Decode([]byte(text))
	require.NoError(t, err)
	return &r.Trace
}

// Events makes a trace of events in the native format.
func Events(t testing.TB, events ...string) *trace.Trace {
	t.Helper()
	return Parse(t, `{"events":[`+strings.Join(events, ",")+`]}`)
}

// Corpus loads a named corpus. A real one needs TRACEBENCH_DATA.
func Corpus(t testing.TB, name string) []*trace.Record {
	t.Helper()
	var opts datasets.Options
	if name != "sandbox" {
		opts.Dir = testenv.Data(t, name)
	}
	set, err := datasets.Open(name, opts)
	require.NoError(t, err)
	records, err := set.All()
	require.NoError(t, err)
	return records
}

// Traces returns the records' traces, without their keys.
func Traces(records []*trace.Record) []*trace.Trace {
	traces := make([]*trace.Trace, len(records))
	for i, r := range records {
		traces[i] = &r.Trace
	}
	return traces
}
