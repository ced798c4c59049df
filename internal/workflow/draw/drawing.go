package draw

import (
	"github.com/tracebench/tracebench/internal/policy/verify"
)

// A Drawing is what a report shows of a workflow. It leaves out constant
// arguments and the values of static context.
type Drawing struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Dataset is set where a result has the workflows of several.
	Dataset   string `json:"dataset,omitempty"`
	Synthetic bool   `json:"synthetic"`
	// Traces counts those that the workflow was learnt from.
	Traces int `json:"traces"`
	// Nodes come after all that they need, and Edges in the order of their To.
	Nodes []DrawnNode `json:"nodes"`
	Edges []DrawnEdge `json:"edges"`
	// Verification is set if the workflow was held against a policy.
	Verification *verify.Verification `json:"verification,omitempty"`
}

// A DrawnNode is a step of a workflow, or an input or static context.
type DrawnNode struct {
	ID string `json:"id"`
	// Kind is a step's kind, such as TOOL, and empty for what is given.
	Kind string `json:"kind,omitempty"`
	// Details are the lines under the ID.
	Details      []string `json:"details,omitempty"`
	Irreversible bool     `json:"irreversible,omitempty"`
	// Rule names the rule of a policy for which the node was added.
	Rule string `json:"rule,omitempty"`
}

// A DrawnEdge says that the node To needs the node From.
type DrawnEdge struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Label string `json:"label,omitempty"`
	// Ordering is set when no value passes.
	Ordering bool `json:"ordering,omitempty"`
	// Rule names the rule of a policy for which the edge was added.
	Rule string `json:"rule,omitempty"`
	// Evidence says in sentences why the edge is there.
	Evidence []string `json:"evidence"`
}
