package datasets

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/tracebench/tracebench/datasets/internal/dialog"
	"github.com/tracebench/tracebench/datasets/internal/source"
	"github.com/tracebench/tracebench/datasets/internal/spans"
	"github.com/tracebench/tracebench/internal/parallel"
	"github.com/tracebench/tracebench/trace"
)

// logs streams users' files. Between passes it keeps only what links one
// record to another.
type logs struct {
	files []logFile
	opts  Options
	// history holds the exchanges that a previous_response_id names.
	history map[string]*dialog.Exchange
	// continued holds the last steps of the requests that a longer one repeats.
	continued map[uint64]bool
	// gathered are the traces made of spans, which cannot be streamed.
	gathered []*trace.Record
	// held are the entries of a source of at most holdBytes, decoded only once.
	held []entry
}

const holdBytes = 64 << 20

// openLogs reads the files through, so that the counts and warnings are known
// before any trace is used.
func openLogs(name string, files []logFile, opts Options) (*Dataset, error) {
	if plain := plainTraces(files); plain != nil && !opts.SkipBad {
		return openPlain(name, plain, opts)
	}
	l := &logs{files: files, opts: opts}
	s, err := l.survey()
	if err == nil && len(s.previous) > 0 {
		l.loadHistory(s.previous)
		s, err = l.survey()
	}
	if err == nil {
		maps.DeleteFunc(s.ends, func(step uint64, _ bool) bool { return !s.passed[step] })
		if l.continued = s.ends; len(l.continued) > 0 {
			s, err = l.survey()
		}
	}
	if err != nil {
		return nil, err
	}
	return &Dataset{Name: name, Digest: s.digest, Counts: s.counts, Warnings: s.warnings(), Records: l.records(s.streamed)}, nil
}

// plainTraces returns the files if all are traces as JSON Lines, which need no survey.
func plainTraces(files []logFile) []source.File {
	var plain []source.File
	for _, f := range files {
		if head, err := readHead(f.File); err != nil || f.reader != traceReader || head.start != '{' || !f.IsLines() {
			return nil
		}
		plain = append(plain, f.File)
	}
	return plain
}

func openPlain(name string, files []source.File, opts Options) (*Dataset, error) {
	d, err := openNative(name, files, opts)
	if err != nil {
		return nil, err
	}
	records := d.Records
	d.Records = func(yield func(*trace.Record, error) bool) {
		for r, err := range records {
			if err == nil && checkCalls(r) != nil {
				r, err = nil, fmt.Errorf("%s: trace %s: %w", name, r.Trace.ID, source.ErrCalls)
			}
			if !yield(r, err) || err != nil {
				return
			}
		}
	}
	return d, nil
}

// entries decodes the files, unless an earlier survey held them.
func (l *logs) entries() iter.Seq[entry] {
	if l.held != nil {
		return slices.Values(l.held)
	}
	return l.read(new(int))
}

// hold is entries, and keeps them if the source proves small. Spans are kept
// by their collector, in less room.
func (l *logs) hold(yield func(entry) bool) {
	if l.held != nil {
		l.entries()(yield)
		return
	}
	held, size := []entry{}, 0
	for e := range l.read(&size) {
		if !yield(e) {
			return
		}
		if size > holdBytes || e.spans != nil {
			held = nil
		}
		if x := e.exchange; x != nil {
			e.exchange = &dialog.Exchange{ID: x.ID, Previous: x.Previous, Calls: x.Calls}
		}
		if held != nil {
			held = append(held, e)
		}
	}
	l.held = held
}

// read decodes the files, and adds the length of their records to size.
func (l *logs) read(size *int) iter.Seq[entry] {
	raw := func(yield func(rawRecord) bool) {
		for _, f := range l.files {
			for r := range f.records() {
				if *size += len(r.Text); !yield(r) {
					return
				}
			}
		}
	}
	return func(yield func(entry) bool) {
		for entries := range parallel.Map(raw, 0, l.decode) {
			for _, e := range entries {
				if !yield(e) {
					return
				}
			}
		}
	}
}

func (l *logs) loadHistory(wanted map[string]bool) {
	history := map[string]*dialog.Exchange{}
	l.held = nil // They lack their history.
	for e := range l.entries() {
		if x := e.exchange; x != nil && e.err == nil && wanted[x.ID] {
			history[x.ID] = &dialog.Exchange{Previous: x.Previous, Items: x.Items}
		}
	}
	l.history = history
}

func (l *logs) skips(err error) bool { return l.opts.SkipBad && !isLimit(err) }

func (l *logs) folds(e entry) bool { return len(e.steps) > 0 && l.continued[e.steps[len(e.steps)-1]] }

func (l *logs) survey() (*survey, error) {
	s, sum, ids := newSurvey(), sha256.New(), uniqueIDs{}
	keep := func(r *trace.Record, at source.Line) error {
		named := ids.assign(r)
		s.count(named, at, r.Trace.ID != "" && named != r)
		return trace.Encode(sum, judge(named))
	}
	var collector spans.Collector
	for e := range l.hold {
		if e.err == nil && e.record == nil {
			e.err = collector.Add(e.spans, e.at)
		}
		switch {
		case e.err != nil && l.skips(e.err):
			s.note("skipped", e.err.Error())
		case e.err != nil && isLimit(e.err):
			return nil, e.err
		case e.err != nil:
			return nil, fmt.Errorf("%w (--skip-bad goes on without it)", e.err)
		case l.folds(e):
			s.note("folded_requests", place(e.at))
		case e.record != nil:
			s.link(e, l.history)
			if err := keep(e.record, e.at); err != nil {
				return nil, err
			}
		}
	}
	conversations, warnings, err := collector.Conversations()
	if err != nil {
		return nil, err
	}
	s.others, l.gathered = warnings, nil
	for _, c := range conversations {
		r := &trace.Record{Trace: trace.Trace{ID: c.ID, Context: c.Context, Tools: c.Tools, Events: c.Events}}
		nameByContent(r)
		l.gathered = append(l.gathered, r)
		if err := keep(r, c.At); err != nil {
			return nil, err
		}
	}
	s.digest = hex.EncodeToString(sum.Sum(nil))
	return s, nil
}

// records reads the files again only if some trace is streamed from them.
func (l *logs) records(streamed bool) iter.Seq2[*trace.Record, error] {
	return func(yield func(*trace.Record, error) bool) {
		ids := uniqueIDs{}
		if streamed {
			for e := range l.entries() {
				if e.err != nil && !l.skips(e.err) {
					yield(nil, e.err)
					return
				}
				if e.err == nil && e.record != nil && !l.folds(e) && !yield(ids.assign(e.record), nil) {
					return
				}
			}
		}
		for _, r := range l.gathered {
			if !yield(ids.assign(r), nil) {
				return
			}
		}
	}
}

// uniqueIDs counts the uses of each id.
type uniqueIDs map[string]int

// assign returns r, or a copy with a new id if its own is missing or taken.
func (u uniqueIDs) assign(r *trace.Record) *trace.Record {
	base := r.Trace.ID
	if base == "" {
		base = defaultID(len(u))
	}
	id := base
	for u[id] > 0 {
		u[base]++
		id = fmt.Sprintf("%s#%d", base, u[base])
	}
	if u[id] = 1; id != r.Trace.ID {
		r = new(*r)
		r.Trace.ID = id
	}
	return r
}
