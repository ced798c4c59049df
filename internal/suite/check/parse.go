package check

import (
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/jsonval"
)

// Parse reads a check. An error gives its column.
func Parse(source string) (*Expr, error) { return parse(source, (*parser).check) }

// ParsePattern reads call(...), or a tool's name in quotes.
func ParsePattern(source string) (Pattern, error) { return parse(source, (*parser).pattern) }

func parse[T any](source string, read func(*parser, *expr.Expr) T) (none T, err error) {
	tree, err := expr.Parse(source)
	if err != nil {
		return none, err
	}
	p := &parser{}
	if result := read(p, tree); p.err == nil {
		return result, nil
	}
	return none, p.err
}

// A parser keeps the first problem that it meets.
type parser struct{ err error }

func (p *parser) fail(e *expr.Expr, want string) {
	if p.err != nil {
		return
	}
	got := fmt.Sprintf("%s with %d arguments", e.Op, len(e.Args))
	switch {
	case e.Op == expr.OpVar:
		got = "the name " + e.Name
	case e.Op == expr.OpLiteral:
		got = "a value of type " + jsonval.Kind(e.Value)
	case e.Op[0] == '@':
		got = "something else"
	}
	p.err = &expr.SyntaxError{Column: e.Column, Message: fmt.Sprintf("got %s, want %s", got, want)}
}

// function names what e calls. A method's name starts with a dot.
func function(e *expr.Expr) Op {
	if e.Method {
		return "." + Op(e.Op)
	}
	return Op(e.Op)
}

func (p *parser) check(e *expr.Expr) *Expr {
	switch op := function(e); {
	case op == OpAnd || op == OpOr:
		return p.chain(op, e.Args)
	case op == OpCall || op == ".except":
		return &Expr{Op: OpCall, Call: p.pattern(e)}
	case op == OpBefore && len(e.Args) == 2:
		return &Expr{Op: op, First: p.pattern(e.Args[0]), Call: p.pattern(e.Args[1])}
	case (op == OpNever || op == OpOnce || op == OpConfirmed) && len(e.Args) == 1:
		return &Expr{Op: op, Call: p.pattern(e.Args[0])}
	}
	p.fail(e, "call(TOOL, ARGS), never(CALL), once(CALL), confirmed(CALL), before(CALL, CALL), && or ||")
	return &Expr{}
}

func (p *parser) chain(op Op, args []*expr.Expr) *Expr {
	all := &Expr{Op: op}
	for _, arg := range args {
		if part := p.check(arg); part.Op == op {
			all.Args = append(all.Args, part.Args...)
		} else {
			all.Args = append(all.Args, part)
		}
	}
	return all
}

func (p *parser) pattern(e *expr.Expr) (pattern Pattern) {
	switch op := function(e); {
	case e.Op == expr.OpLiteral:
		pattern.Tool = p.text(e)
	case op == OpCall && len(e.Args) == 1:
		pattern.Tool = p.text(e.Args[0])
	case op == OpCall && len(e.Args) == 2:
		pattern = Pattern{Tool: p.text(e.Args[0]), Args: p.args(e.Args[1])}
	case op == ".except" && len(e.Args) > 1:
		pattern = p.pattern(e.Args[0])
		for _, arg := range e.Args[1:] {
			pattern.Except = append(pattern.Except, p.args(arg))
		}
	default:
		p.fail(e, `call("tool") or call("tool", {"argument": value})`)
	}
	return pattern
}

func (p *parser) text(e *expr.Expr) string {
	s, ok := e.Value.(string)
	if !ok {
		p.fail(e, "a name in quotes")
	}
	return s
}

func (p *parser) args(e *expr.Expr) Args { return object(p, e, p.value) }

func object[T any](p *parser, e *expr.Expr, read func(*expr.Expr) T) map[string]T {
	if e.Op != expr.OpObject {
		p.fail(e, `{"argument": value}`)
		return nil
	}
	fields := map[string]T{}
	for pair := range slices.Chunk(e.Args, 2) {
		key := p.text(pair[0])
		if _, twice := fields[key]; twice {
			p.fail(pair[0], "each key once")
		}
		fields[key] = read(pair[1])
	}
	return fields
}

func (p *parser) value(e *expr.Expr) Value {
	switch op := function(e); {
	case op == "any" && len(e.Args) == 0:
		return Value{}
	case op == "not", op == "one_of" && len(e.Args) > 0:
		return Value{In: p.literals(e.Args), Not: op == "not"}
	}
	return Is(p.literal(e))
}

func (p *parser) literals(list []*expr.Expr) []any {
	values := make([]any, len(list))
	for i, e := range list {
		values[i] = p.literal(e)
	}
	return values
}

func (p *parser) literal(e *expr.Expr) any {
	switch {
	case e.Op == expr.OpList:
		return p.literals(e.Args)
	case e.Op == expr.OpObject:
		return object(p, e, p.literal)
	case e.Op == expr.OpLiteral && expr.IsJSON(e.Value):
		return e.Value
	}
	p.fail(e, "a JSON value or, for a whole argument, any(), one_of(...) or not(...)")
	return nil
}
