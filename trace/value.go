package trace

import (
	"bytes"
	"encoding/json"
	"hash/maphash"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// ReadValue reads the next JSON value in the form that this package holds.
// It gives [ErrDepth] for a value past the limit, or a string that spells one.
func ReadValue(dec *jsontext.Decoder) (any, error) { return readValue(dec, MaxDepth) }

// ReadAnyDepth is [ReadValue] without the limit.
func ReadAnyDepth(dec *jsontext.Decoder) (any, error) { return readValue(dec, anyDepth) }

// anyDepth is negative, so counting down from it never reaches 0.
const anyDepth = -1

func readValue(dec *jsontext.Decoder, levels int) (any, error) {
	r := valueReaders.Get().(*valueReader)
	defer valueReaders.Put(r)
	return r.read(dec, levels)
}

// Logs repeat their keys, statuses and prompts, so each worker remembers recent
// scalars and shares them. These bounds keep that to a few MiB.
const (
	shortText, shortSlots = 64, 4096
	longText, longSlots   = 16 << 10, 128
)

type valueReader struct {
	short [shortSlots]scalar
	long  [longSlots]scalar
	// keys and items are stacks of the parts read so far, so that each object
	// and list is made once, at its size.
	keys  []string
	items []any
}

// A scalar is a string or a number, with its JSON text.
type scalar struct {
	text    string
	value   any
	tooDeep bool
}

var (
	valueReaders = sync.Pool{New: func() any { return new(valueReader) }}
	scalarSeed   = maphash.MakeSeed()
)

func (r *valueReader) read(dec *jsontext.Decoder, levels int) (any, error) {
	kind := dec.PeekKind()
	if kind == '"' || kind == '0' {
		s, err := r.scalar(dec)
		if s.tooDeep && levels >= 0 {
			return nil, ErrDepth
		}
		return s.value, err
	}
	token, err := dec.ReadToken()
	switch {
	case err != nil:
		return nil, err
	case kind == 't' || kind == 'f':
		return token.Bool(), nil
	case kind != '[' && kind != '{':
		return nil, nil
	case levels == 0:
		return nil, ErrDepth
	case kind == '[':
		return r.list(dec, levels-1)
	}
	return r.object(dec, levels-1)
}

func (r *valueReader) list(dec *jsontext.Decoder, levels int) (any, error) {
	first := len(r.items)
	defer r.drop(len(r.keys), first)
	for dec.PeekKind() != ']' {
		item, err := r.read(dec, levels)
		if err != nil {
			return nil, err
		}
		r.items = append(r.items, item)
	}
	list := make([]any, len(r.items)-first)
	copy(list, r.items[first:])
	_, err := dec.ReadToken()
	return list, err
}

func (r *valueReader) object(dec *jsontext.Decoder, levels int) (any, error) {
	firstKey := len(r.keys)
	firstItem := len(r.items)
	defer r.drop(firstKey, firstItem)
	for dec.PeekKind() == '"' {
		key, err := r.scalar(dec)
		if err != nil {
			return nil, err
		}
		item, err := r.read(dec, levels)
		if err != nil {
			return nil, err
		}
		r.keys = append(r.keys, key.value.(string))
		r.items = append(r.items, item)
	}
	object := make(map[string]any, len(r.keys)-firstKey)
	for i, key := range r.keys[firstKey:] {
		object[key] = r.items[firstItem+i]
	}
	_, err := dec.ReadToken()
	return object, err
}

// drop cuts the stacks back to so many keys and items.
func (r *valueReader) drop(keys, items int) {
	clear(r.items[items:])
	r.keys = r.keys[:keys]
	r.items = r.items[:items]
}

func (r *valueReader) scalar(dec *jsontext.Decoder) (scalar, error) {
	raw, err := dec.ReadValue()
	if err != nil {
		return scalar{}, err
	}
	var slot *scalar
	switch {
	case len(raw) <= shortText:
		slot = &r.short[maphash.Bytes(scalarSeed, raw)%shortSlots]
	case len(raw) <= longText:
		slot = &r.long[maphash.Bytes(scalarSeed, raw)%longSlots]
	default:
		return newScalar(raw), nil
	}
	if slot.text != string(raw) {
		*slot = newScalar(raw)
	}
	return *slot, nil
}

func newScalar(raw []byte) scalar {
	text := string(raw)
	if raw[0] != '"' {
		return scalar{text: text, value: json.Number(text)}
	}
	value := text[1 : len(text)-1]
	if bytes.IndexByte(raw, '\\') >= 0 || !utf8.Valid(raw) {
		// The decoder has accepted the string, so an error only says that bytes were replaced.
		unquoted, _ := jsontext.AppendUnquote(make([]byte, 0, len(raw)), raw)
		value = string(unquoted)
	}
	return scalar{text, value, spellsTooDeep(value)}
}
