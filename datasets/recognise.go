package datasets

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/datasets/internal/dialog"
	"github.com/tracebench/tracebench/datasets/internal/source"
	"github.com/tracebench/tracebench/datasets/internal/spans"
)

// A reader is the code that reads one family of logs.
type reader int

const (
	noReader reader = iota
	traceReader
	exchangeReader
	spanReader
	tau2Reader
	inspectReader
	stateBenchReader
)

// readers are the values of Options.From, beside the ids of logFormats.
var readers = map[string]reader{
	"trace": traceReader, "openai-chat": exchangeReader, "openai-responses": exchangeReader, "anthropic": exchangeReader,
	"otel": spanReader, "openinference": spanReader, "tau2": tau2Reader, "inspect": inspectReader,
	"state-bench": stateBenchReader,
}

// Formats lists the values that Options.From may take.
func Formats() []string {
	var names []string
	for name := range readers {
		names = append(names, name)
	}
	for _, f := range logFormats {
		names = append(names, f.id)
	}
	slices.Sort(names)
	return names
}

// readerOf goes by structure. Spans and Inspect's samples have "events" too.
func readerOf(v any) reader {
	m, _ := v.(map[string]any)
	switch {
	case dialog.IsInspect(v):
		return inspectReader
	case dialog.IsTau2(v):
		return tau2Reader
	case spans.Recognise(v):
		return spanReader
	case m["events"] != nil:
		return traceReader
	case dialog.IsExchange(v):
		return exchangeReader
	case dialog.IsStateBench(v):
		return stateBenchReader
	}
	return noReader
}

// A logFile is a file of JSON records, or an Inspect archive.
type logFile struct {
	source.File
	reader  reader
	archive bool
	// broken is set if a record at the start is not JSON, and turns if each
	// record is one message of a single conversation.
	broken, turns bool
}

// probeRecords is how many records are tried before a file is given up on.
const probeRecords = 20

func recognise(f source.File, forced reader) (logFile, error) {
	log := logFile{File: f, reader: forced}
	head, err := readHead(f)
	if err != nil {
		return log, err
	}
	log.archive = bytes.HasPrefix(head.text, []byte("PK\x03\x04"))
	// Inspect writes NaN for a score or a metric that has no value.
	f.NonFinite = log.archive || slices.Contains(head.keys, "eval")
	if log.File = f; log.archive {
		for _, err := range f.Members(isHeader) {
			log.reader = inspectReader
			return log, err
		}
		return log, nil
	}
	tried, benchmark := 0, slices.ContainsFunc(logFormats, func(format logFormat) bool { return format.matchFile(head) })
	if benchmark && head.err == nil {
		f.Data = head.text // It holds the one record that is tried, and the rest may be large.
	}
	for line, err := range f.Values(isTurn) {
		var v any
		if err == nil {
			err = line.Decode(&v)
		}
		if isLimit(err) {
			return log, err
		}
		// Text that merely is not JSON is some other kind of file.
		log.broken = log.broken || err != nil && tried == 0 && (len(line.Text) == 0 || line.Text[0] == '{')
		found := readerOf(v)
		if log.turns = found == noReader && dialog.IsTurn(v); log.turns {
			found = exchangeReader
		}
		if forced == noReader {
			log.reader = found
		}
		if tried++; log.reader != noReader || benchmark || tried == probeRecords {
			break
		}
	}
	return log, nil
}

func isLimit(err error) bool {
	_, ok := errors.AsType[source.LimitError](err)
	return ok
}

func isTurn(first source.Line) bool {
	var v any
	return first.Decode(&v) == nil && dialog.IsTurn(v)
}

func isHeader(member string) bool { return member == "header.json" || member == "_journal/start.json" }

func isSample(member string) bool {
	return strings.HasPrefix(member, "samples/") && strings.HasSuffix(member, ".json")
}

// A rawRecord is a record's text, or the reason why there is none.
type rawRecord struct {
	source.Line
	reader reader
	header any
	err    error
}

func (f logFile) records() iter.Seq[rawRecord] {
	return func(yield func(rawRecord) bool) {
		var header any
		values := f.Values(isTurn)
		switch {
		case f.turns:
			values = joined(values)
		case f.archive:
			values = f.Members(isSample)
			for line, err := range f.Members(isHeader) {
				if err == nil {
					err = line.Decode(&header)
				}
				if err != nil && !yield(rawRecord{err: err}) {
					return
				}
			}
		}
		for line, err := range values {
			if !yield(rawRecord{line, f.reader, header, err}) {
				return
			}
		}
	}
}

// joined makes one list of the messages, each on the line where it was.
func joined(values iter.Seq2[source.Line, error]) iter.Seq2[source.Line, error] {
	return func(yield func(source.Line, error) bool) {
		list, number, separator := source.Line{Number: 1}, 1, byte('[')
		for line, err := range values {
			if err == nil {
				err = line.Decode(new(any))
			}
			if err == nil && len(list.Text)+len(line.Text) > source.MaxLine {
				err = line.Errorf("%w", source.ErrRecord)
			}
			if err != nil {
				if !yield(line, err) {
					return
				}
				continue
			}
			list.Text = fmt.Appendf(list.Text, "%c%s%s", separator, strings.Repeat("\n", max(0, line.Number-number)), line.Text)
			list.Path, number, separator = line.Path, line.Number+bytes.Count(line.Text, []byte("\n")), ','
		}
		list.Text = append(list.Text, ']')
		yield(list, nil)
	}
}
