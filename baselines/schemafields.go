package baselines

import (
	"math"
	"slices"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/text/words"
)

// A field is an argument or a part of an output, as its schema describes it.
type field struct {
	// name holds the terms of its name, and about those of its description too.
	// Both are sorted sets.
	name, about []string
	// kind is its JSON Schema type, if it declares a single one.
	kind string
}

func newField(name string, schema map[string]any) field {
	description, _ := schema["description"].(string)
	kind, _ := schema["type"].(string)
	terms := words.Terms(name)
	about := slices.Concat(terms, words.Topic(description))
	slices.Sort(terms)
	slices.Sort(about)
	return field{name: slices.Compact(terms), about: slices.Compact(about), kind: kind}
}

// declaredFields lists the properties of a schema at every depth.
func declaredFields(schema map[string]any) []field {
	var fields []field
	if items, ok := schema["items"].(map[string]any); ok {
		fields = declaredFields(items)
	}
	properties, _ := schema["properties"].(map[string]any)
	for _, name := range jsonval.Keys(properties) {
		property, _ := properties[name].(map[string]any)
		fields = append(fields, newField(name, property))
		fields = append(fields, declaredFields(property)...)
	}
	return fields
}

// similarity gives up to a point each for the names, the names with their
// descriptions, and the types.
func similarity(a, b field) float64 {
	points := cosine(a.name, b.name) + cosine(a.about, b.about)
	if a.kind != "" && a.kind == b.kind {
		points++
	}
	return points
}

// cosine compares two sorted sets of terms.
func cosine(a, b []string) float64 {
	shared := 0
	for _, term := range a {
		if _, found := slices.BinarySearch(b, term); found {
			shared++
		}
	}
	if shared == 0 {
		return 0
	}
	return float64(shared) / math.Sqrt(float64(len(a)*len(b)))
}
