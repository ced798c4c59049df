package store

import (
	"math"
	"slices"

	"github.com/tracebench/tracebench/internal/jsonval"
)

// mostNumber keeps every sum of arguments finite and every count exact.
const mostNumber = 1e15

// checkArgs refuses arguments of the wrong shape. A list's objects may have
// extra fields, as they do in recorded calls that succeeded.
func checkArgs(schema, args Object) error {
	for _, name := range jsonval.Keys(args) {
		if Obj(schema["properties"])[name] == nil {
			return Refuse("unexpected argument %s", name)
		}
	}
	return check(schema, args, nil)
}

func check(schema Object, v any, at jsonval.Path) error {
	got, want := jsonval.Kind(v), Str(schema["type"])
	if n, ok := jsonval.AsFloat(v); ok && (want == "number" || want == "integer" && n == math.Trunc(n)) {
		if math.Abs(n) > mostNumber {
			return Refuse("%s: got %g, want a size of at most %g", at, n, mostNumber)
		}
		return nil
	} else if got != want || want == "number" || want == "integer" {
		return Refuse("%s: got %s, want %s", at, got, want)
	}
	if values := List(schema["enum"]); values != nil && !slices.Contains(values, v) {
		return Refuse("invalid %s", at)
	}
	for i, item := range List(v) {
		if err := check(Obj(schema["items"]), item, append(at, jsonval.Step{Index: i, InList: true})); err != nil {
			return err
		}
	}
	for _, name := range Strs(schema["required"]) {
		path := append(slices.Clip(at), jsonval.Step{Key: name})
		field, ok := Obj(v)[name]
		if !ok {
			return Refuse("missing argument %s", path)
		}
		if err := check(Obj(Obj(schema["properties"])[name]), field, path); err != nil {
			return err
		}
	}
	return nil
}
