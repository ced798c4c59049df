package expr

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"

	"cel.dev/cel-go/common/types"

	"github.com/tracebench/tracebench/internal/jsonval"
)

// defaultPlaces is the precision of CEL's %f.
const defaultPlaces = 6

// formatClause matches %%, or a clause with its precision and its verb.
var formatClause = regexp.MustCompile(`%%|%(?:\.([0-9]+))?([a-zA-Z])`)

// A longNumber has more digits than CEL's numbers hold.
type longNumber struct{ types.String }

// fitsFloat reports whether a float64 keeps every digit of n.
func fitsFloat(n json.Number) bool {
	f, err := n.Float64()
	return err == nil && jsonval.Equal(jsonval.Float(f), n)
}

// forLibrary returns operands on which the library's function gives the right
// result, although it would take a long number for text.
func forLibrary(op Op, args []any) []any {
	switch {
	case op == "type" && len(args) == 1:
		return []any{ofSameType(args[0])}
	case op == "format" && len(args) == 2:
		pattern, isText := args[0].(string)
		values, isList := args[1].([]any)
		if isText && isList {
			return formatExactly(pattern, values)
		}
	}
	return args
}

// ofSameType replaces a long number by a short one.
func ofSameType(v any) any {
	if _, isLong := toCEL(v).(longNumber); !isLong {
		return v
	}
	r, err := Rat(v)
	if err == nil && r.IsInt() {
		return types.Int(0)
	}
	return types.Double(0)
}

// formatExactly spells the numbers that %d and %f would refuse or change, and
// returns the operands of a format that takes them as text.
func formatExactly(pattern string, values []any) []any {
	values = slices.Clone(values)
	next := 0
	pattern = formatClause.ReplaceAllStringFunc(pattern, func(clause string) string {
		if clause == "%%" || next == len(values) {
			return clause
		}
		at := next
		next++
		text, ok := spellClause(clause, values[at])
		if !ok {
			return clause
		}
		values[at] = text
		return "%s"
	})
	return []any{pattern, values}
}

// spellClause formats a number that no float64 holds. It leaves all else to the library.
func spellClause(clause string, v any) (string, bool) {
	n, isNumber := v.(json.Number)
	if !isNumber || fitsFloat(n) {
		return "", false
	}
	r, err := Rat(n)
	if err != nil {
		return "", false
	}
	match := formatClause.FindStringSubmatch(clause)
	precision, verb := match[1], match[2]
	switch {
	case verb == "d":
		return jsonval.Number(n), true
	case verb != "f":
		return "", false
	case precision == "":
		return r.FloatString(defaultPlaces), true
	}
	places, err := strconv.Atoi(precision)
	if err != nil || places > maxDigits {
		return "", false
	}
	return r.FloatString(places), true
}
