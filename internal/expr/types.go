package expr

import (
	"errors"
	"fmt"

	"github.com/tracebench/tracebench/internal/jsonval"
)

// A Type is what a policy declares of a variable or a field.
type Type string

// The types.
const (
	Bool   Type = "bool"
	Int    Type = "int"
	Number Type = "number"
	ID     Type = "id"
	// Enum is an ID whose literals are spell-checked.
	Enum Type = "enum"
	// Time is an Int of seconds, which may be written as an ISO 8601 text.
	Time Type = "time"
	List Type = "list"
)

// Sort returns the type as which a value declared as t takes part in operators.
func (t Type) Sort() Type {
	switch t {
	case Enum:
		return ID
	case Time:
		return Int
	}
	return t
}

// Reader returns the function that reads a value as type t, or "" if a value of
// that type has only one spelling.
func (t Type) Reader() Op {
	switch t {
	case Int, Number:
		return OpNumber
	case ID, Enum:
		return OpText
	case Time:
		return OpSeconds
	}
	return ""
}

// Read returns v as a value of type t. The empty type takes any value as it is.
func Read(v any, t Type) (any, error) {
	switch t {
	case "":
		return v, nil
	case Bool:
		return truth(v)
	case List:
		return asList(v)
	}
	return Apply(t.Reader(), v)
}

var errNoOverload = errors.New("no such overload")

func mismatch(v any, want string) error {
	return fmt.Errorf("%w: got a %s, want %s", errNoOverload, jsonval.Kind(v), want)
}

func truth(v any) (bool, error) {
	b, ok := v.(bool)
	if !ok {
		return false, mismatch(v, "true or false")
	}
	return b, nil
}

func asList(v any) ([]any, error) {
	list, ok := v.([]any)
	if !ok {
		return nil, mismatch(v, "a list")
	}
	return list, nil
}

func asObject(v any) (map[string]any, error) {
	object, ok := v.(map[string]any)
	if !ok {
		return nil, mismatch(v, "an object")
	}
	return object, nil
}

// asText takes a number too, since an id may arrive as either.
func asText(v any) (string, error) {
	text, ok := jsonval.Scalar(v)
	if !ok {
		return "", mismatch(v, "a string or a number")
	}
	return text, nil
}
