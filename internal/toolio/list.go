package toolio

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/trace"
)

const maxSize = 64 << 20

// Read returns a file's tools in order. The list may be the whole file, under
// "tools", or in a JSON-RPC response.
func Read(path string) ([]trace.Tool, error) {
	data, err := readText(path)
	if err != nil {
		return nil, err
	}
	lineAt := func(offset int64) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return nil, fmt.Errorf("%s:%d: invalid JSON: %w", path, lineAt(syntax.Offset), syntax)
	}
	root, err := jsonval.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	list, pointer, err := findList(root)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var tools []trace.Tool
	seen := map[string]trace.Tool{}
	for i, v := range list {
		t, err := Tool(v)
		earlier, repeated := seen[t.Name]
		if repeated && !reflect.DeepEqual(earlier, t) {
			err = fmt.Errorf("got a second, different tool named %.60q, want each name once", t.Name)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: tool %d: %w", path, lineAt(offsetOf(data, fmt.Sprintf("%s/%d", pointer, i))), i+1, err)
		}
		if !repeated {
			seen[t.Name], tools = t, append(tools, t)
		}
	}
	return tools, nil
}

func readText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxSize+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) > maxSize:
		return nil, fmt.Errorf("%s: got more than 64 MiB, want a list of tools", path)
	case len(bytes.TrimSpace(data)) == 0:
		return nil, fmt.Errorf("%s: the file is empty", path)
	case !utf8.Valid(data):
		return nil, fmt.Errorf("%s: got bytes that are not UTF-8: save the file as UTF-8", path)
	}
	return data, nil
}

// findList returns the definitions and their JSON Pointer.
func findList(v any) (list []any, pointer string, err error) {
	for _, key := range []string{"result", "tools"} {
		object, _ := v.(map[string]any)
		if object["error"] != nil {
			return nil, "", errors.New("got an error response, want the result of tools/list")
		}
		if object[key] != nil {
			v, pointer = object[key], pointer+"/"+key
		}
	}
	list, ok := v.([]any)
	switch {
	case !ok:
		return nil, "", fmt.Errorf(`got a JSON %s, want a list of tools, by itself or under "tools"`, jsonval.Kind(v))
	case len(list) == 0:
		return nil, "", errors.New("got an empty list, want at least one tool")
	}
	return list, pointer, nil
}

// offsetOf returns where the first token of the value at pointer ends.
func offsetOf(data []byte, pointer string) int64 {
	dec := jsontext.NewDecoder(bytes.NewReader(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for string(dec.StackPointer()) != pointer {
		if _, err := dec.ReadToken(); err != nil {
			return 0
		}
	}
	return dec.InputOffset()
}
