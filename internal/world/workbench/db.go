// Package workbench is the office of WorkBench (Styles et al., arXiv:2405.00823):
// a calendar, a mailbox, task boards, customers and a web site's visits.
//
// The tables are loaded once and shared. A world copies the list of a table's
// rows when it first changes that table, and never edits a row.
package workbench

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tracebench/tracebench/internal/text/csvtable"
	"github.com/tracebench/tracebench/internal/text/textfile"
)

// corpus is the folder whose db/ holds the tables, for every WorkBench corpus.
const corpus = "workbench"

// A tableID is one of the tables that tools can change.
type tableID int

const (
	events tableID = iota
	emails
	tasks
	customers
	plots
	tableCount
)

// A layout describes a table. Its first column is the id.
type layout struct {
	name string
	// file is empty for a table that starts with no rows.
	file string
	// noun is what the tools' sentences call a row.
	noun    string
	columns []string
}

var layouts = [tableCount]layout{
	events: {"events", "calendar_events.csv", "Event",
		[]string{"event_id", "event_name", "participant_email", "event_start", "duration"}},
	emails: {"emails", "emails.csv", "Email",
		[]string{"email_id", "inbox/outbox", "sender/recipient", "subject", "sent_datetime", "body"}},
	tasks: {"tasks", "project_tasks.csv", "Task",
		[]string{"task_id", "task_name", "assigned_to_email", "list_name", "due_date", "board"}},
	customers: {"customers", "customer_relationship_manager_data.csv", "Customer", []string{
		"customer_id", "assigned_to_email", "customer_name", "customer_email", "customer_phone",
		"last_contact_date", "product_interest", "status", "follow_up_by", "notes"}},
	plots: {"plots", "", "Plot", []string{"file_path"}},
}

func (id tableID) key() string { return layouts[id].columns[0] }

// A DB is the initial state, which never changes.
type DB struct {
	tables [tableCount]table
	// places gives the position of each initial row by its id in lower case.
	places    [tableCount]map[string]int
	addresses []string
	visits    []visit
}

// Open loads the tables from the folder of corpora.
func Open(dataDir string) (*DB, error) {
	const remedy = "tracebench fetch " + corpus
	dir := filepath.Join(dataDir, corpus)
	db := &DB{}
	err := db.load(filepath.Join(dir, "db"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the database of corpus %s is not in %s; to get it: %s", corpus, dir, remedy)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; to restore the file: %s", err, remedy)
	}
	return db, nil
}

func (db *DB) load(dir string) error {
	for id, l := range layouts {
		db.tables[id].columns = l.columns
		if l.file == "" {
			continue
		}
		if err := db.loadTable(tableID(id), filepath.Join(dir, l.file)); err != nil {
			return err
		}
	}
	if err := db.loadVisits(filepath.Join(dir, "analytics_data.csv")); err != nil {
		return err
	}
	// This file has no header.
	text, err := textfile.Read(filepath.Join(dir, "email_addresses.csv"), textfile.NoLimit)
	db.addresses = strings.Fields(string(text))
	return err
}

func readCSV(path string, columns []string) ([]csvtable.Row, error) {
	text, err := textfile.Read(path, textfile.NoLimit)
	if err != nil {
		return nil, err
	}
	return csvtable.Parse(path, text, columns...)
}

func (db *DB) loadTable(id tableID, path string) error {
	t := &db.tables[id]
	lines, err := readCSV(path, t.columns)
	if err != nil {
		return err
	}
	db.places[id] = make(map[string]int, len(lines))
	for i, line := range lines {
		key := strings.ToLower(line.Cells[0])
		if _, repeated := db.places[id][key]; repeated {
			return fmt.Errorf("%s:%d: got the id %.40q again, want each once", path, line.Line, key)
		}
		db.places[id][key] = i
		t.rows = append(t.rows, newRow(t.columns, line.Cells))
	}
	return nil
}

func (db *DB) loadVisits(path string) error {
	columns := []string{
		"date_of_visit", "visitor_id", "page_views", "session_duration_seconds", "traffic_source", "user_engaged",
	}
	lines, err := readCSV(path, columns)
	if err != nil {
		return err
	}
	for _, line := range lines {
		v := visit{row: newRow(columns, line.Cells)}
		v.seconds, err = strconv.Atoi(v.text("session_duration_seconds"))
		if err != nil {
			return fmt.Errorf("%s:%d: want a whole number in session_duration_seconds", path, line.Line)
		}
		v.engaged, err = strconv.ParseBool(v.text("user_engaged"))
		if err != nil {
			return fmt.Errorf("%s:%d: want True or False in user_engaged", path, line.Line)
		}
		v.cells["user_engaged"] = v.engaged
		db.visits = append(db.visits, v)
	}
	return nil
}
