package workbench

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/trace"
)

// Now is the time in the office, which stands still.
func Now() time.Time { return time.Date(2023, time.November, 30, 0, 0, 0, 0, time.UTC) }

// New returns a world in the initial state. It copies no row, and any number of
// worlds may be in use at once.
func (db *DB) New() world.World { return &office{db: db, tables: db.tables} }

type office struct {
	db     *DB
	mu     sync.Mutex
	tables [tableCount]table
}

func (w *office) Now() time.Time { return Now() }

func (w *office) Tools(context.Context) ([]trace.Tool, error) { return Tools(), nil }

func (w *office) Reset(context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tables = w.db.tables
	return nil
}

func (w *office) Call(ctx context.Context, name string, given map[string]any) (any, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(catalogue, func(t tool) bool { return t.name == name })
	if i < 0 {
		return nil, refusef("There is no tool %.60q.", name)
	}
	a, err := catalogue[i].read(given)
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return catalogue[i].run(w, a)
}

// args holds a call's arguments as text. An empty one counts as absent.
type args map[string]string

func (a args) lacks(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return a[name] == "" })
}

func (t *tool) read(given map[string]any) (args, error) {
	a := make(args, len(given))
	for _, name := range jsonval.Keys(given) {
		if !slices.ContainsFunc(t.params, func(p param) bool { return p.name == name }) {
			return nil, refusef("The tool has no argument %.60q.", name)
		}
		var text string
		switch value := given[name].(type) {
		case nil:
		case string:
			text = value
		case json.Number:
			text = value.String()
		default:
			return nil, refusef("The argument %s must be text.", name)
		}
		if t.effect != trace.Read {
			// Requests spell a line break as \n. The benchmark scores a call by
			// running it as Python text, so either spelling writes a line break.
			text = strings.ReplaceAll(text, `\n`, "\n")
		}
		if text != "" {
			a[name] = text
		}
	}
	return a, nil
}

func refusef(format string, values ...any) error { return world.Refuse(fmt.Sprintf(format, values...)) }

// The answers of searches that find nothing. They are no failures.
const (
	noEvents  = "No events found."
	noEmails  = "No emails found."
	noVisitor = "Visitor not found."
)

// doneText matches the text that a write answers with: a new id, the path of a
// plot or a confirmation.
var doneText = regexp.MustCompile(`(?s)^(\d+|plots/.*\.png|\w+ \w+ successfully\.)$`)

// IsFailure reports whether text, as a tool's whole answer, says that the call
// failed. The benchmark marks failures in no other way.
func IsFailure(text string) bool {
	return text != noEvents && text != noEmails && text != noVisitor && !doneText.MatchString(text)
}
