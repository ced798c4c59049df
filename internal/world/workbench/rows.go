package workbench

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tracebench/tracebench/internal/world"
)

// pageSize is the most that a search of events, emails or customers returns.
const pageSize = 5

// A handler carries out a call. If it refuses, it has changed nothing.
type handler func(w *office, a args) (any, error)

// named returns the row whose id the call gives.
func (w *office) named(id tableID, a args) (*row, error) {
	if a.lacks(id.key()) {
		return nil, refusef("%s ID not provided.", layouts[id].noun)
	}
	r := w.tables[id].find(id.key(), a[id.key()])
	if r == nil {
		return nil, refusef("%s not found.", layouts[id].noun)
	}
	return r, nil
}

func getField(id tableID) handler {
	return func(w *office, a args) (any, error) {
		if !a.lacks(id.key()) && a.lacks("field") {
			return nil, world.Refuse("Field not provided.")
		}
		r, err := w.named(id, a)
		if err != nil {
			return nil, err
		}
		value, ok := r.cells[a["field"]]
		if !ok {
			return nil, world.Refuse("Field not found.")
		}
		return map[string]any{a["field"]: value}, nil
	}
}

func deleteRow(id tableID) handler {
	return func(w *office, a args) (any, error) {
		if _, err := w.named(id, a); err != nil {
			return nil, err
		}
		w.tables[id].remove(a[id.key()])
		return layouts[id].noun + " deleted successfully.", nil
	}
}

// A check refuses a value that a column may not hold.
type check func(w *office, column, value string) error

// updateRow checks the value before it looks for the row. A table with no check
// takes any value, and any field.
func updateRow(id tableID, allowed check) handler {
	return func(w *office, a args) (any, error) {
		if a.lacks(id.key(), "field", "new_value") {
			return nil, refusef("%s ID, field, or new value not provided.", layouts[id].noun)
		}
		column := a["field"]
		value := stored(column, a["new_value"])
		if allowed != nil {
			if err := allowed(w, column, value); err != nil {
				return nil, err
			}
		}
		if _, err := w.named(id, a); err != nil {
			return nil, err
		}
		if allowed != nil && !w.tables[id].has(column) {
			return nil, world.Refuse("Field not valid.")
		}
		w.tables[id].set(a[id.key()], column, value)
		return layouts[id].noun + " updated successfully.", nil
	}
}

// oneOf refuses a value that is not exactly one of the choices.
func oneOf(noun, value string, choices []string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return refusef("%s not valid. Please choose from: '%s'.", noun, strings.Join(choices, "', '"))
}

// pattern reads what a search is given: a regular expression that ignores case.
func pattern(text string) (*regexp.Regexp, error) {
	re, err := regexp.Compile("(?i)" + text)
	if err != nil {
		return nil, refusef("%.60q is not a regular expression.", text)
	}
	return re, nil
}

// matching returns the rows in which each of the columns contains the argument
// of its name, if that is given.
func matching(rows []*row, a args, columns ...string) ([]*row, error) {
	rows = slices.Clone(rows)
	for _, column := range columns {
		if a.lacks(column) {
			continue
		}
		re, err := pattern(a[column])
		if err != nil {
			return nil, err
		}
		rows = slices.DeleteFunc(rows, func(r *row) bool {
			return r.cells[column] == nil || !re.MatchString(r.text(column))
		})
	}
	return rows, nil
}

// within compares as text. Bounds are inclusive, and an empty one is open.
func within(value, low, high string) bool {
	if value == "" {
		return low == "" && high == ""
	}
	return value >= low && (high == "" || value <= high)
}

var timeLayouts = []string{
	time.DateTime, time.DateOnly, "2006-01-02T15:04:05", "2006-01-02 15:04", "2006-01-02T15:04",
}

// respell writes a time in a layout that sorts as text. It gives "" for text
// that is no time.
func respell(text, layout string) string {
	for _, candidate := range timeLayouts {
		if t, err := time.Parse(candidate, text); err == nil {
			return t.Format(layout)
		}
	}
	return ""
}

// bounds respells the arguments NAME_min and NAME_max.
func (a args) bounds(name, layout string) (low, high string, err error) {
	for _, bound := range []string{a[name+"_min"], a[name+"_max"]} {
		if bound != "" && respell(bound, layout) == "" {
			return "", "", refusef("%.60q is not a date or a time.", bound)
		}
	}
	return respell(a[name+"_min"], layout), respell(a[name+"_max"], layout), nil
}
