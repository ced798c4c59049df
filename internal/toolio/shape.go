package toolio

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
)

// A Shape is the outline of some results.
type Shape struct {
	// Type is one of ShapeTypes.
	Type string `json:"type"`
	// Keys are those that an object has, and that are not null.
	Keys []string `json:"keys,omitempty"`
	// Optional are the other keys that it may have. An Open object may have any.
	Optional []string `json:"optional,omitempty"`
	Open     bool     `json:"open,omitempty"`
	// Values are the booleans and short words that every object had, by their
	// paths with dots. Text is the short phrase that every string was.
	Values map[string]string `json:"values,omitempty"`
	Text   string            `json:"text,omitempty"`
	// Echoes gives, for a key whose number always was an argument's, that argument.
	Echoes map[string]string `json:"echoes,omitempty"`
}

// ShapeTypes are JSON's types, with true and false apart: a write that answers
// with a boolean says by it whether it worked.
var ShapeTypes = []string{"string", "number", "true", "false", "array", "object", "null"}

func shapeType(v any) string {
	if _, ok := v.(bool); ok {
		return jsonval.Text(v)
	}
	return jsonval.Kind(v)
}

// ShapeOf outlines one result.
func ShapeOf(v any) Shape {
	return Shapes(map[string][]Recording{"": {{Output: v}}}, func(string) bool { return true })[0]
}

var (
	// fieldName leaves out keys that are data, such as ids, addresses and dates.
	fieldName = regexp.MustCompile(`^[\pL_$@][\pL_-]{0,39}\d?$`)
	digits    = regexp.MustCompile(`^\d+$`)
)

// Shapes outlines the results of a tool, which are given by task. A key is named
// only if public allows it, and it is in two tasks or in every result: a key
// that one task alone has may be that user's data. So may a value, which is
// therefore kept only if there are two tasks.
func Shapes(byTask map[string][]Recording, public func(text string) bool) []Shape {
	types := map[string]int{}
	filled := map[string]int{}
	tasks := map[string]int{}
	for _, results := range byTask {
		inTask := map[string]bool{}
		for _, r := range results {
			types[shapeType(r.Output)]++
			object, _ := r.Output.(map[string]any)
			for key, field := range object {
				inTask[key] = true
				if field != nil {
					filled[key]++
				}
			}
		}
		for key := range inTask {
			tasks[key]++
		}
	}
	object := Shape{Type: "object"}
	for _, key := range slices.Sorted(maps.Keys(tasks)) {
		switch {
		case !fieldName.MatchString(key) || !public(key) || tasks[key] == 1 && len(byTask) > 1:
			object.Open = true
		case filled[key] == types["object"]:
			object.Keys = append(object.Keys, key)
		default:
			object.Optional = append(object.Optional, key)
		}
	}
	text := Shape{Type: "string"}
	if len(byTask) > 1 {
		object.Values = sharedOutcomes(byTask, public)
		text.Text = object.Values[""]
		object.Echoes = echoes(byTask, object.Keys)
	}
	var shapes []Shape
	for _, kind := range ShapeTypes {
		switch {
		case types[kind] == 0:
		case kind == "object":
			shapes = append(shapes, object)
		case kind == "string":
			shapes = append(shapes, text)
		default:
			shapes = append(shapes, Shape{Type: kind})
		}
	}
	return shapes
}

// Fits reports whether v has the shape, values aside. An id fits both as a number
// and as text, since that depends on whether it starts with a zero.
func (s Shape) Fits(v any) bool {
	if text, ok := jsonval.Scalar(v); ok && digits.MatchString(text) {
		return s.Type == "string" || s.Type == "number"
	}
	object, _ := v.(map[string]any)
	if shapeType(v) != s.Type || slices.ContainsFunc(s.Keys, func(key string) bool { return object[key] == nil }) {
		return false
	}
	return s.Open || hasOnly(object, slices.Concat(s.Keys, s.Optional)...)
}

// String spells the shape as its type, or as {id, note?, ...}.
func (s Shape) String() string {
	if s.Type != "object" {
		return s.Type
	}
	parts := slices.Clone(s.Keys)
	for _, key := range s.Optional {
		parts = append(parts, key+"?")
	}
	if s.Open {
		parts = append(parts, "...")
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
