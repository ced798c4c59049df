package store

import (
	"encoding/json"
	"strconv"

	"github.com/tracebench/tracebench/internal/jsonval"
)

// Obj returns v if it is an object, and otherwise a new empty one.
func Obj(v any) Object {
	if o, ok := v.(Object); ok && o != nil {
		return o
	}
	return Object{}
}

// List returns v if it is a list.
func List(v any) []any {
	list, _ := v.([]any)
	return list
}

// Str returns v if it is a string.
func Str(v any) string {
	s, _ := v.(string)
	return s
}

// Strs returns the strings of a list.
func Strs(v any) []string {
	var all []string
	for _, item := range List(v) {
		all = append(all, Str(item))
	}
	return all
}

// Num returns v if it is a number.
func Num(v any) float64 {
	n, _ := jsonval.AsFloat(v)
	return n
}

// Cents rounds to two places by the exact binary value, which multiplying by
// 100 would disturb.
func Cents(amount float64) json.Number {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(amount, 'f', 2, 64), 64)
	if rounded == 0 {
		return "0" // Not -0.
	}
	return jsonval.Float(rounded)
}

// Append adds items to the list in a field of o.
func Append(o Object, field string, items ...any) { o[field] = append(List(o[field]), items...) }
