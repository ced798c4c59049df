package toolio

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tracebench/tracebench/internal/jsonval"
)

// leastEchoed is how many different numbers must have come back. Fewer may do so by chance.
const leastEchoed = 3

// echoes finds the keys of a result that always gave back a number of the call.
func echoes(byTask map[string][]Recording, keys []string) map[string]string {
	all := slices.Concat(slices.Collect(maps.Values(byTask))...)
	var found map[string]string
	for _, key := range keys {
		for _, arg := range jsonval.Keys(all[0].Args) {
			if found[key] != "" || !fieldName.MatchString(arg) || !isEcho(all, key, arg) {
				continue
			}
			if found == nil {
				found = map[string]string{}
			}
			found[key] = arg
		}
	}
	return found
}

func isEcho(all []Recording, key, arg string) bool {
	numbers := map[string]bool{}
	for _, r := range all {
		object, _ := r.Output.(map[string]any)
		if jsonval.Kind(object[key]) != "number" || !jsonval.Equal(object[key], r.Args[arg]) {
			return false
		}
		numbers[jsonval.Key(object[key])] = true
	}
	return len(numbers) >= leastEchoed
}

// unechoed says which number of a result is not the one that was sent, or returns "".
func (s Shape) unechoed(args map[string]any, v any) string {
	object, _ := v.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(s.Echoes)) {
		sent := spelt(args[s.Echoes[key]])
		if sent != "" && spelt(object[key]) != sent {
			return fmt.Sprintf("%s is %s, want the %s that was sent, %s", key, jsonval.Text(object[key]), s.Echoes[key], sent)
		}
	}
	return ""
}

// spelt gives 42.5 and "42.50" one text.
func spelt(v any) string {
	if text, ok := v.(string); ok {
		v = Literal(text)
	}
	text, _ := jsonval.Scalar(v)
	return text
}
