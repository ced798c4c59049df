package t1

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/tracebench/tracebench/datasets/internal/source"
	"github.com/tracebench/tracebench/internal/jsonval"
)

const exprKey = "$expr"

// maxValue bounds a variable's size, which x = [x, x] would double on each line.
const maxValue = 1000

// derived returns a value computed from the operands in a way that is not kept.
func derived(operands ...any) map[string]any {
	flat := []any{}
	for _, v := range operands {
		if inner, ok := operandsOf(v); ok {
			flat = append(flat, inner...)
		} else {
			flat = append(flat, v)
		}
	}
	return map[string]any{exprKey: flat}
}

func operandsOf(v any) ([]any, bool) {
	m, _ := v.(map[string]any)
	operands, ok := m[exprKey].([]any)
	return operands, ok
}

// dictionary returns the fields of a value that was written as a dict.
func dictionary(v any) (map[string]any, bool) {
	m, ok := v.(map[string]any)
	_, computed := operandsOf(v)
	return m, ok && !computed
}

// index returns v[key], or v.key.
func index(v, key any) any {
	if ref, ok := v.(source.Ref); ok && isLiteral(key) {
		ref.Field += "[" + jsonval.Key(key) + "]"
		return ref
	}
	if name, ok := jsonval.Scalar(key); ok {
		if fields, ok := dictionary(v); ok {
			if item, ok := fields[name]; ok {
				return item
			}
		}
	}
	list, _ := v.([]any)
	n, _ := key.(json.Number)
	if i, err := strconv.Atoi(string(n)); err == nil && -len(list) <= i && i < len(list) {
		return list[(i+len(list))%len(list)]
	}
	return derived(v, key)
}

func isLiteral(v any) bool {
	switch v := v.(type) {
	case source.Ref, map[string]any:
		return false
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !isLiteral(item) })
	}
	return true
}

// element returns what a loop over v binds.
func element(v any) any {
	switch v := v.(type) {
	case source.Ref:
		v.Field += "[*]"
		return v
	case []any:
		return derived(v...)
	}
	return derived(v)
}

// bounded returns v, or just the results that it uses if it is too large.
func bounded(v any) any {
	size := 0
	var refs []any
	jsonval.Walk(v, func(_ jsonval.Path, part any) bool {
		size++
		if _, ok := part.(source.Ref); ok && !slices.Contains(refs, part) {
			refs = append(refs, part)
		}
		return true
	})
	if size > maxValue {
		return derived(refs...)
	}
	return v
}
