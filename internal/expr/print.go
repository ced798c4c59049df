package expr

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"

	"github.com/tracebench/tracebench/internal/jsonval"
)

var (
	identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	keywords   = strings.Fields(`true false null in as break const continue else for function if import let loop
		package namespace return var void while`)
	typeNames = strings.Fields(`int uint double bool string bytes list map type dyn null_type`)
)

// IsName reports whether s can name a variable.
func IsName(s string) bool { return isField(s) && !slices.Contains(typeNames, s) }

func isField(s string) bool { return identifier.MatchString(s) && !slices.Contains(keywords, s) }

// Field returns the source for a field of an object. Any key stays text.
func Field(object, key string) string {
	if IsName(key) || key == "type" {
		return object + "." + key
	}
	return object + "[" + strconv.Quote(key) + "]"
}

// Literal returns the source for a JSON value.
func Literal(v any) string {
	var parts []string
	switch v := v.(type) {
	case string:
		return strconv.Quote(v)
	case json.Number:
		if !fitsSyntax(v) {
			return "number(" + strconv.Quote(string(v)) + ")"
		}
	case types.Bytes:
		return "b" + strconv.Quote(string(v))
	case []any:
		for _, item := range v {
			parts = append(parts, Literal(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, key := range jsonval.Keys(v) {
			parts = append(parts, strconv.Quote(key)+": "+Literal(v[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return jsonval.Text(v)
}

// fitsSyntax reports whether CEL's parser takes n as a literal.
func fitsSyntax(n json.Number) bool {
	_, err := n.Int64()
	if strings.ContainsAny(string(n), ".eE") {
		_, err = n.Float64()
	}
	return err == nil
}

// The levels at which forms bind, loosest first.
const (
	levelIf = iota + 1
	levelOr
	levelAnd
	levelCompare
	levelAdd
	levelMultiply
	levelUnary
	levelSelect
)

var levels = map[Op]int{
	OpIf: levelIf, OpOr: levelOr, OpAnd: levelAnd,
	OpEq: levelCompare, OpNe: levelCompare, OpIn: levelCompare,
	OpLt: levelCompare, OpLe: levelCompare, OpGt: levelCompare, OpGe: levelCompare,
	OpAdd: levelAdd, OpSub: levelAdd, OpMul: levelMultiply, OpDiv: levelMultiply, OpMod: levelMultiply,
	OpNot: levelUnary, OpNegate: levelUnary,
}

// String returns source that parses to the same tree.
func (e *Expr) String() string {
	level := levels[e.Op]
	switch e.Op {
	case OpNot:
		return "!" + e.Args[0].operand(levelSelect)
	case OpNegate:
		return "-" + e.Args[0].operand(levelSelect)
	case OpIf:
		return e.Args[0].operand(level+1) + " ? " + e.Args[1].operand(level+1) + " : " + e.Args[2].operand(level)
	case OpAnd, OpOr:
		return e.Args[0].operand(level) + " " + string(e.Op) + " " + e.Args[1].operand(level)
	}
	if level > 0 {
		return e.Args[0].operand(level) + " " + string(e.Op) + " " + e.Args[1].operand(level+1)
	}
	return e.primary()
}

// operand puts in parentheses what binds more loosely than its surroundings.
func (e *Expr) operand(atLeast int) string {
	text := e.String()
	level, isOperator := levels[e.Op]
	if _, isNumber := e.Value.(json.Number); isNumber {
		level, isOperator = levelUnary, true
	}
	if isOperator && level < atLeast {
		return "(" + text + ")"
	}
	return text
}

// primary prints a form that needs no parentheses.
func (e *Expr) primary() string {
	switch e.Op {
	case OpLiteral:
		return e.literal()
	case OpVar:
		return e.Name
	case OpEntry:
		return e.Name + "[" + e.Args[0].String() + "]"
	case OpArg, OpOutput, OpConfirmed:
		return Select(&Expr{Op: OpVar, Name: string(e.Op[1:])}, e.Path).String()
	case OpField:
		return e.Args[0].operand(levelSelect) + "." + e.Name
	case OpHas:
		return "has(" + e.Args[0].operand(levelSelect) + "." + e.Name + ")"
	case OpIndex:
		return e.Args[0].operand(levelSelect) + "[" + e.Args[1].String() + "]"
	case OpList:
		return "[" + joined(e.Args) + "]"
	case OpObject:
		var entries []string
		for pair := range slices.Chunk(e.Args, 2) {
			entries = append(entries, pair[0].String()+": "+pair[1].String())
		}
		return "{" + strings.Join(entries, ", ") + "}"
	}
	if !e.Method {
		return string(e.Op) + "(" + joined(e.Args) + ")"
	}
	args := joined(e.Args[1:])
	if e.Binds() {
		args = e.Name + ", " + args
	}
	return e.Args[0].operand(levelSelect) + "." + string(e.Op) + "(" + args + ")"
}

func (e *Expr) literal() string {
	text := Literal(e.Value)
	n, isNumber := e.Value.(json.Number)
	if isNumber && e.Type == Number && text == string(n) && !strings.ContainsAny(text, ".eE") {
		return text + ".0"
	}
	return text
}

func joined(list []*Expr) string {
	parts := make([]string, len(list))
	for i, e := range list {
		parts[i] = e.String()
	}
	return strings.Join(parts, ", ")
}
