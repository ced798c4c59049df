package trace

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A lenient value reads as absent if it has another type: a version-1 file may
// use a newer key for something of its own, and must still open.
type lenient[T comparable] struct{ value T }

func (l *lenient[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	text, err := dec.ReadValue()
	var value T
	if err == nil && json.Unmarshal(text, &value, jsontext.AllowInvalidUTF8(true)) == nil {
		l.value = value
	}
	return err
}
