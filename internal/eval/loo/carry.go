package loo

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/secret"
)

// carriedNote is the reason of a passed case that rests on a carried look-up.
const carriedNote = "a look-up that was repeated after a write got the record as it was last seen"

// A sideEffect says that a write changed a field of a read's answer without
// naming its record. With no field, it may change any part.
type sideEffect struct{ write, read, field string }

// ownResult stands for the field where a write's result was not what a read then gave.
const ownResult = "(result)"

// sideEffects are those that some recording shows.
type sideEffects map[sideEffect]bool

// learn compares the answers that one task's runs got to each read.
func (seen sideEffects) learn(tapes []*tape) {
	reads := map[string][]*taped{}
	for _, tp := range tapes {
		for _, c := range tp.calls {
			if !c.writes() && (c.HasOutput || c.Failed()) {
				reads[c.key] = append(reads[c.key], c)
			}
		}
	}
	for _, same := range reads {
		for _, early := range same {
			for _, late := range same {
				seen.compare(early, late)
			}
		}
	}
}

func (seen sideEffects) compare(early, late *taped) {
	n := len(early.after)
	if early.refused() || n >= len(late.after) || !sameWrites(early.after, late.after[:n]) {
		return
	}
	between := late.after[n:]
	if len(between) == 1 && early.restatedBy(between[0]) && !jsonval.Equal(between[0].Output, late.Output) {
		seen[sideEffect{between[0].Tool, early.Tool, ownResult}] = true
	}
	if jsonval.Equal(early.Output, late.Output) || slices.ContainsFunc(between, early.namedBy) {
		return
	}
	for _, write := range between {
		for _, field := range changedFields(early.Output, late.Output) {
			seen[sideEffect{write.Tool, early.Tool, field}] = true
		}
	}
}

// changedFields names the fields that have another value, or "" if more changed than values.
func changedFields(before, after any) (fields []string) {
	blank := func(any) any { return nil }
	if !jsonval.Equal(jsonval.Map(before, blank), jsonval.Map(after, blank)) {
		return []string{""}
	}
	jsonval.Leaves(before, func(path jsonval.Path, v any) {
		if !jsonval.Equal(v, jsonval.At(after, path)) {
			fields = append(fields, path.Name())
		}
	})
	return fields
}

// after returns a read with the answer that it is taken to have after a write, or
// nil. The engine repeats a later job's look-ups, which an agent has no cause to do.
func (seen sideEffects) after(read, write *taped) *taped {
	switch {
	case seen.outlasts(read, write):
		return read
	case read.restatedBy(write) && !seen[sideEffect{write.Tool, read.Tool, ownResult}]:
		updated := *read
		updated.Output = write.Output
		return &updated
	}
	return nil
}

// restatedBy reports whether a write returned the whole of the record that a read looked up.
func (c *taped) restatedBy(write *taped) bool {
	record, _ := c.Output.(map[string]any)
	result, _ := write.Output.(map[string]any)
	for name, v := range c.Args {
		if !secret.Name(name) && (!jsonval.Equal(v, write.Args[name]) || !jsonval.Equal(record[name], result[name])) {
			return false
		}
	}
	for name := range record {
		if _, ok := result[name]; !ok {
			return false
		}
	}
	return record != nil && c.looksUp()
}

// outlasts reports whether a write is taken to leave a read's answer as it was.
func (seen sideEffects) outlasts(read, write *taped) bool {
	affected := seen[sideEffect{write.Tool, read.Tool, ""}]
	jsonval.Leaves(read.Output, func(path jsonval.Path, _ any) {
		affected = affected || seen[sideEffect{write.Tool, read.Tool, path.Name()}]
	})
	return !affected && read.looksUp() && !read.namedBy(write) && !read.outdatedBy(write)
}

// looksUp reports whether a read asked for one record, and got it or its id.
// Any write may change a listing or a figure.
func (c *taped) looksUp() bool {
	asked := scalars(c.Args)
	if len(asked) == 0 || c.refused() || c.preview {
		return false
	}
	switch output := c.Output.(type) {
	case string:
		return true
	case map[string]any:
		fields := slices.Collect(maps.Values(output))
		return holds(output, asked) || slices.ContainsFunc(fields, isText) && !slices.ContainsFunc(fields, mayListRecords)
	}
	return false
}

func isText(v any) bool {
	_, ok := v.(string)
	return ok
}

func mayListRecords(v any) bool {
	list, ok := v.([]any)
	return ok && !slices.ContainsFunc(list, isText)
}

// holds reports whether one of an object's own fields has one of some values.
func holds(object map[string]any, values map[string]bool) bool {
	for _, field := range object {
		if text, ok := jsonval.Scalar(field); ok && values[text] {
			return true
		}
	}
	return false
}

// outdatedBy reports whether a read's answer has a copy of a record that a
// write names, and the write gives one of its fields another value.
func (c *taped) outdatedBy(write *taped) (outdated bool) {
	written := scalars(write.Args)
	result, _ := write.Output.(map[string]any)
	jsonval.Walk(c.Output, func(path jsonval.Path, part any) bool {
		record, _ := part.(map[string]any)
		// The whole answer is the record that was asked for, which is not the write's.
		if len(path) == 0 || !holds(record, written) {
			return true
		}
		for name, old := range record {
			now, ok := result[name]
			outdated = outdated || ok && !jsonval.Equal(old, now)
		}
		return true
	})
	return outdated
}

// namedBy reports whether a write's arguments hold what a read asked for, or the id that it found.
func (c *taped) namedBy(write *taped) bool {
	written := scalars(write.Args)
	if id, ok := c.Output.(string); ok && written[id] {
		return true
	}
	for text := range scalars(c.Args) {
		if written[text] {
			return true
		}
	}
	return false
}

// scalars returns the values in some arguments, but for credentials.
func scalars(args map[string]any) map[string]bool {
	found := map[string]bool{}
	jsonval.Leaves(args, func(path jsonval.Path, v any) {
		if text, ok := jsonval.Scalar(v); ok && !secret.Path(path) {
			found[text] = true
		}
	})
	return found
}

// Carried counts the passes that rest on an answer given again after a write.
func Carried(h harness.Holdout) (count int) {
	for _, c := range h.PerCase {
		if c.Reason == carriedNote {
			count++
		}
	}
	return count
}

func warnOfCarried(result *harness.Result) {
	for _, h := range result.Holdouts {
		if count := Carried(h); count > 0 {
			result.Warn(fmt.Sprintf("%s: in %d of the %d passed cases, %s", h.Dataset, count, h.Passed, carriedNote))
		}
	}
}
