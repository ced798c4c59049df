package datasets

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"path/filepath"

	"github.com/tracebench/tracebench/datasets/internal/chat"
	"github.com/tracebench/tracebench/datasets/internal/dialect"
	"github.com/tracebench/tracebench/datasets/internal/dialog"
	"github.com/tracebench/tracebench/datasets/internal/source"
	"github.com/tracebench/tracebench/datasets/internal/spans"
	"github.com/tracebench/tracebench/internal/toolio"
	"github.com/tracebench/tracebench/trace"
)

// An entry is one thing found in a log: a trace, a part of one, or an error.
// One with none of these is a request that was folded into another.
type entry struct {
	at     source.Line
	file   string
	reader reader
	// index counts the entries that are streamed, and size is the length of the text.
	index, size int
	record      *trace.Record
	spans       *spans.Batch
	turn        *dialog.Turn
	chunk       any
	err         error
	// text is kept with an error.
	text []byte
	// exchange and links tie a request to the others of its conversation.
	exchange *dialog.Exchange
	links    dialog.Links
	// includes are the other files that the record was read from.
	includes []string
}

func (e entry) isStreamed() bool { return e.err != nil || e.spans == nil && e.turn == nil }

// decode reads one record, which may hold many traces. It runs in parallel.
func (l *logs) decode(raw rawRecord) []entry {
	t := l.opts.table
	base := entry{at: source.Line{Path: raw.Path, Number: raw.Number}, file: raw.file, reader: raw.reader, err: raw.err}
	var v any
	if base.err == nil && (raw.reader != traceReader || bytes.IndexByte(raw.Text, '\n') >= 0) {
		base.err = raw.Decode(&v)
	}
	if base.err != nil {
		base.text = raw.Text
		return []entry{base}
	}
	if l.opts.From == "" && raw.header == nil && raw.reader != turnReader {
		if found := readerOf(t, v); found != noReader && found != turnReader {
			base.reader = found
		}
	}
	var entries []entry
	add := func(r *trace.Record, err error) {
		e := base
		e.record = r
		entries = append(entries, l.checked(e, err))
	}
	switch {
	case base.reader == noReader:
		add(nil, errors.New("got a record of no known format: name its format with --from, or "+chat.Cure))
	case base.reader == tau2Reader && dialog.Tau2Index(v) != nil: // The simulations are in other files.
	case base.reader == tau2Reader:
		for r, err := range dialog.Tau2(t, v, raw.header) {
			add(r, err)
		}
	case base.reader == inspectReader:
		for r, err := range dialog.Inspect(t, v, raw.header) {
			add(r, err)
		}
	case base.reader != spanReader && len(raw.Text) > source.MaxLine:
		add(nil, source.ErrRecord)
	default:
		err := l.decodeOne(&base, raw, v)
		add(base.record, err)
	}
	if len(entries) > 0 && entries[0].isStreamed() {
		entries[0].size = len(raw.Text)
	}
	return entries
}

// decodeOne reads a record that holds one trace, or a part of one.
func (l *logs) decodeOne(e *entry, raw rawRecord, v any) (err error) {
	t := l.opts.table
	switch e.reader {
	case spanReader:
		e.spans, err = spans.Read(t, v)
	case turnReader:
		e.turn, err = dialog.ReadTurn(t, v, raw.Number)
	case stateBenchReader:
		e.record, err = dialog.StateBench(t, v)
	case sweAgentReader:
		e.record, err = dialog.SWEAgent(t, v)
	case atifReader:
		e.record, err = dialog.ATIF(t, v, e.include)
	case traceReader:
		e.record, err = decodeTrace(raw.Text)
	default:
		if chat.IsChunk(v) {
			e.chunk = v
			return nil
		}
		err = e.readExchange(t, v)
	}
	if err != nil {
		e.turn = nil
		e.text = raw.Text
	}
	return err
}

// include decodes a file that the entry's own refers to. A log may name only files of its own folder.
func (e *entry) include(name string) (any, error) {
	if !filepath.IsLocal(name) {
		name = filepath.Base(name)
	}
	path := filepath.Join(filepath.Dir(e.file), name)
	e.includes = append(e.includes, path)
	var v any
	err := source.File{Path: path}.Decode(&v)
	return v, err
}

func (e *entry) readExchange(t *dialect.Table, v any) (err error) {
	e.exchange, err = dialog.ReadExchange(t, v)
	if err != nil {
		return err
	}
	e.links = e.exchange.Links()
	e.record, err = e.exchange.Record()
	if !e.exchange.Traffic && e.exchange.Sent == len(e.exchange.Steps) {
		// Nothing continues a saved conversation, and its steps are as large as its trace.
		e.exchange = nil
	}
	return err
}

// checked gives an error its place, and a trace with no id a name.
func (l *logs) checked(e entry, err error) entry {
	if err == nil && e.record != nil {
		err = checkCalls(e.record)
	}
	if err != nil {
		e.err = e.at.Errorf("%w", err)
	} else if e.record != nil && (e.reader != traceReader || l.opts.ContentIDs) {
		nameByContent(e.record)
	}
	return e
}

// joinChunks makes one response of the chunks that follow one another in a file.
func (l *logs) joinChunks(entries iter.Seq[entry]) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		var first entry
		var chunks []any
		flush := func() bool {
			if chunks == nil {
				return true
			}
			err := first.readExchange(l.opts.table, chunks)
			chunks = nil
			return yield(l.checked(first, err))
		}
		for e := range entries {
			goesOn := e.chunk != nil && chunks != nil && e.file == first.file &&
				!chat.StartsStream(chunks[len(chunks)-1], e.chunk)
			if !goesOn && !flush() {
				return
			}
			if e.chunk == nil && !yield(e) {
				return
			}
			if e.chunk != nil && chunks == nil {
				first = e
			}
			if e.chunk != nil {
				chunks = append(chunks, e.chunk)
			}
		}
		flush()
	}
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
		if tool.Previews != "" {
			if err := toolio.CheckPreviews(tool.Previews); err != nil {
				return nil, fmt.Errorf("tool %.60q: previews: %w", tool.Name, err)
			}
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
