package workbench

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A row is replaced and never edited, so its cells can be handed out, and a row
// that has its initial address has not changed.
type row struct{ cells map[string]any }

// newRow makes an empty or missing cell null.
func newRow(columns, cells []string) *row {
	r := &row{cells: make(map[string]any, len(columns))}
	for i, column := range columns {
		r.cells[column] = nil
		if i < len(cells) && cells[i] != "" {
			r.cells[column] = cells[i]
		}
	}
	return r
}

func (r *row) text(column string) string {
	text, _ := r.cells[column].(string)
	return text
}

func (r *row) with(column string, value any) *row {
	cells := maps.Clone(r.cells)
	cells[column] = value
	return &row{cells: cells}
}

// A table shares its slices with the DB until it is changed, so a change makes new ones.
type table struct {
	columns []string
	rows    []*row
}

func (t *table) has(column string) bool { return slices.Contains(t.columns, column) }

// find returns the first row with that value in the column, or nil.
func (t *table) find(column, value string) *row {
	for _, r := range t.rows {
		if r.text(column) == value {
			return r
		}
	}
	return nil
}

func (t *table) add(r *row) { t.rows = append(slices.Clip(t.rows), r) }

func (t *table) remove(id string) {
	t.rows = slices.DeleteFunc(slices.Clone(t.rows), func(r *row) bool { return r.text(t.columns[0]) == id })
}

// set changes a cell, and adds its column if there is none.
func (t *table) set(id, column, value string) {
	isNew := !t.has(column)
	if isNew {
		t.columns = append(slices.Clip(t.columns), column)
	}
	t.rows = slices.Clone(t.rows)
	for i, r := range t.rows {
		if r.text(t.columns[0]) == id {
			t.rows[i] = r.with(column, value)
		} else if isNew {
			t.rows[i] = r.with(column, nil)
		}
	}
}

// nextNumber is one more than the id that is greatest as text.
func (t *table) nextNumber() (int, error) {
	greatest := "0"
	for _, r := range t.rows {
		greatest = max(greatest, r.text(t.columns[0]))
	}
	n, err := strconv.Atoi(greatest)
	if err != nil {
		return 0, refusef("No id can follow %.40q.", greatest)
	}
	return n + 1, nil
}

// nextID is the next number, padded to eight digits.
func (t *table) nextID() (string, error) {
	n, err := t.nextNumber()
	return fmt.Sprintf("%08d", n), err
}

// rowFrom makes a row of the arguments that are named like its columns.
func (t *table) rowFrom(id string, a args) *row {
	cells := make([]string, len(t.columns))
	for i, column := range t.columns {
		cells[i] = stored(column, a[column])
	}
	cells[0] = id
	return newRow(t.columns, cells)
}

var addressColumns = []string{"participant_email", "assigned_to_email", "customer_email", "sender/recipient"}

// stored returns a value as its column keeps it.
func stored(column, value string) string {
	if slices.Contains(addressColumns, column) {
		return strings.ToLower(value)
	}
	return value
}

// first returns the cells of at most limit rows, as a JSON list.
func first(rows []*row, limit int) []any {
	list := make([]any, min(len(rows), limit))
	for i := range list {
		list[i] = rows[i].cells
	}
	return list
}
