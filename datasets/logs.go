package datasets

import (
	"fmt"
	"iter"
	"slices"

	"github.com/tracebench/tracebench/datasets/internal/dialog"
	"github.com/tracebench/tracebench/datasets/internal/source"
	"github.com/tracebench/tracebench/datasets/internal/spans"
	"github.com/tracebench/tracebench/internal/parallel"
	"github.com/tracebench/tracebench/internal/progress"
	"github.com/tracebench/tracebench/trace"
)

// logs streams users' files. Between passes it keeps only what links one
// record to another.
type logs struct {
	files []logFile
	opts  Options
	// history holds the exchanges that a previous_response_id names.
	history map[string]*dialog.Exchange
	plan    plan
	// gathered are the traces made of spans or of a session's lines, which cannot be streamed.
	gathered []entry
	warnings []string
	// streamed holds the files that later passes read, and is nil during the first.
	streamed map[string]bool
	// held are the entries of a small source, which is decoded only once.
	held []entry
	// task counts the bytes of the first pass.
	task *progress.Task
}

const (
	// holdBytes is the size of a source that is held for any caller, and mostHeldBytes for one that asks.
	holdBytes     = 64 << 20
	mostHeldBytes = 512 << 20
)

// openLogs reads the files through, so that the counts and warnings are known
// before any trace is used.
func openLogs(name string, files []logFile, opts Options) (*Dataset, error) {
	if plain := plainTraces(files); plain != nil && !opts.SkipBad {
		return openPlain(name, plain, opts)
	}
	if err := attachResults(files); err != nil {
		return nil, err
	}
	l := &logs{files: files, opts: opts}
	stored := make([]source.File, len(files))
	for i, f := range files {
		stored[i] = f.File
	}
	l.task = opening(name, stored, opts)
	s, err := l.survey(l.gather)
	l.task.Done()
	l.task = nil
	if err == nil && len(s.previous) > 0 {
		l.loadHistory(s.previous)
		s, err = l.survey(l.entries)
	}
	if err == nil && l.fold(s) {
		s, err = l.survey(l.entries)
	}
	if err != nil {
		return nil, err
	}
	if s.refusal != nil && !opts.SkipBad {
		return nil, fmt.Errorf("%w (--skip-bad goes on, and marks such traces incomplete)", s.refusal)
	}
	warnings := append(s.warnings(), l.warnings...)
	return &Dataset{
		Name: name, Digest: s.digest, Counts: s.counts, Warnings: warnings, Records: l.records, size: s.counts["traces"],
		Synthetic: s.synthetic,
	}, nil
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

// gather is the first pass. It yields the entries that are streamed, and then
// the traces whose parts it has gathered.
func (l *logs) gather(yield func(entry) bool) {
	collector := spans.Collector{Table: l.opts.table}
	var sessions dialog.Sessions
	streamed := map[string]bool{}
	held := []entry{}
	size := 0
	for e := range l.read(&size) {
		switch {
		case e.reader == turnReader:
			sessions.Add(e.turn, e.at)
		case e.reader == spanReader && e.err != nil:
			collector.Skip(source.Line{Number: e.at.Number, Text: e.text})
		case e.reader == spanReader:
			collector.Add(e.spans, e.at)
		}
		if !e.isStreamed() {
			continue
		}
		streamed[e.file] = true
		if size > mostHeldBytes || size > holdBytes && len(held) >= l.opts.Hold {
			held = nil
		}
		if held != nil {
			held = append(held, e)
		}
		if !yield(e) {
			return
		}
	}
	l.streamed = streamed
	l.held = held
	keep := func(r *trace.Record, at source.Line) error {
		nameByContent(r)
		l.gathered = append(l.gathered, entry{at: at, record: r, index: -1})
		return nil
	}
	err := sessions.Records(keep)
	if err == nil {
		l.warnings, err = collector.Records(keep)
	}
	if err != nil {
		l.gathered = []entry{{err: err}}
	}
	slices.Values(l.gathered)(yield)
}

// entries is a later pass, with each request linked to those that it continues.
func (l *logs) entries(yield func(entry) bool) {
	streamed := slices.Values(l.held)
	if l.held == nil {
		streamed = l.read(new(int))
	}
	for e := range streamed {
		if e.isStreamed() && !yield(l.plan.apply(l.withHistory(e))) {
			return
		}
	}
	slices.Values(l.gathered)(yield)
}

// read decodes the files, and adds the length of their records to size.
func (l *logs) read(size *int) iter.Seq[entry] {
	raw := func(yield func(rawRecord) bool) {
		for _, f := range l.files {
			if l.streamed != nil && !l.streamed[f.Path] {
				continue
			}
			f.Progress = l.task
			for r := range f.records(l.opts.table) {
				if !yield(r) {
					return
				}
			}
		}
	}
	decoded := func(yield func(entry) bool) {
		for entries := range parallel.Map(raw, 0, l.decode) {
			for _, e := range entries {
				*size += e.size
				if !yield(e) {
					return
				}
			}
		}
	}
	return func(yield func(entry) bool) {
		index := 0
		for e := range l.joinChunks(decoded) {
			e.index = index
			if e.isStreamed() {
				index++
			}
			if !yield(e) {
				return
			}
		}
	}
}

func (l *logs) skips(err error) bool { return l.opts.SkipBad && !isLimit(err) }

func (l *logs) survey(entries iter.Seq[entry]) (*survey, error) {
	s := newSurvey()
	var fault error
	records := func(yield func(*trace.Record) bool) {
		ids := uniqueIDs{}
		for e := range entries {
			switch {
			case e.err != nil && l.skips(e.err):
				s.note("skipped", e.err.Error())
			case e.err != nil && isLimit(e.err):
				fault = e.err
			case e.err != nil:
				fault = fmt.Errorf("%w (--skip-bad goes on without it)", e.err)
			case e.record == nil:
				s.note("folded_requests", place(e.at))
			default:
				s.link(e, l.history)
				named := ids.assign(e.record)
				s.count(named, e.at, e.record.Trace.ID != "" && named != e.record)
				if !yield(named) {
					return
				}
			}
			if fault != nil {
				return
			}
		}
	}
	s.digest = digest(records)
	return s, fault
}

func (l *logs) records(yield func(*trace.Record, error) bool) {
	ids := uniqueIDs{}
	for e := range l.entries {
		if e.err != nil && !l.skips(e.err) {
			yield(nil, e.err)
			return
		}
		if e.err == nil && e.record != nil && !yield(ids.assign(e.record), nil) {
			return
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
