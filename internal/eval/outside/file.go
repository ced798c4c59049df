package outside

import (
	"context"
	"fmt"
	"os"

	"github.com/tracebench/tracebench/harness"
)

// A file is a method whose answers were made elsewhere.
type file struct {
	sheet
	all map[string]answer
	// order lists the ids by line, and taken those that a data set has claimed.
	order []string
	taken map[string]bool
}

func newFile(s sheet, path string) (harness.Method, error) {
	r, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	f := &file{sheet: s, all: map[string]answer{}, taken: map[string]bool{}}
	line, err := eachLine(r, func(number int, text []byte) error {
		id, a, err := parseAnswer(number, text)
		if err != nil {
			return err
		}
		if first, ok := f.all[id]; ok {
			return fmt.Errorf("duplicate id %.80q, also on line %d: want one answer for each trace", id, first.line)
		}
		f.all[id] = a
		f.order = append(f.order, id)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", path, line, err)
	}
	if len(f.all) == 0 {
		return nil, fmt.Errorf("%s: the file is empty, %s", path, wantLine)
	}
	return f, nil
}

func (f *file) Prepare(_ context.Context, b harness.Batch) (*harness.Usage, error) {
	if b.Repeat > 0 {
		return nil, nil
	}
	f.answers = map[string]answer{}
	f.missing = "the file has no line with this id"
	for _, id := range b.AllIDs {
		// This is how convert renames an id that an earlier source has taken.
		written := id
		for f.taken[written] {
			written = b.Dataset + "/" + written
		}
		f.taken[written] = true
		if a, ok := f.all[written]; ok {
			f.answers[id] = a
		}
	}
	if len(f.answers) == 0 {
		f.missing += fmt.Sprintf("; line %d has the %s", f.all[f.order[0]].line, unknownID(f.order[0]))
	}
	return nil, nil
}

// Warnings names the answers that belong to no trace of any data set.
func (f *file) Warnings() []string {
	var unknown strays
	for _, id := range f.order {
		if !f.taken[id] {
			unknown.add(f.all[id].line, unknownID(id))
		}
	}
	if unknown.count == 0 {
		return nil
	}
	return []string{f.name + ": " + unknown.String()}
}
