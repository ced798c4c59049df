package workflow

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tracebench/tracebench/internal/files/atomicfile"
	"github.com/tracebench/tracebench/internal/toolio"
)

// Marshal returns a workflow's file, laid out to be read in a diff. The YAML
// library's encoder can neither space a list nor choose a style for each type,
// so the layout is made here.
func Marshal(w *Workflow) ([]byte, error) {
	var b strings.Builder
	var e encoder
	wide := false
	saved := *w
	saved.Version = w.savedVersion()
	for _, m := range members(reflect.ValueOf(saved)) {
		lines := e.entry(m)
		if wide || len(lines) > 1 {
			b.WriteString("\n")
		}
		wide = len(lines) > 1
		b.WriteString(strings.Join(lines, "\n") + "\n")
	}
	if e.err != nil {
		return nil, fmt.Errorf("workflow %q: %w", w.Name, e.err)
	}
	return []byte(b.String()), nil
}

// Save writes the workflow's file, whole or not at all.
func (w *Workflow) Save(path string) error { return w.SaveWith(atomicfile.WriteBytes, path) }

// SaveWith is like Save, but hands the bytes to write, such as a batch's Add.
func (w *Workflow) SaveWith(write func(path string, data []byte) error, path string) error {
	data, err := Marshal(w)
	if err != nil {
		return err
	}
	if len(data) > MaxFileSize {
		return fmt.Errorf("%s: %w", path, errTooLarge)
	}
	return write(path, data)
}

// A member is a key of the file, with its value.
type member struct {
	key   string
	value reflect.Value
}

// keyOf returns a field's key in the file, and whether it may be left out.
func keyOf(f reflect.StructField) (key string, optional bool) {
	key, _, optional = strings.Cut(f.Tag.Get("json"), ",")
	return key, optional
}

// members lists what is written of a struct, in its order, or of a map, sorted.
func members(v reflect.Value) []member {
	var all []member
	if v.Kind() == reflect.Map {
		for key, value := range v.Seq2() {
			all = append(all, member{key.String(), value})
		}
		slices.SortFunc(all, func(a, b member) int { return strings.Compare(a.key, b.key) })
		return all
	}
	for f, value := range v.Fields() {
		if key, optional := keyOf(f); !optional || !isEmpty(value) {
			all = append(all, member{key, reflect.Indirect(value)})
		}
	}
	return all
}

func isEmpty(v reflect.Value) bool {
	return v.IsZero() || (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.Len() == 0
}

type encoder struct{ err error }

// termsPerLine keeps a change to one term from rewriting them all in a diff.
const termsPerLine = 6

func (e *encoder) entry(m member) []string {
	key := e.text(m.key, true) + ":"
	if terms, ok := m.value.Interface().(map[string]float64); ok && len(terms) > termsPerLine {
		lines := []string{key + " {"}
		for row := range slices.Chunk(e.parts(m.value), termsPerLine) {
			lines = append(lines, "  "+strings.Join(row, ", ")+",")
		}
		lines[len(lines)-1] = strings.TrimSuffix(lines[len(lines)-1], ",") + "}"
		return lines
	}
	if m.key == "notes" && m.value.Kind() == reflect.Slice || !fitsLine(m.value) {
		return append([]string{key}, indent(e.block(m.value), "  ")...)
	}
	return []string{key + " " + e.line(m.value, false)}
}

func fitsLine(v reflect.Value) bool {
	switch v := v.Interface().(type) {
	case Tool:
		return v.Succeeds == "" && len(v.Returns) == 0
	case Evidence, Source, Order, toolio.Shape, []string, map[string]float64:
		return true
	}
	switch v.Kind() {
	case reflect.Slice, reflect.Map:
		return v.Len() == 0
	case reflect.Struct:
		return false
	}
	return true
}

func (e *encoder) block(v reflect.Value) (lines []string) {
	if v.Kind() != reflect.Slice {
		if fitsLine(v) {
			return []string{e.line(v, false)}
		}
		for _, m := range members(v) {
			lines = append(lines, e.entry(m)...)
		}
		return lines
	}
	for i := range v.Len() {
		if i > 0 && v.Type().Elem() == reflect.TypeFor[Node]() {
			lines = append(lines, "")
		}
		lines = append(lines, indent(e.block(v.Index(i)), "- ")...)
	}
	return lines
}

func indent(lines []string, first string) []string {
	for i, line := range lines {
		if line != "" {
			lines[i], first = first+line, "  "
		}
	}
	return lines
}

func (e *encoder) line(v reflect.Value, nested bool) string {
	switch v.Kind() {
	case reflect.String:
		return e.text(v.String(), nested)
	case reflect.Float64:
		return strconv.FormatFloat(v.Float(), 'f', -1, 64)
	case reflect.Slice:
		return "[" + strings.Join(e.parts(v), ", ") + "]"
	case reflect.Struct, reflect.Map:
		return "{" + strings.Join(e.parts(v), ", ") + "}"
	}
	return fmt.Sprint(v)
}

func (e *encoder) parts(v reflect.Value) (parts []string) {
	if v.Kind() == reflect.Slice {
		for _, item := range v.Seq2() {
			parts = append(parts, e.line(item, true))
		}
		return parts
	}
	for _, m := range members(v) {
		parts = append(parts, e.text(m.key, true)+": "+e.line(m.value, true))
	}
	return parts
}

// What any YAML reader takes as text with no quotes: inside brackets, and outside.
var (
	bareWord = regexp.MustCompile(`^[\pL_]([\pL\pN_./ -]*[\pL\pN_.])?$`)
	bareLine = regexp.MustCompile(`^[\pL_][^:#{}]*[^:#{} ]$`)
	keyword  = regexp.MustCompile(`(?i)^(true|false|null|yes|no|on|off|y|n)$|---|\.\.\.| - |<<`)
)

// text picks the lightest quoting that gives s back. Single quotes leave CEL's
// own quotes and backslashes as they are.
func (e *encoder) text(s string, nested bool) string {
	switch {
	case !utf8.ValidString(s):
		e.err = errors.New("got text that is not UTF-8, which YAML cannot hold")
		return ""
	case strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) }):
		return strconv.Quote(s)
	case !keyword.MatchString(s) && (bareWord.MatchString(s) || !nested && bareLine.MatchString(s)):
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", "''") + "'"
}
