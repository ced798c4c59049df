package jsonval

import (
	"strconv"
	"strings"
	"sync"
)

// A Step goes into an object by Key, or into a list by Index if InList.
type Step struct {
	Key    string
	Index  int
	InList bool
	// InTable marks a step into any element of an object whose keys are data.
	InTable bool
}

// Any reports whether the step goes into an element of a collection.
func (s Step) Any() bool { return s.InList || s.InTable }

// A Path leads from a value to one of its parts.
type Path []Step

// plainKey reports whether a key is an ASCII identifier.
func plainKey(key string) bool {
	for i := range len(key) {
		c := key[i]
		if letter := c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z'; !letter && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return key != ""
}

// String spells the path as items[0].id.
func (p Path) String() string {
	if len(p) == 1 && !p[0].InList && plainKey(p[0].Key) {
		return p[0].Key
	}
	var b strings.Builder
	for _, s := range p {
		switch {
		case s.InList:
			b.WriteString("[" + strconv.Itoa(s.Index) + "]")
		case !plainKey(s.Key):
			b.WriteString("[" + strconv.Quote(s.Key) + "]")
		case b.Len() > 0:
			b.WriteString("." + s.Key)
		default:
			b.WriteString(s.Key)
		}
	}
	return b.String()
}

// Name returns the last key on the path: what the value there is called.
func (p Path) Name() string {
	for i := len(p) - 1; i >= 0; i-- {
		if !p[i].Any() {
			return p[i].Key
		}
	}
	return ""
}

// Walk visits v and its parts, parents first and keys in order, and goes into
// a part only if visit returns true. The path is valid only during the visit.
func Walk(v any, visit func(Path, any) bool) {
	room := paths.Get().(*[8]Step)
	walk(room[:0], v, visit)
	clear(room[:])
	paths.Put(room)
}

// paths spares the compiler a quarter of its garbage.
var paths = sync.Pool{New: func() any { return new([8]Step) }}

// usualKeys is enough for the keys of most objects, which then stay on the stack.
const usualKeys = 16

func walk(path Path, v any, visit func(Path, any) bool) {
	if !visit(path, v) {
		return
	}
	switch v := v.(type) {
	case map[string]any:
		for _, k := range appendKeys(make([]string, 0, usualKeys), v) {
			walk(append(path, Step{Key: k}), v[k], visit)
		}
	case []any:
		for i, item := range v {
			walk(append(path, Step{Index: i, InList: true}), item, visit)
		}
	}
}

// Leaves visits every part of v that is neither a list nor an object.
func Leaves(v any, visit func(Path, any)) {
	Walk(v, func(path Path, part any) bool {
		switch part.(type) {
		case map[string]any, []any:
			return true
		}
		visit(path, part)
		return false
	})
}

// Parts is [Walk] in no order, and with only the name of each path, which is much quicker.
func Parts(v any, visit func(name string, part any) bool) { parts("", v, visit) }

func parts(name string, v any, visit func(string, any) bool) {
	if !visit(name, v) {
		return
	}
	switch v := v.(type) {
	case map[string]any:
		for key, item := range v {
			parts(key, item, visit)
		}
	case []any:
		for _, item := range v {
			parts(name, item, visit)
		}
	}
}

// At returns the part of v at path, or nil.
func At(v any, path Path) any {
	for _, step := range path {
		object, _ := v.(map[string]any)
		list, _ := v.([]any)
		switch {
		case !step.InList:
			v = object[step.Key]
		case step.Index < len(list):
			v = list[step.Index]
		default:
			return nil
		}
	}
	return v
}

// Put sets the part of whole at path, making containers as needed. A list
// put over another gives the length, and keeps the elements already there.
func Put(whole any, path Path, value any) any {
	list, _ := whole.([]any)
	if len(path) == 0 {
		if sized, ok := value.([]any); ok {
			copy(sized, list)
		}
		return value
	}
	step := path[0]
	if step.InList {
		list = append(list, make([]any, max(0, step.Index+1-len(list)))...)
		list[step.Index] = Put(list[step.Index], path[1:], value)
		return list
	}
	object, ok := whole.(map[string]any)
	if !ok {
		object = map[string]any{}
	}
	object[step.Key] = Put(object[step.Key], path[1:], value)
	return object
}
