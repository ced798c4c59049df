package source

import (
	"errors"
	"unicode/utf8"

	"github.com/tracebench/tracebench/internal/jsonval"
)

// Decode parses the line into v, keeping numbers exact.
func (l Line) Decode(v any) error {
	fault, failed := errors.AsType[*jsonval.Error](jsonval.DecodeInto(l.Text, v))
	if !failed {
		if !utf8.Valid(l.Text) {
			return l.Errorf("got bytes that are not UTF-8: save the file as UTF-8")
		}
		return nil
	}
	l.Number += fault.Line - 1
	switch {
	case TooDeep(fault):
		return l.Errorf("%w", ErrDepth)
	case errors.Is(fault, jsonval.ErrTruncated):
		return l.Errorf("%w: is the file truncated?", fault)
	}
	return l.Errorf("%w", fault)
}

// Decode parses the whole file, which holds one JSON value, into v.
func (f File) Decode(v any) error {
	text, err := f.Text()
	if err != nil {
		return err
	}
	return Line{Path: f.Path, Number: 1, Text: text}.Decode(v)
}
