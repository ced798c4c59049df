package trace

import (
	"encoding/json"

	"github.com/go-json-experiment/json/jsontext"
)

// ReadValue reads the next JSON value in the form that this package holds.
func ReadValue(dec *jsontext.Decoder) (any, error) {
	token, err := dec.ReadToken()
	switch token.Kind() {
	case '"':
		return token.String(), nil
	case '0':
		return json.Number(token.String()), nil
	case 't', 'f':
		return token.Bool(), nil
	case '[':
		list := []any{}
		for dec.PeekKind() != ']' {
			item, err := ReadValue(dec)
			if err != nil {
				return nil, err
			}
			list = append(list, item)
		}
		_, err = dec.ReadToken()
		return list, err
	case '{':
		object := map[string]any{}
		for {
			name, err := dec.ReadToken()
			if name.Kind() != '"' {
				return object, err
			}
			key := name.String()
			if object[key], err = ReadValue(dec); err != nil {
				return nil, err
			}
		}
	}
	return nil, err
}
