package verify

// A Verification says whether one workflow keeps to a policy.
type Verification struct {
	Name string `json:"name"`
	// File is the workflow's path, if it has one.
	File string `json:"file,omitempty"`
	// Verdict is on the workflow as the command left it, and Before as it found it.
	Verdict Verdict `json:"verdict"`
	Before  Verdict `json:"before"`
	// Reason says why the verdict is unknown, or why no repair was found.
	Reason string `json:"reason,omitempty"`
	// Bound is the length of the longest lists that were searched for a counterexample.
	Bound        int      `json:"bound"`
	UnknownTools []string `json:"unknown_tools,omitempty"`
	// Broken names every rule that the workflow could break as it was found.
	// Counterexamples has a run for each, and Counterexample is the first of those.
	Broken          []string          `json:"broken,omitempty"`
	Counterexample  *Counterexample   `json:"counterexample,omitempty"`
	Counterexamples []*Counterexample `json:"counterexamples,omitempty"`
	Additions       []Addition        `json:"additions,omitempty"`
}

// Runs returns every counterexample. A stored result may hold only the first.
func (v Verification) Runs() []*Counterexample {
	if len(v.Counterexamples) == 0 && v.Counterexample != nil {
		return []*Counterexample{v.Counterexample}
	}
	return v.Counterexamples
}

// An Addition is something that a repair put in a workflow.
type Addition struct {
	Kind AdditionKind `json:"kind"`
	Rule string       `json:"rule"`
	// Node is the new node, or for an order the one that now comes first.
	Node string `json:"node"`
	// Before is the node that now waits for it.
	Before string `json:"before"`
	// Detail is a read's call or a guard's condition.
	Detail string `json:"detail,omitempty"`
}

// An AdditionKind says what a repair added.
type AdditionKind string

// The kinds of addition.
const (
	AddedOrder        AdditionKind = "order"
	AddedRead         AdditionKind = "read"
	AddedGuard        AdditionKind = "guard"
	AddedConfirmation AdditionKind = "confirmation"
)
