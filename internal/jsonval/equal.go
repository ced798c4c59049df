package jsonval

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Equal reports whether two values are the same JSON. 1 equals 1.0.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case json.Number:
		b, ok := b.(json.Number)
		return ok && (a == b || Number(a) == Number(b))
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, Equal)
	}
	return a == b
}

// Same reports whether a and b are one value, and not merely equal ones. It takes no time.
func Same(a, b any) bool {
	switch a := a.(type) {
	case []any:
		b, ok := b.([]any)
		return ok && len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0])
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && reflect.ValueOf(a).Pointer() == reflect.ValueOf(b).Pointer()
	case string, json.Number, bool, nil:
		return a == b
	}
	return false
}

// maxPadding bounds the zeros written out for an exponent, so 1e999999 stays short.
const maxPadding = 400

// Number returns the one spelling that all equal numbers share, with no loss
// of precision.
func Number(n json.Number) string {
	s := string(n)
	if !strings.ContainsAny(s, "eE") && (s != "-0" && !strings.Contains(s, ".") || endsFraction(s)) {
		return s
	}
	sign := ""
	if rest, ok := strings.CutPrefix(s, "-"); ok {
		sign, s = "-", rest
	}
	exp := 0
	if i := strings.IndexAny(s, "eE"); i >= 0 {
		e, err := strconv.ParseInt(s[i+1:], 10, 32)
		if err != nil {
			return string(n)
		}
		exp, s = int(e), s[:i]
	}
	whole, frac, _ := strings.Cut(s, ".")
	padded := strings.TrimLeft(whole+frac, "0")
	digits := strings.TrimRight(padded, "0")
	exp += len(padded) - len(digits) - len(frac)
	switch point := len(digits) + exp; {
	case digits == "":
		return "0"
	case exp > maxPadding || point < -maxPadding:
		return sign + digits + "e" + strconv.Itoa(exp)
	case exp >= 0:
		return sign + digits + strings.Repeat("0", exp)
	case point > 0:
		return sign + digits[:point] + "." + digits[point:]
	default:
		return sign + "0." + strings.Repeat("0", -point) + digits
	}
}

// endsFraction reports whether a number is written as 12.5 is, with no zero to spare at either end.
func endsFraction(s string) bool {
	digits := strings.TrimPrefix(s, "-")
	return len(digits) > 2 && '1' <= digits[0] && digits[0] <= '9' && s[len(s)-1] > '0'
}

// Key returns a string that two values share exactly when they are [Equal].
func Key(v any) string {
	// usualKey is enough for most, which are then built on the stack.
	const usualKey = 256
	return string(appendKey(make([]byte, 0, usualKey), v))
}

// appendQuote is strconv's, and much quicker where nothing needs an escape.
func appendQuote(b []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return strconv.AppendQuote(b, text)
		}
	}
	b = append(b, '"')
	b = append(b, text...)
	return append(b, '"')
}

func appendKey(b []byte, v any) []byte {
	switch v := v.(type) {
	case string:
		return appendQuote(b, v)
	case json.Number:
		return append(b, Number(v)...)
	case bool:
		return strconv.AppendBool(b, v)
	case []any:
		b = append(b, '[')
		for _, item := range v {
			b = append(appendKey(b, item), ',')
		}
		return append(b, ']')
	case map[string]any:
		b = append(b, '{')
		for _, k := range appendKeys(make([]string, 0, usualKeys), v) {
			b = append(appendQuote(b, k), ':')
			b = append(appendKey(b, v[k]), ',')
		}
		return append(b, '}')
	}
	return append(b, "null"...)
}

// Keys returns an object's keys, sorted.
func Keys(m map[string]any) []string { return appendKeys(make([]string, 0, len(m)), m) }

func appendKeys(keys []string, m map[string]any) []string {
	for k := range m {
		keys = append(keys, k)
	}
	slices.Sort(keys)
	return keys
}

// Scalar returns the text of a string or number, so that 42 and "42" agree.
func Scalar(v any) (string, bool) {
	switch v := v.(type) {
	case string:
		return v, true
	case json.Number:
		return Number(v), true
	}
	return "", false
}

// Int returns n as a JSON number.
func Int(n int) json.Number { return json.Number(strconv.Itoa(n)) }

// Float returns f, which must be finite, as a JSON number.
func Float(f float64) json.Number { return json.Number(strconv.FormatFloat(f, 'f', -1, 64)) }

// Clone returns a copy of v that shares no list or object with it.
func Clone(v any) any { return Map(v, func(leaf any) any { return leaf }) }

// Map returns a copy of v with f's answer in place of each leaf, in the order of [Walk].
func Map(v any, f func(leaf any) any) any {
	switch v := v.(type) {
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = Map(item, f)
		}
		return out
	case map[string]any:
		out := make(map[string]any, len(v))
		for _, k := range appendKeys(make([]string, 0, usualKeys), v) {
			out[k] = Map(v[k], f)
		}
		return out
	}
	return f(v)
}

// AsFloat returns the value of a JSON number.
func AsFloat(v any) (float64, bool) {
	n, _ := v.(json.Number)
	f, err := n.Float64()
	return f, err == nil
}

// Kind returns the JSON Schema type of a value.
func Kind(v any) string {
	switch v.(type) {
	case string:
		return "string"
	case json.Number:
		return "number"
	case bool:
		return "boolean"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return "null"
}
