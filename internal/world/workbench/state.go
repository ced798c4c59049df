package workbench

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// casedColumns are those in which the benchmark tells upper case from lower.
var casedColumns = []string{"status", "list_name", "board"}

// State describes how each table differs from the initial one, and leaves out a
// table that does not. It depends on the tables' content alone, with text in
// lower case, and that content could be rebuilt from it.
func (w *office) State(context.Context) (any, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	state := map[string]any{}
	for id := range tableCount {
		if changes := w.changes(id); len(changes) > 0 {
			state[layouts[id].name] = changes
		}
	}
	return state, nil
}

// changes pairs rows with initial ones by id, for as long as they come in the
// initial order. The rows from there on count as added.
func (w *office) changes(id tableID) map[string]any {
	initial := w.db.tables[id].rows
	rows := w.tables[id].rows
	changed := map[string]any{}
	var deleted, added, columns []any
	next := 0
	for ; len(rows) > 0; rows = rows[1:] {
		r := rows[0]
		if next < len(initial) && r == initial[next] {
			next++
			continue
		}
		key := strings.ToLower(r.text(id.key()))
		place, known := w.db.places[id][key]
		if !known || place < next {
			break
		}
		deleted = appendIDs(deleted, id, initial[next:place])
		if cells := folded(r); !maps.Equal(cells, folded(initial[place])) {
			changed[key] = cells
		}
		next = place + 1
	}
	deleted = appendIDs(deleted, id, initial[next:])
	for _, r := range rows {
		added = append(added, folded(r))
	}
	for _, column := range w.tables[id].columns[len(layouts[id].columns):] {
		columns = append(columns, column)
	}
	changes := map[string]any{}
	if len(changed) > 0 {
		changes["changed"] = changed
	}
	for name, list := range map[string][]any{"deleted": deleted, "added": added, "new_columns": columns} {
		if len(list) > 0 {
			changes[name] = list
		}
	}
	return changes
}

func appendIDs(ids []any, id tableID, rows []*row) []any {
	for _, r := range rows {
		ids = append(ids, r.text(id.key()))
	}
	return ids
}

// folded returns the cells that are not null, as the benchmark compares them.
func folded(r *row) map[string]any {
	cells := make(map[string]any, len(r.cells))
	for column, cell := range r.cells {
		text, ok := cell.(string)
		if !ok {
			continue
		}
		if !slices.Contains(casedColumns, column) {
			text = strings.ToLower(text)
		}
		cells[column] = text
	}
	return cells
}
