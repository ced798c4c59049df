// Package worlds opens the world that a user names.
package worlds

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tracebench/tracebench/internal/text/plain"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/internal/world/mcp"
	"github.com/tracebench/tracebench/internal/world/sandbox"
	"github.com/tracebench/tracebench/internal/world/tau"
	"github.com/tracebench/tracebench/internal/world/tau/airline"
	"github.com/tracebench/tracebench/internal/world/tau/retail"
	"github.com/tracebench/tracebench/internal/world/workbench"
	"github.com/tracebench/tracebench/trace"
)

// Options say where a world finds what it needs.
type Options struct {
	// DataDir is the folder of corpora, which holds the databases of the built-in worlds.
	DataDir string
	// Stderr, if set, is given what an MCP server writes to its standard error.
	Stderr io.Writer
	// Timeout bounds an MCP server's start, and any request that has no
	// deadline of its own. Zero means a minute.
	Timeout time.Duration
}

// A Source hands out worlds of one kind.
type Source struct {
	// Name is the world's name, free of secrets, for results and logs.
	Name string
	// Shared means that New always returns the same world, so that callers
	// must work serially and Reset it between cases.
	Shared bool

	fresh func() world.World
	close func() error
}

// New returns a world: a fresh, independent one unless the source is Shared.
func (s *Source) New() world.World { return s.fresh() }

// Close releases the source and stops any server that it started.
func (s *Source) Close() error {
	if s.close == nil {
		return nil
	}
	return s.close()
}

// Forms lists the ways to name a world.
const Forms = "sandbox, retail, airline, workbench, mcp:COMMAND or mcp:URL"

// A maker makes a fresh world.
type maker = func() world.World

var builtIn = map[string]struct {
	tools func() []trace.Tool
	open  func(dataDir string) (maker, error)
}{
	"sandbox":   {sandbox.Tools, func(string) (maker, error) { return func() world.World { return sandbox.New() }, nil }},
	"retail":    {tau.RetailTools, fromDatabase(retail.Open)},
	"airline":   {tau.AirlineTools, fromDatabase(airline.Open)},
	"workbench": {workbench.Tools, fromDatabase(workbench.Open)},
}

func fromDatabase[DB interface{ New() world.World }](open func(string) (DB, error)) func(string) (maker, error) {
	return func(dataDir string) (maker, error) {
		db, err := open(dataDir)
		if err != nil {
			return nil, err
		}
		return db.New, nil
	}
}

// Names lists the built-in worlds.
func Names() []string { return slices.Sorted(maps.Keys(builtIn)) }

func isURL(s string) bool {
	s = strings.ToLower(s)
	return strings.HasPrefix(s, "http://") || strings.HasPrefix(s, "https://")
}

// Check reports a spec that has none of the [Forms], and opens nothing.
func Check(spec string) error {
	if _, ok := builtIn[spec]; ok || isURL(spec) || strings.HasPrefix(spec, "mcp:") {
		return nil
	}
	var hint string
	if near := plain.Nearest(spec, Names()); near != "" {
		hint = "; did you mean " + near + "?"
	}
	return fmt.Errorf("got the world %.40q, want %s%s", spec, Forms, hint)
}

// Open opens the world that spec names. A server that it starts is killed when
// ctx ends, so ctx must last as long as the world is used.
func Open(ctx context.Context, spec string, opts Options) (*Source, error) {
	if err := Check(spec); err != nil {
		return nil, err
	}
	if b, ok := builtIn[spec]; ok {
		fresh, err := b.open(opts.DataDir)
		if err != nil {
			return nil, err
		}
		return &Source{Name: spec, fresh: fresh}, nil
	}
	target := strings.TrimSpace(strings.TrimPrefix(spec, "mcp:"))
	connect := mcp.Start
	if isURL(target) {
		connect = mcp.Dial
	}
	client, err := connect(ctx, target, mcp.Options{Timeout: opts.Timeout, Stderr: opts.Stderr})
	if err != nil {
		return nil, err
	}
	same := func() world.World { return client }
	return &Source{Name: client.Name(), Shared: true, fresh: same, close: client.Close}, nil
}

// Tools returns a world's name and tools. A built-in world's need no database.
func Tools(ctx context.Context, spec string, opts Options) (name string, tools []trace.Tool, err error) {
	if b, ok := builtIn[spec]; ok {
		return spec, b.tools(), nil
	}
	source, err := Open(ctx, spec, opts)
	if err != nil {
		return "", nil, err
	}
	defer source.Close()
	tools, err = source.New().Tools(ctx)
	return source.Name, tools, err
}
