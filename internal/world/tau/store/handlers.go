package store

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/world"
)

// Refuse returns a tool's refusal, worded as the recordings word one.
func Refuse(format string, args ...any) error {
	return world.Refuse("Error: " + fmt.Sprintf(format, args...))
}

// Lookup returns the tool that gives the record whose id is the argument NOUN_id.
func Lookup(table, noun string) Handler {
	return func(tx *Tx, args Object) (any, error) {
		if record := tx.Get(table, Str(args[noun+"_id"])); record != nil {
			return record, nil
		}
		return nil, Refuse("%s not found", noun)
	}
}

// Always returns the tool that has one answer and no effect.
func Always(answer any) Handler {
	return func(*Tx, Object) (any, error) { return answer, nil }
}

var numeral = regexp.MustCompile(`[0-9.]+`)

// Calculate is the tool that works out its argument "expression". It answers
// with a number, rounded to two places and showing at least one.
func Calculate(_ *Tx, args Object) (any, error) {
	source := Str(args["expression"])
	if strings.Trim(source, "0123456789+-*/(). ") != "" {
		return nil, Refuse("invalid characters in expression")
	}
	// CEL would divide integers without a remainder.
	source = numeral.ReplaceAllStringFunc(source, func(n string) string {
		whole, fraction, _ := strings.Cut(n, ".")
		return whole + "." + fraction + "0"
	})
	v, err := expr.Eval(source, func(string) (any, bool) { return nil, false })
	n, ok := jsonval.AsFloat(v)
	// To CEL, // starts a comment.
	if err != nil || !ok || strings.Contains(source, "//") {
		return nil, Refuse("the expression has no value")
	}
	text := strconv.FormatFloat(Num(Cents(n)), 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return json.Number(text), nil
}
