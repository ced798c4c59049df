package policy

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/jsonval"
)

// subset has the operators that a policy may use: the solver knows all about these.
var subset = []expr.Op{
	expr.OpNot, expr.OpAnd, expr.OpOr, expr.OpIf, expr.OpEq, expr.OpNe, expr.OpIn,
	expr.OpLt, expr.OpLe, expr.OpGt, expr.OpGe, expr.OpAdd, expr.OpSub, expr.OpMul, expr.OpSize,
}

// roots are the names under which a policy finds the parts of a call.
var roots = map[string]expr.Op{"args": expr.OpArg, "output": expr.OpOutput}

// A checker gives every part of an expression its type, within the scope of one tool.
type checker struct {
	m      *Model
	tool   *Tool
	output bool // whether the call has returned
	bad    *expr.SyntaxError
}

// ParseCondition reads a requirement of one of the model's tools.
func (m *Model) ParseCondition(tool *Tool, source string) (*expr.Expr, error) {
	e, bad := checker{m: m, tool: tool}.parse(source, &Var{Type: expr.Bool})
	if bad != nil {
		return nil, bad
	}
	return e, nil
}

func (c checker) parse(source string, into *Var) (*expr.Expr, *expr.SyntaxError) {
	tree, err := expr.Parse(source)
	if bad, ok := errors.AsType[*expr.SyntaxError](err); ok {
		return nil, &expr.SyntaxError{Column: bad.Column, Message: "not valid CEL: " + bad.Message}
	}
	e := c.convert(tree)
	if into != nil {
		c.adapt(e, e, into)
		c.want(e, e, into.Type)
	} else if e.Type == expr.List {
		c.fail(e, "got a list, want its size or one of its elements")
	}
	return e, c.bad
}

// fail returns a stand-in, so that checking can run to its end.
func (c *checker) fail(at *expr.Expr, format string, args ...any) *expr.Expr {
	if c.bad == nil {
		c.bad = &expr.SyntaxError{Column: at.Column, Message: fmt.Sprintf(format, args...)}
	}
	return &expr.Expr{Op: expr.OpLiteral, Type: expr.Bool, Value: false}
}

func (c *checker) outside(at *expr.Expr, what string) *expr.Expr {
	const allowed = "comparisons, !, &&, ||, ?:, +, -, * by a literal, in [literals] or size"
	return c.fail(at, "%s is outside the subset that can be encoded; want %s", what, allowed)
}

func (c *checker) want(at, e *expr.Expr, t expr.Type) {
	got, want := e.Type.Sort(), t.Sort()
	if got != want && (want != expr.Number || got != expr.Int) {
		c.fail(at, "got %s of type %s, want %s", e, got, want)
	}
}

// convert returns a typed copy of a tree.
func (c *checker) convert(e *expr.Expr) *expr.Expr {
	if root, path, ok := pathOf(e); ok {
		return c.field(e, root, path)
	}
	switch e.Op {
	case expr.OpLiteral:
		return c.literal(e)
	case expr.OpVar:
		if e.Name == "confirmed" {
			return &expr.Expr{Op: expr.OpConfirmed, Type: expr.Bool, Column: e.Column}
		}
		return c.variable(e, nil)
	case expr.OpIndex:
		if e.Args[0].Op != expr.OpVar {
			return c.outside(e, "a computed index into a list")
		}
		return c.variable(e.Args[0], e.Args[1])
	case expr.OpField:
		return c.fail(e, "got the field %q of something else, want fields of args or output alone", e.Name)
	case expr.OpList, expr.OpObject:
		return c.outside(e, "a list or map literal here")
	}
	if !slices.Contains(subset, e.Op) || e.Op == expr.OpSize && len(e.Args) != 1 {
		return c.outside(e, describe(e))
	}
	typed := &expr.Expr{Op: e.Op, Type: expr.Bool, Column: e.Column}
	for i, arg := range e.Args {
		if e.Op == expr.OpIn && i == 1 {
			typed.Args = append(typed.Args, c.options(e, typed.Args[0]))
		} else {
			typed.Args = append(typed.Args, c.convert(arg))
		}
	}
	c.operands(typed)
	return typed
}

func describe(e *expr.Expr) string {
	switch name := strings.TrimPrefix(string(e.Op), "@"); {
	case e.Binds() || e.Op == expr.OpHas:
		return "the macro " + name
	case e.Op == expr.OpNegate:
		return "the operator -"
	case isIdentifier(name):
		return "the function " + name
	}
	return "the operator " + string(e.Op)
}

func (c *checker) literal(e *expr.Expr) *expr.Expr {
	typed := *e
	switch e.Value.(type) {
	case bool:
		typed.Type = expr.Bool
	case string:
		typed.Type = expr.ID
	case json.Number:
	case nil:
		return c.outside(e, "a literal of type null_type")
	default:
		return c.outside(e, "a literal of type bytes")
	}
	return &typed
}

// pathOf reads a chain of fields and literal indexes that starts at args or output.
func pathOf(e *expr.Expr) (root string, path jsonval.Path, ok bool) {
	var step jsonval.Step
	switch {
	case e.Op == expr.OpVar:
		return e.Name, nil, roots[e.Name] != ""
	case e.Op == expr.OpField:
		step.Key = e.Name
	case e.Op == expr.OpIndex && e.Args[1].Type == expr.Int:
		index, err := strconv.Atoi(e.Args[1].String())
		if err != nil || index < 0 {
			return "", nil, false
		}
		step = jsonval.Step{Index: index, InList: true}
	case e.Op == expr.OpIndex && jsonval.Kind(e.Args[1].Value) == "string":
		step.Key = e.Args[1].Value.(string)
	default:
		return "", nil, false
	}
	root, path, ok = pathOf(e.Args[0])
	return root, append(path, step), ok
}

func (c *checker) field(at *expr.Expr, root string, path jsonval.Path) *expr.Expr {
	e := &expr.Expr{Op: roots[root], Path: path, Column: at.Column}
	fields := c.tool.Args
	if e.Op == expr.OpOutput {
		fields = c.tool.Output
	}
	if e.Op == expr.OpOutput && !c.output {
		return c.fail(at, "got output in a requirement, want only what is known before the call")
	}
	alike := func(a, b jsonval.Step) bool { return a.Key == b.Key && a.InList == b.InList }
	for _, f := range fields {
		if slices.EqualFunc(f.Path, path, alike) {
			e.Type = f.Type
			return e
		}
	}
	known := names(fields, func(f Field) string { return (&expr.Expr{Op: e.Op, Path: f.Path}).String() })
	return c.fail(at, "got %s, want a field declared under the tool's `%s`%s", e, root, hint(e.String(), known))
}

// declared returns the declaration of a variable or field, or nil.
func (c *checker) declared(e *expr.Expr) *Var {
	switch e.Op {
	case expr.OpVar, expr.OpEntry:
		return c.m.Var(e.Name)
	case expr.OpArg, expr.OpOutput:
		return &Var{Type: e.Type}
	}
	return nil
}

func (c *checker) variable(at, key *expr.Expr) *expr.Expr {
	v := c.m.Var(at.Name)
	switch {
	case v == nil:
		known := names(c.m.State, func(v *Var) string { return v.Name })
		return c.fail(at, "got %q, want a variable listed under `state`%s", at.Name, hint(at.Name, known))
	case v.Map && key == nil:
		return c.fail(at, "got the whole map %s, want one entry, as in %[1]s[args.id]", at.Name)
	case key == nil:
		return &expr.Expr{Op: expr.OpVar, Type: v.Type, Name: at.Name, Column: at.Column}
	case !v.Map:
		return c.fail(at, "got an index on the %s %s, want a map", v.Type, at.Name)
	}
	key = c.convert(key)
	c.adapt(key, key, &Var{Type: expr.ID})
	c.want(key, key, expr.ID)
	return &expr.Expr{Op: expr.OpEntry, Type: v.Type, Name: at.Name, Args: []*expr.Expr{key}, Column: at.Column}
}

// options converts the list after `in`, each element of which must suit value.
func (c *checker) options(in, value *expr.Expr) *expr.Expr {
	const notLiterals = "`in` anything but a list of literals"
	if in.Args[1].Op != expr.OpList || len(in.Args[1].Args) == 0 {
		return c.outside(in, notLiterals)
	}
	list := &expr.Expr{Op: expr.OpList, Type: expr.List}
	for _, option := range in.Args[1].Args {
		option = c.convert(option)
		c.unify(option, value, option)
		if option.Op != expr.OpLiteral {
			c.outside(option, notLiterals)
		}
		list.Args = append(list.Args, option)
	}
	return list
}

// operands checks the types of e's parts, and sets its own.
func (c *checker) operands(e *expr.Expr) {
	all := func(t expr.Type) {
		for _, arg := range e.Args {
			c.want(arg, arg, t)
		}
	}
	switch e.Op {
	case expr.OpIn:
	case expr.OpNot, expr.OpAnd, expr.OpOr:
		all(expr.Bool)
	case expr.OpSize:
		all(expr.List)
		e.Type = expr.Int
	case expr.OpEq, expr.OpNe:
		c.unify(e.Args[1], e.Args[0], e.Args[1])
	case expr.OpIf:
		c.want(e.Args[0], e.Args[0], expr.Bool)
		e.Type = c.unify(e.Args[2], e.Args[1], e.Args[2])
	case expr.OpAdd, expr.OpSub, expr.OpMul:
		all(expr.Number)
		e.Type = c.unify(e, e.Args[0], e.Args[1])
		if e.Op == expr.OpMul && e.Args[0].Op != expr.OpLiteral && e.Args[1].Op != expr.OpLiteral {
			c.outside(e, "a product of two variables")
		}
	default:
		c.unify(e, e.Args[0], e.Args[1])
		all(expr.Number)
	}
}

// unify returns the type that two operands share.
func (c *checker) unify(at, a, b *expr.Expr) expr.Type {
	c.adapt(at, a, c.declared(b))
	c.adapt(at, b, c.declared(a))
	if a.Type == expr.List {
		c.fail(at, "got the list %s, want its size or one of its elements", a)
	}
	if a.Type.Sort() == expr.Int && b.Type == expr.Number {
		return expr.Number
	}
	c.want(at, b, a.Type)
	return a.Type.Sort()
}

// adapt reads a literal as the id, enum or time that it meets.
func (c *checker) adapt(at, e *expr.Expr, v *Var) {
	text, ok := jsonval.Scalar(e.Value)
	switch {
	case !ok || v == nil:
	case len(v.Values) > 0 && !slices.Contains(v.Values, text):
		c.fail(at, "got %q, want a value of %s%s", text, v.Name, hint(text, v.Values))
	case v.Type.Sort() == expr.ID && e.Type == expr.Int:
		e.Type, e.Value = expr.ID, text
	case v.Type == expr.Time && e.Type == expr.ID:
		_, isCount := expr.AsNumber(text)
		if _, err := expr.Read(text, expr.Time); err != nil || isCount {
			c.fail(at, "got %q, want a time such as 2031-04-03 or 2031-04-03T15:00:00", text)
		}
		e.Type = expr.Time
	}
}

func isIdentifier(s string) bool {
	for i, c := range s {
		if c != '_' && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return s != "" && s != "in" && s != "true" && s != "false" && s != "null"
}
