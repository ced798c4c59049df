package datasets

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"iter"
	"sync"

	"github.com/tracebench/tracebench/datasets/internal/source"
	"github.com/tracebench/tracebench/internal/parallel"
	"github.com/tracebench/tracebench/internal/progress"
	"github.com/tracebench/tracebench/trace"
)

// native streams files of traces as JSON Lines, and decodes them on each pass.
type native struct {
	dataset *Dataset
	files   []source.File
	opts    Options
}

func openNative(name string, files []source.File, opts Options) (*Dataset, error) {
	n := &native{&Dataset{Name: name}, files, opts}
	n.dataset.Records = n.records
	if opts.Lazy {
		return n.dataset, nil
	}
	c := n.newCensus()
	defer c.task.Done()
	for line, err := range n.lines(c) {
		if err != nil {
			return nil, err
		}
		if !mayBeMarked(line.Text) {
			continue
		}
		if r, err := trace.Decode(line.Text); err == nil { // Records reports a bad line.
			c.marks.count(r, line, false)
		}
	}
	c.describe(n.dataset)
	return n.dataset, nil
}

// mayBeMarked spares most lines a second decoding. It looks for the ends of the keys
// raw_args, unanswered, orphan, incomplete and synthetic, from a rare letter on, which is faster.
func mayBeMarked(line []byte) bool {
	line = bytes.TrimSuffix(line, []byte(trace.SyntheticEnd))
	return bytes.Contains(line, []byte(`w_args"`)) || bytes.Contains(line, []byte(`wered"`)) ||
		bytes.Contains(line, []byte(`phan"`)) || bytes.Contains(line, []byte(`mplete":`)) ||
		bytes.Contains(line, []byte(`ynthetic"`))
}

// A census is what the first whole pass finds out about the files.
type census struct {
	sum   hash.Hash
	size  int
	marks *survey
	task  *progress.Task
}

func (n *native) newCensus() *census {
	return &census{sum: sha256.New(), marks: newSurvey(), task: opening(n.dataset.Name, n.files, n.opts)}
}

func (c *census) add(line []byte) {
	end := "\n"
	line, synthetic := bytes.CutSuffix(line, []byte(trace.SyntheticEnd))
	if synthetic {
		end = "}\n"
		c.marks.synthetic = true
	}
	c.sum.Write(line)
	c.sum.Write([]byte(end))
	c.size++
}

func (c *census) describe(d *Dataset) {
	d.Digest = hex.EncodeToString(c.sum.Sum(nil))
	d.Warnings = append(c.marks.warnings(), d.Warnings...)
	d.Synthetic = c.marks.synthetic
	d.size = c.size
}

// lines yields those of all files, and adds them to c unless it is nil.
func (n *native) lines(c *census) iter.Seq2[source.Line, error] {
	return func(yield func(source.Line, error) bool) {
		for _, f := range n.files {
			if c != nil {
				f.Progress = c.task
			}
			for line, err := range f.Lines() {
				if c != nil && err == nil {
					c.add(line.Text)
				}
				if !yield(line, err) || err != nil {
					return
				}
			}
		}
	}
}

// batchBytes is about how much text one worker decodes at a time.
const batchBytes = 64 << 10

// A lineBatch is some lines, their records once decoded, and the error that
// follows those records.
type lineBatch struct {
	lines []source.Line
	// room holds the lines' text.
	room    *[]byte
	records []*trace.Record
	err     error
}

var batchRooms = sync.Pool{New: func() any { return new(make([]byte, 0, 2*batchBytes)) }}

func newBatch() lineBatch { return lineBatch{room: batchRooms.Get().(*[]byte)} }

func lineBatches(lines iter.Seq2[source.Line, error]) iter.Seq[lineBatch] {
	return func(yield func(lineBatch) bool) {
		b := newBatch()
		for line, err := range lines {
			b.err = err
			if err != nil {
				break
			}
			start := len(*b.room)
			*b.room = append(*b.room, line.Text...)
			line.Text = (*b.room)[start:]
			b.lines = append(b.lines, line)
			if len(*b.room) < batchBytes {
				continue
			}
			if !yield(b) {
				return
			}
			b = newBatch()
		}
		yield(b)
	}
}

func decodeBatch(b lineBatch) lineBatch {
	for i, line := range b.lines {
		r, err := decodeTrace(line.Text)
		if err != nil {
			b.err = line.Errorf("%w", err)
			break
		}
		b.records = append(b.records, r)
		b.lines[i].Text = nil
	}
	*b.room = (*b.room)[:0]
	batchRooms.Put(b.room)
	return b
}

func (n *native) records(yield func(*trace.Record, error) bool) {
	var c *census
	if n.dataset.Digest == "" {
		c = n.newCensus()
		defer c.task.Done()
	}
	ids := &nativeIDs{byContent: n.opts.ContentIDs, seen: map[idHash]idPlace{}, hashed: uniqueIDs{}}
	for b := range parallel.Map(lineBatches(n.lines(c)), 0, decodeBatch) {
		for i, r := range b.records {
			if c != nil {
				c.marks.count(r, b.lines[i], false)
			}
			r, err := ids.assign(r, b.lines[i])
			if !yield(r, err) || err != nil {
				return
			}
		}
		if b.err != nil {
			yield(nil, b.err)
			return
		}
	}
	if c != nil {
		c.describe(n.dataset)
	}
}

// nativeIDs names the traces that have no id, and refuses an id that is repeated.
type nativeIDs struct {
	byContent bool
	hashed    uniqueIDs
	// seen has no pointers, since there may be millions.
	seen  map[idHash]idPlace
	paths []string
}

type (
	idHash  [16]byte
	idPlace struct{ path, line int32 }
)

func (ids *nativeIDs) assign(r *trace.Record, at source.Line) (*trace.Record, error) {
	if r.Trace.ID == "" && ids.byContent {
		nameByContent(r)
		r = ids.hashed.assign(r)
	} else if r.Trace.ID == "" {
		r.Trace.ID = defaultID(len(ids.seen))
	}
	sum := sha256.Sum256([]byte(r.Trace.ID))
	id := idHash(sum[:])
	if first, ok := ids.seen[id]; ok {
		const format = "id %q is also at %s:%d: give each trace its own id, and traces of one problem the same task"
		return nil, at.Errorf(format, r.Trace.ID, ids.paths[first.path], first.line)
	}
	if len(ids.paths) == 0 || ids.paths[len(ids.paths)-1] != at.Path {
		ids.paths = append(ids.paths, at.Path)
	}
	ids.seen[id] = idPlace{int32(len(ids.paths) - 1), int32(at.Number)}
	return r, nil
}

// defaultID counts traces, not lines, so that blank lines change no id.
func defaultID(index int) string { return fmt.Sprintf("trace-%d", index+1) }
