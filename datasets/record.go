package datasets

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/datasets/internal/dialog"
	"github.com/tracebench/tracebench/datasets/internal/source"
	"github.com/tracebench/tracebench/internal/toolio"
	"github.com/tracebench/tracebench/trace"
)

// An entry is one thing found in a log: a trace, some spans or an error.
type entry struct {
	at     source.Line
	record *trace.Record
	spans  any
	err    error
	// exchange and steps link a request to the others of its conversation.
	exchange *dialog.Exchange
	steps    []uint64
}

// decode reads one record, which may hold many traces. It runs in parallel.
func (l *logs) decode(raw rawRecord) []entry {
	if raw.err != nil {
		return []entry{{err: raw.err}}
	}
	var v any
	if raw.reader != traceReader || bytes.IndexByte(raw.Text, '\n') >= 0 {
		if err := raw.Decode(&v); err != nil {
			return []entry{{err: err}}
		}
		if found := readerOf(v); found != noReader && l.opts.From == "" && raw.header == nil {
			raw.reader = found
		}
	}
	at := source.Line{Path: raw.Path, Number: raw.Number}
	var entries []entry
	add := func(e entry) {
		if e.at = at; e.err == nil && e.record != nil {
			e.err = checkCalls(e.record)
		}
		if e.err != nil {
			e.err = at.Errorf("%w", e.err)
		} else if e.record != nil && (raw.reader != traceReader || l.opts.ContentIDs) {
			nameByContent(e.record)
		}
		entries = append(entries, e)
	}
	switch {
	case raw.reader == noReader:
		add(entry{err: errors.New("got a record of no known format: name its format with --from")})
	case raw.reader == tau2Reader:
		for r, err := range dialog.Tau2(v) {
			add(entry{record: r, err: err})
		}
	case raw.reader == inspectReader:
		for r, err := range dialog.Inspect(v, raw.header) {
			add(entry{record: r, err: err})
		}
	case raw.reader == spanReader:
		add(entry{spans: v})
	case len(raw.Text) > source.MaxLine:
		add(entry{err: source.ErrRecord})
	case raw.reader == stateBenchReader:
		r, err := dialog.StateBench(v)
		add(entry{record: r, err: err})
	case raw.reader == traceReader:
		r, err := decodeTrace(raw.Text)
		add(entry{record: r, err: err})
	default:
		add(l.exchange(v))
	}
	return entries
}

// exchange reads a request, after the earlier ones that it names as its history.
func (l *logs) exchange(v any) entry {
	x, err := dialog.ReadExchange(v)
	if err != nil {
		return entry{err: err}
	}
	var earlier [][]any
	for p := l.history[x.Previous]; p != nil; p = l.history[p.Previous] {
		if earlier = append(earlier, p.Items); len(earlier) > len(l.history) {
			return entry{err: errors.New("previous_response_id leads in a circle")}
		}
	}
	slices.Reverse(earlier)
	e := entry{exchange: x}
	e.record, e.steps, e.err = x.Record(slices.Concat(earlier...), len(earlier) > 0 || l.history[x.ID] != nil)
	return e
}

// decodeTrace names the limit on nesting, so that it is never skipped.
func decodeTrace(text []byte) (*trace.Record, error) {
	r, err := trace.Decode(text)
	if err != nil && source.TooDeep(err) {
		err = source.ErrDepth
	}
	if err != nil {
		return nil, err
	}
	for _, tool := range r.Trace.Tools {
		if err := toolio.CheckPreviews(tool.Previews); tool.Previews != "" && err != nil {
			return nil, fmt.Errorf("tool %.60q: previews: %w", tool.Name, err)
		}
		if tool.Succeeds == "" {
			continue
		}
		if err := toolio.CheckTest(tool.Succeeds); err != nil {
			return nil, fmt.Errorf("tool %.60q: succeeds: %w", tool.Name, err)
		}
	}
	return r, nil
}

func checkCalls(r *trace.Record) error {
	if len(r.Trace.Events) > source.MaxCalls && len(r.Trace.Calls()) > source.MaxCalls {
		return source.ErrCalls
	}
	return nil
}

// nameByContent gives a trace with no id one that neither shuffling nor
// leaving out the answer key changes.
func nameByContent(r *trace.Record) {
	if r.Trace.ID == "" {
		sum := sha256.New()
		_ = trace.Encode(sum, &trace.Record{Trace: judge(r).Trace}) // Decoded JSON always encodes.
		r.Trace.ID = fmt.Sprintf("trace-%.8x", sum.Sum(nil))
	}
}
