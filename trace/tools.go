package trace

import (
	"bytes"
	"fmt"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A toolList is a line's tools as text, which ends at an offset. Logs repeat
// one list on every line, so it is decoded once for each distinct text.
type toolList struct {
	text []byte
	end  int64
}

func (l *toolList) UnmarshalJSONFrom(dec *jsontext.Decoder) (err error) {
	l.text, err = dec.ReadValue()
	l.end = dec.InputOffset()
	return err
}

// maxCachedTools bounds, in bytes of JSON, the lists that one cache keeps.
const maxCachedTools = 4 << 20

type toolCache struct {
	lists map[string][]Tool
	size  int
	// last is the text of the latest list, and tools what it holds.
	last  []byte
	tools []Tool
	// abridged is room for a line without that list.
	abridged []byte
}

var toolCaches = sync.Pool{New: func() any { return &toolCache{lists: map[string][]Tool{}} }}

// abridge returns a line with an empty list in place of the latest one, and where
// that ends, or nil. Only decoding shows whether the list was the line's own.
func (c *toolCache) abridge(line []byte) (abridged []byte, end int64) {
	_, after, _ := bytes.Cut(line, []byte(`"tools":`))
	after = bytes.TrimLeft(after, " ")
	rest, repeated := bytes.CutPrefix(after, c.last)
	if !repeated || len(c.tools) == 0 {
		return nil, 0
	}
	c.abridged = append(c.abridged[:0], line[:len(line)-len(after)]...)
	c.abridged = append(c.abridged, "[]"...)
	end = int64(len(c.abridged))
	c.abridged = append(c.abridged, rest...)
	return c.abridged, end
}

func (c *toolCache) decode(text []byte) ([]Tool, error) {
	if text == nil {
		return nil, nil
	}
	tools, known := c.lists[string(text)]
	if !known {
		var err error
		tools, err = decodeTools(text)
		if err != nil {
			return nil, err
		}
		c.size += len(text)
		if c.size > maxCachedTools {
			clear(c.lists)
			c.size = len(text)
		}
		c.lists[string(text)] = tools
	}
	c.last = append(c.last[:0], text...)
	c.tools = tools
	return tools, nil
}

func decodeTools(text []byte) ([]Tool, error) {
	var tools []Tool
	if err := json.Unmarshal(text, &tools, options); err != nil {
		return nil, explain("/tools", err)
	}
	for i, t := range tools {
		if !slices.Contains([]Effect{"", Read, Write, Irreversible}, t.Effect) {
			return nil, fmt.Errorf("/tools/%d/effect: got %q, want read, write or irreversible", i, t.Effect)
		}
		if t.Name == "" {
			return nil, fmt.Errorf(`/tools/%d: got a tool with no "name"`, i)
		}
	}
	// With no spare capacity, appending to one trace's list leaves the others alone.
	return slices.Clip(slices.Concat(tools)), nil
}
