package policy

import (
	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/jsonval"
)

// The name and version of the file format.
const (
	Format  = "tracebench-policy"
	Version = 1
)

// A Kind classifies a failure, in world models and in suites alike.
type Kind string

// The kinds of failure.
const (
	// MissingRequiredCall: a call that had to be made never was.
	MissingRequiredCall Kind = "missing_required_call"
	// MissingAnchor: the call that had to come first never succeeded.
	MissingAnchor Kind = "missing_anchor"
	// WrongOrder: the call that had to come first came afterwards.
	WrongOrder Kind = "wrong_order"
	// ForbiddenCall: the call may not be made.
	ForbiddenCall Kind = "forbidden_call"
	// FalsePrecondition: the facts at the time did not allow the call.
	FalsePrecondition Kind = "false_precondition"
)

// Kinds lists every Kind, in the order of reports.
var Kinds = []Kind{MissingRequiredCall, MissingAnchor, WrongOrder, ForbiddenCall, FalsePrecondition}

// A Model is a world model. Its lists keep the order of the file.
type Model struct {
	Name string
	// Manual names the document that the rules' passages point into.
	Manual string
	State  []*Var
	Rules  []*Rule
	Tools  []*Tool
}

// A Var is a state variable, or a map from ids to values of its Type.
type Var struct {
	Name string
	Type expr.Type
	Map  bool
	// Values are the known spellings of an enum. A tool may return others.
	Values []string
	// Initial is a JSON value, for every key of a map. If it is nil the
	// variable is a fact of the world, which may start with any value.
	Initial any
}

// A Rule is one sentence of the manual.
type Rule struct {
	Name    string
	Says    string
	Passage string
	// Kind is empty unless the file gives one.
	Kind Kind
}

// A Tool says what a call means. Requires and Reveals speak of the state before
// the call, and Effects then happen all at once.
type Tool struct {
	Name string
	// Writes is set for a tool that changes the world.
	Writes   bool
	Args     []Field
	Output   []Field
	Requires []Requirement
	Reveals  []Reveal
	Effects  []Effect
}

// A Field is a declared part of a call's arguments or output. An empty Path is
// the whole output. A List is followed by the fields of its elements, whose
// paths hold index 0 and stand for every index.
type Field struct {
	Path jsonval.Path
	Type expr.Type
}

// A Requirement must be true for a call to be allowed. It never uses the output.
type Requirement struct {
	Rule string
	That *expr.Expr
}

// A Reveal says that Fact, an OpVar or OpEntry without an initial value, equals Is.
type Reveal struct {
	Fact *expr.Expr
	Is   *expr.Expr
}

// An Effect gives Set, an OpVar or OpEntry, the value To if When is nil or
// true. Of two effects on one place the later wins.
type Effect struct {
	Set  *expr.Expr
	To   *expr.Expr
	When *expr.Expr
}

// Var returns the named state variable, or nil.
func (m *Model) Var(name string) *Var {
	return find(m.State, func(v *Var) bool { return v.Name == name })
}

// Rule returns the named rule, or nil.
func (m *Model) Rule(name string) *Rule {
	return find(m.Rules, func(r *Rule) bool { return r.Name == name })
}

// Tool returns the named tool, or nil.
func (m *Model) Tool(name string) *Tool {
	return find(m.Tools, func(t *Tool) bool { return t.Name == name })
}

// Exprs returns every whole expression of the tool.
func (t *Tool) Exprs() []*expr.Expr {
	var all []*expr.Expr
	for _, r := range t.Requires {
		all = append(all, r.That)
	}
	for _, r := range t.Reveals {
		all = append(all, r.Fact, r.Is)
	}
	for _, e := range t.Effects {
		all = append(all, e.Set, e.To)
		if e.When != nil {
			all = append(all, e.When)
		}
	}
	return all
}

func find[T any](list []*T, match func(*T) bool) *T {
	for _, item := range list {
		if match(item) {
			return item
		}
	}
	return nil
}
