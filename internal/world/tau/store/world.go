package store

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/trace"
)

// New returns a world in the initial state. It copies nothing, and any number
// of worlds may be in use at once.
func (db *DB) New() world.World { return &instance{db: db, changed: tables{}} }

type instance struct {
	db *DB
	mu sync.Mutex
	// changed holds the records that differ from the initial ones. A record is
	// replaced and never edited, so it can be handed out as it is.
	changed tables
}

func (w *instance) Tools(context.Context) ([]trace.Tool, error) {
	return slices.Clone(w.db.domain.Tools), nil
}

func (w *instance) Call(ctx context.Context, tool string, args map[string]any) (any, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	d := w.db.domain
	i := slices.IndexFunc(d.Tools, func(t trace.Tool) bool { return t.Name == tool })
	if i < 0 || d.Handlers[tool] == nil {
		return nil, Refuse("unknown tool %s", tool)
	}
	if err := checkArgs(d.Tools[i].InputSchema, args); err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	tx := &Tx{world: w, edits: tables{}}
	out, err := d.Handlers[tool](tx, args)
	if err != nil {
		return nil, err
	}
	for table, records := range tx.edits {
		for id, record := range records {
			if initial, ok := w.db.tables[table][id]; ok && jsonval.Equal(initial, record) {
				delete(w.changed[table], id)
			} else {
				w.changed.put(table, id, record)
			}
		}
	}
	return out, nil
}

func (w *instance) Reset(context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	clear(w.changed)
	return nil
}

// State returns {table: {id: record}} for the records that differ from the
// initial ones, and leaves out a table that has none.
func (w *instance) State(context.Context) (any, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	state := Object{}
	for table, records := range w.changed {
		byID := Object{}
		for id, record := range records {
			byID[id] = record
		}
		if len(byID) > 0 {
			state[table] = byID
		}
	}
	return state, nil
}

// A Tx is one call's view of a world.
type Tx struct {
	world *instance
	edits tables
}

// Get returns a record, which must not be changed, or nil.
func (tx *Tx) Get(table, id string) Object {
	for _, layer := range [...]tables{tx.edits, tx.world.changed, tx.world.db.tables} {
		if record, ok := layer[table][id]; ok {
			return record
		}
	}
	return nil
}

// Edit returns a record that may be changed, or nil.
func (tx *Tx) Edit(table, id string) Object {
	if record := tx.Get(table, id); record != nil && tx.edits[table][id] == nil {
		tx.Put(table, id, Obj(jsonval.Clone(record)))
	}
	return tx.edits[table][id]
}

// Put adds or replaces a record.
func (tx *Tx) Put(table, id string, record Object) { tx.edits.put(table, id, record) }

// Scan returns the current form of a table's initial records, sorted by id.
func (tx *Tx) Scan(table string) iter.Seq2[string, Object] {
	return func(yield func(string, Object) bool) {
		for _, id := range tx.world.db.ids[table] {
			if !yield(id, tx.Get(table, id)) {
				return
			}
		}
	}
}
