package datasets

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/tracebench/tracebench/datasets/internal/source"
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

// fill sets the records and their digest.
func (d *Dataset) fill(records iter.Seq[*trace.Record]) *Dataset {
	d.Digest = digest(func(yield func(*trace.Record) bool) {
		for r := range records {
			d.size++
			if !yield(r) {
				return
			}
		}
	})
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
