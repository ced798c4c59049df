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
}

func newField(name string, schema map[string]any) field {
	description, _ := schema["description"].(string)
	terms := words.Terms(name)
	about := slices.Concat(terms, words.Topic(description))
	slices.Sort(terms)
	slices.Sort(about)
	return field{name: slices.Compact(terms), about: slices.Compact(about)}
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

// similarity is 0 for fields that share no term, and 2 for equal ones.
func similarity(a, b field) float64 {
	return cosine(a.name, b.name) + cosine(a.about, b.about)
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
