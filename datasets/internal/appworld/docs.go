package appworld

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/datasets/internal/source"
	"github.com/tracebench/tracebench/trace"
)

const (
	docsApp     = "api_docs"
	loginAction = "login"
)

var (
	wordSegment   = regexp.MustCompile(`^([a-z][a-z_-]*|v\d)$`)
	numberSegment = regexp.MustCompile(`^(0|[1-9]\d*)$`)
	schemaTypes   = []string{"string", "integer", "number", "boolean", "array", "object"}
)

// An endpoint is one API in an app's documentation.
type endpoint struct {
	Name        string `json:"api_name"`
	Method      string `json:"method"`
	Path        string `json:"path"`
	Description string `json:"description"`
	Parameters  []struct {
		Name        string `json:"name"`
		Type        string `json:"type"`
		Description string `json:"description"`
		Required    bool   `json:"required"`
		Default     any    `json:"default"`
	} `json:"parameters"`
}

// findRoot returns the AppWorld root above a log, or "".
func findRoot(log string) string {
	dir, _ := filepath.Abs(log)
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		dir = target
	}
	for parent := filepath.Dir(dir); parent != dir; dir, parent = parent, filepath.Dir(parent) {
		for _, marker := range []string{"api_docs", "tasks"} {
			if info, err := os.Stat(filepath.Join(parent, "data", marker)); err == nil && info.IsDir() {
				return parent
			}
		}
	}
	return ""
}

// readDocs returns each documented app's endpoints.
func readDocs(root string) (map[string][]endpoint, error) {
	dir := filepath.Join(root, "data", "api_docs", "standard")
	docs := map[string][]endpoint{}
	entries, _ := os.ReadDir(dir) // The documentation is optional.
	for _, entry := range entries {
		app, ok := strings.CutSuffix(entry.Name(), ".json")
		if !ok || strings.HasPrefix(app, ".") {
			continue
		}
		f := source.File{Path: filepath.Join(dir, entry.Name())}
		var list []endpoint
		if f.Decode(&list) != nil {
			var byName map[string]endpoint
			if err := f.Decode(&byName); err != nil {
				return nil, err
			}
			for _, name := range slices.Sorted(maps.Keys(byName)) {
				e := byName[name]
				e.Name = cmp.Or(e.Name, name)
				list = append(list, e)
			}
		}
		docs[app] = list
	}
	return docs, nil
}

// match returns the path arguments, if the request is for this endpoint.
func (e *endpoint) match(app, method string, segments []string) (map[string]any, bool) {
	pattern := strings.FieldsFunc(e.Path, func(r rune) bool { return r == '/' })
	if len(pattern) == len(segments)+1 && pattern[0] == app {
		pattern = pattern[1:]
	}
	if !strings.EqualFold(e.Method, method) || len(pattern) != len(segments) {
		return nil, false
	}
	args := map[string]any{}
	for i, p := range pattern {
		if name, ok := strings.CutPrefix(p, "{"); ok {
			name = strings.TrimSuffix(name, "}")
			args[name] = segmentValue(segments[i])
			for _, param := range e.Parameters {
				if param.Name == name && param.Type == "string" {
					args[name] = segments[i]
				}
			}
		} else if p != segments[i] {
			return nil, false
		}
	}
	return args, true
}

func (e *endpoint) tool(name string) trace.Tool {
	properties, required := map[string]any{}, []any{}
	for _, p := range e.Parameters {
		schema := map[string]any{}
		if slices.Contains(schemaTypes, p.Type) {
			schema["type"] = p.Type
		} else if strings.HasPrefix(p.Type, "list") {
			schema["type"] = "array"
		}
		if p.Description != "" {
			schema["description"] = p.Description
		}
		if p.Default != nil {
			schema["default"] = p.Default
		}
		if p.Required {
			required = append(required, p.Name)
		}
		properties[p.Name] = schema
	}
	return trace.Tool{
		Name: name, Description: e.Description,
		InputSchema: map[string]any{"type": "object", "properties": properties, "required": required},
	}
}

// loginAnswer is OAuth 2.0's answer from a token endpoint.
var loginAnswer = map[string]any{"type": "object", "properties": map[string]any{
	"access_token": map[string]any{"type": "string"},
	"token_type":   map[string]any{"type": "string"},
}}

// effect follows HTTP's meaning of the method. A POST may send money or a
// message, so it is taken to be final, unless it only logs in or asks for documentation.
func effect(app, action, method string) trace.Effect {
	switch {
	case method == "get", method == "head", method == "options", app == docsApp, action == loginAction:
		return trace.Read
	case method == "put", method == "patch":
		return trace.Write
	}
	return trace.Irreversible
}

// route names a request and lifts the arguments out of its path. Of the
// endpoints that match, the most literal wins: /orders/open over /orders/{id}.
func route(endpoints []endpoint, app, method string, segments []string) (action string, args map[string]any, doc *endpoint) {
	for i := range endpoints {
		if found, ok := endpoints[i].match(app, method, segments); ok && (doc == nil || len(found) < len(args)) {
			action, args, doc = endpoints[i].Name, found, &endpoints[i]
		}
	}
	if doc == nil {
		action, args = guessRoute(method, segments)
	}
	if method == "post" && slices.Equal(segments, []string{"auth", "token"}) {
		action = loginAction
	}
	return action, args, doc
}

// guessRoute takes any segment that is not a plain word for an id.
func guessRoute(method string, segments []string) (string, map[string]any) {
	words, args := []string{method}, map[string]any{}
	for i, s := range segments {
		if wordSegment.MatchString(s) {
			words = append(words, s)
			continue
		}
		name := "id"
		if len(args) > 0 {
			name = fmt.Sprintf("id%d", len(args)+1)
		}
		if i > 0 && wordSegment.MatchString(segments[i-1]) {
			name = segments[i-1] + "_" + name
		}
		words, args[name] = append(words, "id"), segmentValue(s)
	}
	return strings.Join(words, "_"), args
}

func segmentValue(s string) any {
	if numberSegment.MatchString(s) {
		return json.Number(s)
	}
	return s
}
