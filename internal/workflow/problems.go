package workflow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/token"

	"github.com/tracebench/tracebench/internal/text/plain"
)

// A Problem is one thing wrong with a workflow.
type Problem struct {
	// File is empty, and Line and Column are 0, when they are not known.
	File         string
	Line, Column int
	// Path leads to the part at fault, as in nodes[2].when.
	Path    string
	Message string
}

func (p Problem) String() string {
	if p.Line > 0 {
		p.File = fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
	}
	parts := slices.DeleteFunc([]string{p.File, p.Path, p.Message}, func(s string) bool { return s == "" })
	return plain.Line(strings.Join(parts, ": "))
}

// Problems is the error of an invalid workflow.
type Problems []Problem

func (all Problems) Error() string {
	lines := make([]string, len(all))
	for i, p := range all {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// A report collects problems, and places them if the workflow came from a file.
type report struct {
	file     string
	places   map[string]*token.Position
	problems Problems
}

// add puts a problem with a missing key at what should have held it.
func (r *report) add(path, format string, args ...any) {
	near := path
	for near != "" && r.places[near] == nil {
		near = near[:max(0, strings.LastIndexAny(near, ".["))]
	}
	r.addAt(r.places[near], path, format, args...)
}

func (r *report) addAt(at *token.Position, path, format string, args ...any) {
	p := Problem{File: r.file, Path: path, Message: fmt.Sprintf(format, args...)}
	if at != nil {
		p.Line, p.Column = at.Line, at.Column
	}
	r.problems = append(r.problems, p)
}

func (r *report) err() error {
	if len(r.problems) == 0 {
		return nil
	}
	slices.SortStableFunc(r.problems, func(a, b Problem) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	return r.problems
}

func child(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }

func index(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

func hint(name string, known []string) string {
	if near := plain.Nearest(name, known); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return ""
}
