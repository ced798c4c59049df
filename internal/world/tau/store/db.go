// Package store makes worlds out of JSON tables and tools that work on them.
// The tables are loaded once and shared; a world holds only what it changed.
package store

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/text/textfile"
	"github.com/tracebench/tracebench/trace"
)

// An Object is a JSON object: a record, a part of one, or a call's arguments.
type Object = map[string]any

// A Handler carries out a call whose arguments fit the tool's schema. If it
// returns an error, its edits are dropped.
type Handler func(tx *Tx, args Object) (any, error)

// A Domain says what a world is made of.
type Domain struct {
	// Corpus holds each of Tables as db/TABLE.json: an object of records by id.
	Corpus   string
	Tables   []string
	Tools    []trace.Tool
	Handlers map[string]Handler
}

// A DB is a domain with its initial state, which never changes.
type DB struct {
	domain Domain
	tables tables
	ids    map[string][]string
}

// tables holds records by table and id.
type tables map[string]map[string]Object

func (t tables) put(table, id string, record Object) {
	if t[table] == nil {
		t[table] = map[string]Object{}
	}
	t[table][id] = record
}

// Open loads a domain's tables from the folder of corpora.
func Open(dataDir string, d Domain) (*DB, error) {
	db := &DB{domain: d, tables: tables{}, ids: map[string][]string{}}
	dir := filepath.Join(dataDir, d.Corpus)
	remedy := "tracebench fetch " + d.Corpus
	for _, table := range d.Tables {
		path := filepath.Join(dir, "db", table+".json")
		err := db.load(table, path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("corpus %s is not in %s; to get it: %s", d.Corpus, dir, remedy)
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w; to restore the file: %s", path, err, remedy)
		}
	}
	return db, nil
}

func (db *DB) load(table, path string) error {
	data, err := textfile.Read(path, textfile.NoLimit)
	if err != nil {
		return err
	}
	v, err := jsonval.Decode(data)
	if bad, ok := errors.AsType[*jsonval.Error](err); ok {
		return fmt.Errorf("line %d: %w", bad.Line, err)
	}
	records, ok := v.(Object)
	if !ok {
		return fmt.Errorf("got %s, want an object of records by id", jsonval.Kind(v))
	}
	db.ids[table] = jsonval.Keys(records)
	for _, id := range db.ids[table] {
		record, ok := records[id].(Object)
		if !ok {
			return fmt.Errorf("record %.40q: got %s, want an object", id, jsonval.Kind(records[id]))
		}
		db.tables.put(table, id, record)
	}
	return nil
}
