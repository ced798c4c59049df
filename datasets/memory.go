package datasets

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
	"slices"

	"github.com/tracebench/tracebench/datasets/internal/source"
	"github.com/tracebench/tracebench/internal/parallel"
	"github.com/tracebench/tracebench/trace"
)

// New returns a dataset of records that are already in memory. A missing id is
// filled in and a repeated one gets a suffix, in a copy of the record.
func New(name string, records []*trace.Record) *Dataset {
	records = slices.Clone(records)
	d := &Dataset{Name: name}
	seen := make(map[string]bool, len(records))
	renamed := 0
	for i, r := range records {
		id := cmp.Or(r.Trace.ID, defaultID(i))
		if seen[id] {
			renamed++
		}
		for seen[id] {
			id += fmt.Sprintf("#%d", i+1)
		}
		seen[id] = true
		d.Synthetic = d.Synthetic || r.Synthetic
		if id != r.Trace.ID {
			records[i] = new(*r)
			records[i].Trace.ID = id
		}
	}
	if renamed > 0 {
		d.Warnings = []string{fmt.Sprintf("traces that repeat an earlier id, kept with a suffix: %d", renamed)}
	}
	return d.fill(slices.Values(records))
}

// fill sets the records and their digest. It hashes their JSON Lines form, so
// neither saving the source again nor converting it changes the digest.
func (d *Dataset) fill(records iter.Seq[*trace.Record]) *Dataset {
	sum := sha256.New()
	var enc trace.Encoder
	for line := range parallel.Map(records, 0, func(r *trace.Record) []byte {
		var b bytes.Buffer
		if err := enc.Encode(&b, judge(r)); err != nil {
			return []byte(r.Trace.ID + ": " + err.Error())
		}
		return b.Bytes()
	}) {
		sum.Write(line)
		d.size++
	}
	d.Digest = hex.EncodeToString(sum.Sum(nil))
	d.Records = func(yield func(*trace.Record, error) bool) {
		for r := range records {
			if !yield(r, nil) {
				return
			}
		}
	}
	return d
}

// loadWith adapts a reader that holds its records in memory.
func loadWith(read func(...source.File) (*source.Result, error)) func(string, []source.File) (*Dataset, error) {
	return func(name string, files []source.File) (*Dataset, error) {
		res, err := read(files...)
		if err != nil {
			return nil, err
		}
		d := New(name, res.Records)
		d.Counts, d.Parameters, d.Warnings = res.Counts, res.Parameters, append(res.Warnings, d.Warnings...)
		return d, nil
	}
}
