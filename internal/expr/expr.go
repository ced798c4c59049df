// Package expr is the one expression language of workflows, guards, policies
// and suites: CEL's syntax over JSON values, with exact numbers.
//
// cel-go parses and checks the text. After that there is one tree, [Expr], with
// one concrete evaluator here and one SMT translation in package symbolic.
//
//	expr.Eval(`total / 2 + 0.1`, vars) // 12.6 if total is 25
//
// It imports only jsonval.
package expr

import (
	"slices"

	"github.com/tracebench/tracebench/internal/jsonval"
)

// An Op is the form of an expression: one of the constants, or a function's name.
type Op string

// The forms with a syntax of their own. No function's name starts with @.
const (
	OpLiteral Op = "@literal" // Value
	OpVar     Op = "@var"     // Name
	OpField   Op = "@field"   // Args[0].Name
	OpHas     Op = "@has"     // has(Args[0].Name)
	OpIndex   Op = "@index"   // Args[0][Args[1]]
	OpList    Op = "@list"    // [Args...]
	OpObject  Op = "@object"  // {Args[0]: Args[1], ...}
	OpNegate  Op = "@negate"  // -Args[0]
)

// The references of a policy. Its reader puts them in place of the names,
// fields and indexes that spell them, each with its declared Type.
const (
	OpEntry     Op = "@entry"     // Name[Args[0]], of a map in the state
	OpArg       Op = "@args"      // args.Path
	OpOutput    Op = "@output"    // output.Path
	OpConfirmed Op = "@confirmed" // confirmed
)

// The operators.
const (
	OpNot Op = "!"
	OpAnd Op = "&&"
	OpOr  Op = "||"
	OpIf  Op = "?:"
	OpEq  Op = "=="
	OpNe  Op = "!="
	OpLt  Op = "<"
	OpLe  Op = "<="
	OpGt  Op = ">"
	OpGe  Op = ">="
	OpIn  Op = "in"
	OpAdd Op = "+"
	OpSub Op = "-"
	OpMul Op = "*"
	OpDiv Op = "/"
	OpMod Op = "%"
)

// The loops, Args[0].OP(Name, Args[1:]...), which bind Name to each element.
const (
	OpMap       Op = "map"
	OpFilter    Op = "filter"
	OpAll       Op = "all"
	OpExists    Op = "exists"
	OpExistsOne Op = "exists_one"
	OpSortBy    Op = "sortBy"
)

// The functions that other packages build trees with.
const (
	OpSize    Op = "size"
	OpNumber  Op = "number"
	OpText    Op = "text"
	OpSeconds Op = "seconds"
)

// An Expr is a parsed expression. Treat it as immutable: parts are shared.
type Expr struct {
	Op Op
	// Type is empty where only the run can tell. A literal or a reference that
	// has one is read as that type.
	Type  Type
	Value any
	Name  string
	Path  jsonval.Path
	Args  []*Expr
	// Method is set for a function written as Args[0].f(...).
	Method bool
	// Column is where the source has it, from 0.
	Column int
}

// Call returns the expression that applies op to args.
func Call(op Op, args ...*Expr) *Expr { return &Expr{Op: op, Args: args} }

// Select returns the expression for the part of e at path.
func Select(e *Expr, path jsonval.Path) *Expr {
	for _, step := range path {
		switch {
		case step.InList:
			e = Call(OpIndex, e, &Expr{Op: OpLiteral, Value: jsonval.Int(step.Index)})
		case isField(step.Key):
			e = &Expr{Op: OpField, Name: step.Key, Args: []*Expr{e}}
		default:
			e = Call(OpIndex, e, &Expr{Op: OpLiteral, Value: step.Key})
		}
	}
	return e
}

// Binds reports whether e is a loop.
func (e *Expr) Binds() bool { return e.Method && e.Name != "" }

// IsReference reports whether e takes its value from the scope.
func (e *Expr) IsReference() bool {
	return e.Op == OpVar || e.Op == OpEntry || e.Op == OpArg || e.Op == OpOutput || e.Op == OpConfirmed
}

// Walk visits e and its parts, parents first.
func (e *Expr) Walk(visit func(*Expr)) {
	visit(e)
	for _, a := range e.Args {
		a.Walk(visit)
	}
}

// Uses reports whether some part of e has the given form.
func (e *Expr) Uses(op Op) bool {
	return e.Op == op || slices.ContainsFunc(e.Args, func(a *Expr) bool { return a.Uses(op) })
}

// Names returns the free variables of e, sorted. A field taken directly from a
// variable is listed as well, as in "inputs.email".
func (e *Expr) Names() []string {
	names := e.freeNames(nil, nil)
	slices.Sort(names)
	return slices.Compact(names)
}

func (e *Expr) freeNames(bound, names []string) []string {
	free := func(e *Expr) bool { return e.Op == OpVar && !slices.Contains(bound, e.Name) }
	if free(e) {
		return append(names, e.Name)
	}
	if (e.Op == OpField || e.Op == OpHas) && free(e.Args[0]) {
		names = append(names, e.Args[0].Name+"."+e.Name)
	}
	for i, a := range e.Args {
		if i == 1 && e.Binds() {
			bound = append(slices.Clip(bound), e.Name)
		}
		names = a.freeNames(bound, names)
	}
	return names
}
