// Package manual reads a procedure manual in Markdown as a graph of chunks,
// and samples parts of it to write scenarios about.
package manual

import (
	"bytes"
	_ "embed" // For the sandbox's manual.
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/tracebench/tracebench/internal/text/textfile"
)

// MaxFileSize bounds a manual, in bytes.
const MaxFileSize = 1 << 20

// Sandbox names the manual that ships with the program.
const Sandbox = "sandbox"

//go:embed sandbox.md
var sandbox []byte

// A Manual is a graph of chunks, which hold all its text but the headings.
type Manual struct {
	// Name is the file's, without its folder.
	Name   string
	Chunks []Chunk
	Edges  []Edge
}

// A Chunk is a run of whole paragraphs and list items under one heading.
type Chunk struct {
	ID string
	// Headings lead to the chunk, outermost first.
	Headings []string
	// First and Last are lines of the file.
	First, Last int
	Text        string
}

// Section names the chunk's place by its headings.
func (c Chunk) Section() string { return strings.Join(c.Headings, " > ") }

// Words is the chunk's length.
func (c Chunk) Words() int { return len(strings.Fields(c.Text)) }

// An Edge leads to a chunk that helps to understand From. Both index Chunks.
type Edge struct {
	From, To int
	Kind     EdgeKind
}

// An EdgeKind says why two chunks belong together.
type EdgeKind string

const (
	// Hierarchy leads to the opening chunk of the enclosing section.
	Hierarchy EdgeKind = "hierarchy"
	// Reference leads to a section or a term that the text names.
	Reference EdgeKind = "reference"
)

// Load returns the sandbox's manual by name, or else reads a file.
func Load(nameOrPath string) (*Manual, error) {
	if nameOrPath == Sandbox {
		return Parse(Sandbox, sandbox)
	}
	data, err := textfile.Read(nameOrPath, MaxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("manual: got %q, want %s or a Markdown file that exists", nameOrPath, Sandbox)
	}
	if err != nil {
		return nil, err
	}
	return Parse(nameOrPath, data)
}

// A no-break space after # would hide a heading.
var spacing = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ")

// Parse is Load for UTF-8 in memory.
func Parse(file string, data []byte) (*Manual, error) {
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("%s: got more than %d bytes, want a manual of at most that: split it", file, MaxFileSize)
	}
	source := []byte(spacing.Replace(string(data)))
	for i, line := range bytes.Split(source, []byte("\n")) {
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			const want = "Markdown or plain text: save the manual as that"
			return nil, fmt.Errorf("%s:%d: got bytes that are not UTF-8 text, want "+want, file, i+1)
		}
	}
	o := split(source)
	if len(o.chunks) == 0 {
		return nil, fmt.Errorf("%s: got no text apart from headings, want a procedure manual", file)
	}
	return &Manual{Name: filepath.Base(file), Chunks: o.chunks, Edges: o.edges()}, nil
}
