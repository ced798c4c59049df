package workflow

import (
	"crypto/sha256"
	"fmt"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/toolio"
	"github.com/tracebench/tracebench/trace"
)

// The name and the newest version of the file format.
const (
	Format  = "tracebench-workflow"
	Version = 2
)

// The names that expressions use besides those of nodes.
const (
	InputsVar = "inputs" // the inputs, by name
	StaticVar = "static" // the static context, by name
	ItemVar   = "item"   // the current element of for_each
	PageVar   = "page"   // the page just fetched
	CursorVar = "cursor" // the argument that fetched it
	NowVar    = "now"    // the request's wall clock, in seconds since 1970
)

// A Workflow does one recurring job. Every string described as an expression is CEL.
type Workflow struct {
	Format      string    `json:"format"`
	Version     int       `json:"version"`
	Name        string    `json:"name"`
	Description string    `json:"description,omitempty"`
	Patterns    []Pattern `json:"patterns,omitempty"`
	// Courtesies may stand around any pattern, which takes the place of their CourtesyGap.
	Courtesies []string `json:"courtesies,omitempty"`
	Inputs     []Input  `json:"inputs,omitempty"`
	Static     []Static `json:"static,omitempty"`
	Nodes      []Node   `json:"nodes"`
	Outputs    []Output `json:"outputs,omitempty"`
	Tools      []Tool   `json:"tools"`
	// Notes hold what orders nothing, such as suspected edges.
	Notes   []string `json:"notes,omitempty"`
	Support Support  `json:"support,omitzero"`
	// Lookalike is the similarity to Terms reached by recorded requests that
	// needed something else. A request must beat it to be routed here.
	Lookalike float64 `json:"lookalike,omitempty"`
	// Terms give, for each word stem, the share of this job's tasks whose request
	// had it, less that share among other tasks.
	Terms map[string]float64 `json:"terms,omitempty"`
}

// An Input is something that the user says.
type Input struct {
	Name string `json:"name"`
	// Type is a JSON Schema type, or empty for any.
	Type        string `json:"type,omitempty"`
	Description string `json:"description,omitempty"`
	// Slot says what part of a request the input stands for in a pattern.
	Slot string `json:"slot,omitempty"`
	// Phrases are those of a choice, in lower case.
	Phrases []string `json:"phrases,omitempty"`
	// Enum is an expression for the list of allowed values.
	Enum string `json:"enum,omitempty"`
	// An Optional input is null when the user does not give it.
	Optional bool    `json:"optional,omitempty"`
	Secret   bool    `json:"secret,omitempty"`
	Source   *Source `json:"source,omitempty"`
}

// A Source says where a recorded run shows its own answer to an input or a
// question. Running a workflow does not need it; testing one on recordings does.
type Source struct {
	// Tool is the call to look at, and Nth which of them, from 1; 0 is the last.
	Tool string `json:"tool,omitempty"`
	Nth  int    `json:"nth,omitempty"`
	// Arg is the path of keys to the answer in that call's arguments.
	Arg []string `json:"arg,omitempty"`
	// Prefix and Suffix are text around the answer in that argument.
	Prefix string `json:"prefix,omitempty"`
	Suffix string `json:"suffix,omitempty"`
	// Date is set when the user wrote that argument's day in their own way.
	Date bool `json:"date,omitempty"`
	// Each names arguments: the answer has an object of them for every call.
	Each []string `json:"each,omitempty"`
	// Together names arguments: the answer is the candidate that has their values, or null.
	Together []string `json:"together,omitempty"`
	// Field names a field of the output: the answer is the value of it that the user said.
	Field string `json:"field,omitempty"`
	// Number, from 1, picks one of the numbers in the request.
	Number int `json:"number,omitempty"`
}

// Static is a value that was looked up once, at build time.
type Static struct {
	Name string `json:"name"`
	// Expr is the value, as an expression with no variables.
	Expr string `json:"expr"`
	// From names the look-up that it replaces, and Scope where it was seen to hold.
	From  string `json:"from,omitempty"`
	Scope string `json:"scope,omitempty"`
}

// A Kind says what a node does.
type Kind string

// The kinds of node.
const (
	ToolNode      Kind = "TOOL"
	TransformNode Kind = "TRANSFORM"
	DecisionNode  Kind = "DECISION"
	LLMNode       Kind = "LLM"
	HumanNode     Kind = "HUMAN"
)

// A Node is one step. Other nodes name its value by its ID, and that is what
// orders them.
type Node struct {
	ID   string `json:"id"`
	Kind Kind   `json:"kind"`
	Tool string `json:"tool,omitempty"`
	// Label says why a call is kept if no data needs it: policy_required or unknown.
	Label string `json:"label,omitempty"`
	// Rule names the rule of a world model for which the node was added.
	Rule string `json:"rule,omitempty"`

	// ForEach is an expression for a list: the node runs once for each item, and
	// its value is the list of results, or with Keyed an object from item to
	// result. To a node with the same ForEach, it is the result for the same item.
	ForEach string `json:"for_each,omitempty"`
	Keyed   bool   `json:"keyed,omitempty"`
	// When is a condition. If it is false, the node is skipped and its value is null.
	When string `json:"when,omitempty"`
	// After lists nodes that come first, though no value of theirs is used.
	After []Order `json:"after,omitempty"`

	// Pages makes a TOOL node fetch every page. Its value is the list of them.
	Pages *Pages             `json:"pages,omitempty"`
	Args  map[string]Binding `json:"args,omitempty"`

	// Expr is the value of a TRANSFORM, or the condition of a DECISION.
	Expr string `json:"expr,omitempty"`
	// Escalate makes a DECISION that is false stop the run, with this reason.
	Escalate string `json:"escalate,omitempty"`
	Seen     *Seen  `json:"seen,omitempty"`

	// Question is what an LLM or a HUMAN node asks.
	Question string `json:"question,omitempty"`
	// Type is the JSON Schema type of an LLM node's answer, or empty for any.
	Type string `json:"type,omitempty"`
	// Candidates is an expression for the list of allowed answers, or of the
	// allowed elements if Type is array. Without it the question is open.
	Candidates string `json:"candidates,omitempty"`
	// OrStated also allows a value that is in the user's words.
	OrStated bool `json:"or_stated,omitempty"`
	// Optional allows the answer null. On a read, it makes the tool's error a null.
	Optional bool `json:"optional,omitempty"`
	// Context lists the nodes whose values are shown with the question.
	Context []string `json:"context,omitempty"`
	Source  *Source  `json:"source,omitempty"`

	// Confirms names the TOOL node whose calls a HUMAN node shows for approval.
	Confirms string `json:"confirms,omitempty"`
}

// Seen has the ids of traces in which a DECISION held, and in which it did not.
type Seen struct {
	For     []string `json:"for,omitempty"`
	Against []string `json:"against,omitempty"`
}

// An Order puts a node after another, for a reason.
type Order struct {
	Node string `json:"node"`
	Why  string `json:"why,omitempty"`
	// Rule names the rule of a world model for which the order was added.
	Rule string `json:"rule,omitempty"`
}

// Pages say how to walk a paged listing.
type Pages struct {
	// Arg is the argument that moves. Args may give it a first value.
	Arg string `json:"arg"`
	// More says whether to go on, and Next gives Arg's next value. Both are
	// expressions, which may use page and cursor.
	More string `json:"more"`
	Next string `json:"next"`
}

// A Class says where an argument comes from.
type Class string

// The classes of binding.
const (
	Constant      Class = "constant"
	UserInput     Class = "user_input"
	CopyEdge      Class = "copy_edge"
	TransformEdge Class = "transform_edge"
	Dynamic       Class = "llm_or_dynamic"
)

// Classes lists the classes, from the most certain to the least.
var Classes = []Class{Constant, UserInput, CopyEdge, TransformEdge, Dynamic}

// A Binding gives an argument its value.
type Binding struct {
	Class Class  `json:"class"`
	Expr  string `json:"expr"`
	// An Optional argument is left out when it is null. Any other null stops the run.
	Optional bool       `json:"optional,omitempty"`
	Evidence []Evidence `json:"evidence,omitempty"`
}

// Evidence supports one origin of an argument. It points to values and holds none.
type Evidence struct {
	// From is a tool and the path in its output.
	From string `json:"from"`
	// Seen counts the values found there, and Hard those for which the user's
	// words, static context, schema defaults and other outputs were excluded.
	Seen int `json:"seen"`
	Hard int `json:"hard"`
	// Example names a trace, and the producing and the consuming call in it.
	Example string `json:"example,omitempty"`
}

// An Output is a result that the workflow reports.
type Output struct {
	Name string `json:"name"`
	Type string `json:"type,omitempty"`
	Expr string `json:"expr"`
}

// A Tool is what a workflow assumes about something that it calls.
type Tool struct {
	Name   string       `json:"name"`
	Effect trace.Effect `json:"effect"`
	// Assumed is set when nothing declared the effect, which is then irreversible.
	Assumed bool `json:"assumed,omitempty"`
	// Fingerprint is empty when no schema was known.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Succeeds is the tool's test of success, a condition on output and args.
	Succeeds string `json:"succeeds,omitempty"`
	// Returns has the shapes of a write's results in the successful recordings.
	// Any other shape stops a run. If it is empty, none does.
	Returns []toolio.Shape `json:"returns,omitempty"`
}

// Support says what a workflow was learnt from.
type Support struct {
	Traces    int  `json:"traces"`
	Tasks     int  `json:"tasks"`
	Synthetic bool `json:"synthetic,omitempty"`
	// Examples are the ids of a few of the traces.
	Examples []string `json:"examples,omitempty"`
}

// Fingerprint identifies a tool's schemas. Rewording a description leaves it as it is.
func Fingerprint(t *trace.Tool) string {
	if t == nil || t.InputSchema == nil {
		return ""
	}
	schemas := jsonval.Clone([]any{t.InputSchema, t.OutputSchema})
	jsonval.Walk(schemas, func(path jsonval.Path, v any) bool {
		if part, ok := v.(map[string]any); ok && path.Name() != "properties" {
			delete(part, "description")
			delete(part, "title")
		}
		return true
	})
	return fmt.Sprintf("sha256:%.8x", sha256.Sum256([]byte(jsonval.Key(schemas))))
}

// Allows follows the question of an approval that confirms no one call, and lists the writes that wait for it.
const Allows = "A yes allows: "
