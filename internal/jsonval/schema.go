package jsonval

import (
	"maps"
	"strings"
)

// maxRefs bounds the references followed for one value, since they may form a ring.
const maxRefs = 8

// SchemaAt returns the part of a JSON Schema that describes the value at path,
// or nil. It follows references within the schema, and takes "this or null" for this.
func SchemaAt(schema map[string]any, path Path) map[string]any {
	root := schema
	schema = unwrap(root, schema)
	for _, s := range path {
		if s.InList {
			schema, _ = schema["items"].(map[string]any)
		} else {
			properties, _ := schema["properties"].(map[string]any)
			schema, _ = properties[s.Key].(map[string]any)
		}
		schema = unwrap(root, schema)
	}
	return schema
}

// unwrap joins a schema with the one that it stands for. Its own keywords win.
func unwrap(root, schema map[string]any) map[string]any {
	for range maxRefs {
		keyword, inner := wrapped(root, schema)
		if inner == nil {
			break
		}
		outer := maps.Clone(schema)
		delete(outer, keyword)
		schema = maps.Clone(inner)
		maps.Copy(schema, outer)
	}
	return schema
}

// wrapped returns the one schema that another defers to, and the keyword that says so.
func wrapped(root, schema map[string]any) (keyword string, inner map[string]any) {
	if ref, ok := schema["$ref"].(string); ok {
		return "$ref", referredTo(root, ref)
	}
	for _, keyword := range [...]string{"anyOf", "oneOf", "allOf"} {
		branches, _ := schema[keyword].([]any)
		var notNull []map[string]any
		for _, branch := range branches {
			if object, _ := branch.(map[string]any); object["type"] != "null" {
				notNull = append(notNull, object)
			}
		}
		if len(notNull) == 1 {
			return keyword, notNull[0]
		}
	}
	return "", nil
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

func referredTo(root map[string]any, ref string) map[string]any {
	keys := strings.Split(ref, "/")
	if keys[0] != "#" {
		return nil
	}
	for _, key := range keys[1:] {
		root, _ = root[pointerEscapes.Replace(key)].(map[string]any)
	}
	return root
}
