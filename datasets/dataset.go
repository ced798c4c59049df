// Package datasets loads named corpora and users' logs as traces. It may
// import the shared packages, and the built-in worlds of its corpora.
//
//	d, err := datasets.Open("sandbox", datasets.Options{})
//	records, err := d.All()
package datasets

import (
	"io"
	"iter"

	"github.com/tracebench/tracebench/datasets/internal/dialect"
	"github.com/tracebench/tracebench/internal/progress"
	"github.com/tracebench/tracebench/trace"
)

// A Dataset is a named sequence of records that can be read more than once.
type Dataset struct {
	Name string
	// Synthetic is set for generated traces, whose figures say nothing about
	// real agents.
	Synthetic bool
	// Digest is a SHA-256 of the data that the records come from.
	Digest string
	// Parameters are the options that chose the records, such as a split.
	Parameters map[string]string
	// Warnings say what could not be read, and how to read a figure from it.
	Warnings []string
	// Counts is the reader's census, such as plans read and plans unparsed.
	Counts map[string]int
	// Records yields each record in order, and stops at the first error. IDs
	// are unique and never empty.
	Records iter.Seq2[*trace.Record, error]

	// size is the number of records.
	size int
}

// All reads every record into memory.
func (d *Dataset) All() ([]*trace.Record, error) {
	var records []*trace.Record
	for r, err := range d.Records {
		if err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, nil
}

// Options say where corpora are and which part of them to read. The zero value
// gives the defaults.
type Options struct {
	// Dir holds the corpora, as Dir/CORPUS/... It is passed through [DataDir].
	Dir string
	// Split is T1's split: train by default, validation or test.
	Split string
	// Size is the number of sandbox traces, and Seed what they are drawn from.
	Size int
	Seed uint64
	// ExplicitPlaylists makes the sandbox's requests to update a playlist say
	// whether songs are to be added or removed.
	ExplicitPlaylists bool
	// From is one of [Formats], and is then used in place of recognition.
	From string
	// Dialect is a file that says where a log's fields lie, beside the built-in table.
	Dialect string
	// SkipBad goes on past a malformed record, and counts it in Counts["skipped"].
	// A trace that may lack calls is then marked incomplete, and not refused.
	SkipBad bool
	// ContentIDs names a trace with no id by a hash of its content, as in other
	// logs, and not by its position.
	ContentIDs bool
	// Tools give tests of success, by which the calls of those tools are judged.
	Tools []trace.Tool
	// Lazy spares a file of traces the pass that opens it. The data set's Digest,
	// Warnings and Synthetic are then whole only once Records has been read to its end.
	Lazy bool
	// Hold is how many traces the caller keeps in memory. A log of no more is decoded only once.
	Hold int
	// Stdin is what the source "-" reads, in place of the standard input.
	Stdin io.Reader
	// Progress, if set, shows how far the reading has come.
	Progress *progress.Display

	table *dialect.Table
}
