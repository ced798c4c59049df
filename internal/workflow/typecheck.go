package workflow

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"

	"github.com/tracebench/tracebench/internal/expr"
)

// A scope says which names an expression may use. The static context is always
// in it, except for the static context itself.
type scope struct {
	static, run bool
	loop        string
	paging      bool
}

// A typer checks expressions. What a tool returns has no declared type, so
// whatever is taken from it is checked only when the workflow runs.
type typer struct {
	*validator
	// known holds the types of inputs.X, static.X and one pass of each node.
	known map[string]*cel.Type
}

var anyObject = cel.MapType(cel.StringType, cel.DynType)

// anyNumber stands for a JSON number, which CEL sees as an int or a double.
var anyNumber = cel.OpaqueType("number")

func (v *validator) expressions() {
	t := typer{v, map[string]*cel.Type{}}
	for i, s := range v.w.Static {
		t.check(index("static", i)+".expr", s.Expr, scope{}, "")
		t.known[StaticVar+"."+s.Name] = cel.DynType
	}
	for i, in := range v.w.Inputs {
		t.known[InputsVar+"."+in.Name] = celType(in.Type, in.Optional)
		if in.Enum != "" {
			t.check(index("inputs", i)+".enum", in.Enum, scope{static: true}, "array")
		}
	}
	for _, n := range v.w.Nodes {
		kind := n.Type
		if n.Kind == DecisionNode {
			kind = "boolean"
		} else if n.Pages != nil {
			kind = "array"
		}
		t.known[n.ID] = celType(kind, n.Optional || n.When != "")
	}
	for i := range v.w.Nodes {
		t.node(index("nodes", i), &v.w.Nodes[i])
	}
	for i, out := range v.w.Outputs {
		t.check(index("outputs", i)+".expr", out.Expr, scope{static: true, run: true}, out.Type)
	}
}

func (t typer) node(path string, n *Node) {
	s := scope{static: true, run: true}
	if n.ForEach != "" {
		t.check(path+".for_each", n.ForEach, s, "array")
	}
	s.loop = n.ForEach
	if n.When != "" {
		t.check(path+".when", n.When, s, "boolean")
	}
	if n.Candidates != "" {
		t.check(path+".candidates", n.Candidates, s, "array")
	}
	if n.Expr != "" && n.Kind == DecisionNode {
		t.check(path+".expr", n.Expr, s, "boolean")
	} else if n.Expr != "" {
		t.check(path+".expr", n.Expr, s, "")
	}
	for _, name := range slices.Sorted(maps.Keys(n.Args)) {
		t.check(path+".args."+name+".expr", n.Args[name].Expr, s, "")
	}
	if n.Pages != nil {
		s.paging = true
		t.check(path+".pages.more", n.Pages.More, s, "boolean")
		t.check(path+".pages.next", n.Pages.Next, s, "")
	}
}

// celType gives up on a list or an object that may be null: CEL has no such type.
func celType(kind string, nullable bool) *cel.Type {
	scalar := map[string]*cel.Type{"string": cel.StringType, "integer": cel.IntType, "boolean": cel.BoolType}[kind]
	switch {
	case scalar != nil && nullable:
		return cel.NullableType(scalar)
	case scalar != nil:
		return scalar
	case kind == "number":
		return anyNumber
	case kind == "array" && !nullable:
		return cel.ListType(cel.DynType)
	case kind == "object" && !nullable:
		return anyObject
	}
	return cel.DynType
}

// check reports what is wrong with one expression, which must give the JSON type want.
func (t typer) check(path, source string, s scope, want string) {
	if strings.TrimSpace(source) == "" {
		t.add(path, "got nothing, want an expression")
		return
	}
	vars, before := map[string]*cel.Type{}, len(t.problems)
	for _, name := range expr.Names(source) {
		if of, _, field := strings.Cut(name, "."); field && (of != InputsVar && of != StaticVar || vars[of] == nil) {
			continue
		}
		typ, err := t.lookUp(name, s)
		if err != nil {
			t.add(path, "%v", err)
			continue
		}
		vars[name] = typ
	}
	if len(t.problems) > before {
		return
	}
	faults := faultsOf(source, vars, want)
	// A number is misused only if it fits as neither of CEL's numbers.
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		if vars[name] != anyNumber || len(faults) > 0 {
			continue
		}
		for _, as := range []*cel.Type{cel.IntType, cel.DoubleType} {
			trial := maps.Clone(vars)
			trial[name] = cel.NullableType(as)
			if faults = faultsOf(source, trial, want); len(faults) == 0 {
				break
			}
		}
	}
	for _, fault := range faults {
		t.add(path, "%s", fault)
	}
}

func (t typer) lookUp(name string, s scope) (*cel.Type, error) {
	n := t.w.Node(name)
	switch {
	case name == ItemVar && s.loop == "":
		return nil, fmt.Errorf("%s is bound only in a node with for_each, and not in for_each itself", name)
	case (name == PageVar || name == CursorVar) && !s.paging:
		return nil, fmt.Errorf("%s is bound only under pages", name)
	case name == StaticVar && !s.static, !s.run && (name == InputsVar || name == NowVar || n != nil):
		return nil, fmt.Errorf("%s has no value yet when this is evaluated", name)
	case name == InputsVar, name == StaticVar:
		return anyObject, nil
	case name == NowVar && n == nil:
		return cel.IntType, nil
	case slices.Contains(reservedIDs, name):
		return cel.DynType, nil
	case n != nil && n.ForEach != "" && n.ForEach != s.loop && n.Keyed:
		return anyObject, nil
	case n != nil && n.ForEach != "" && n.ForEach != s.loop:
		return cel.ListType(cel.DynType), nil
	case t.known[name] != nil:
		return t.known[name], nil
	case !expr.IsName(name) && !strings.Contains(name, "."): // One of CEL's types, as in type(x) == string.
		return cel.DynType, nil
	}
	return nil, fmt.Errorf("unbound name %q%s", name, hint(name, slices.Sorted(maps.Keys(t.known))))
}

func faultsOf(source string, vars map[string]*cel.Type, want string) []string {
	declared := map[string]*cel.Type{}
	for name, typ := range vars {
		if typ == anyNumber {
			typ = cel.DynType
		}
		if expr.IsName(name) || strings.Contains(name, ".") {
			declared[name] = typ
		}
	}
	got, faults := expr.Check(source, declared)
	numeric := func(kind string) bool { return kind == "integer" || kind == "number" }
	if len(faults) == 0 && got != "" && want != "" && got != want && (!numeric(got) || !numeric(want)) {
		return []string{fmt.Sprintf("got an expression of type %s, want %s", got, want)}
	}
	return faults
}
