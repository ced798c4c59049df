package toolio

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"unicode/utf8"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/text/textfile"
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
	root, err := jsonval.Decode(data)
	if fault, ok := errors.AsType[*jsonval.Error](err); ok {
		return nil, fmt.Errorf("%s:%d: %w", path, fault.Line, fault)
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
			line := lineOf(data, fmt.Sprintf("%s/%d", pointer, i))
			return nil, fmt.Errorf("%s:%d: tool %d: %w", path, line, i+1, err)
		}
		if !repeated {
			seen[t.Name] = t
			tools = append(tools, t)
		}
	}
	return tools, nil
}

func readText(path string) ([]byte, error) {
	data, err := textfile.Read(path, maxSize)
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
			v = object[key]
			pointer += "/" + key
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

// lineOf returns the line on which the value at pointer starts.
func lineOf(data []byte, pointer string) int {
	dec := jsonval.NewDecoder(data)
	for string(dec.StackPointer()) != pointer {
		if _, err := dec.ReadToken(); err != nil {
			return 1
		}
	}
	return 1 + bytes.Count(data[:dec.InputOffset()], []byte("\n"))
}
