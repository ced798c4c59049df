package mend

import (
	"fmt"
	"slices"
	"strings"
)

// An Op is the form of an edit.
type Op string

// The forms.
const (
	AddCheck            Op = "add_check"
	DropCheck           Op = "drop_check"
	ReplaceCheck        Op = "replace_check"
	AddPrecondition     Op = "add_precondition"
	DropPrecondition    Op = "drop_precondition"
	ReplacePrecondition Op = "replace_precondition"
)

// Ops lists every Op.
var Ops = []Op{AddCheck, DropCheck, ReplaceCheck, AddPrecondition, DropPrecondition, ReplacePrecondition}

// An Edit is one change to a scenario's checks or to a world model.
type Edit struct {
	Op Op `json:"op"`
	// Scenario and Check name the check that is added, dropped or replaced.
	Scenario string `json:"scenario,omitempty"`
	Check    string `json:"check,omitempty"`
	// Model, Tool and Rule name a precondition. Where the tool has several
	// under that rule, Old is the text of the one meant.
	Model string `json:"model,omitempty"`
	Tool  string `json:"tool,omitempty"`
	Rule  string `json:"rule,omitempty"`
	Old   string `json:"old,omitempty"`
	// That is the new check or condition. A drop has none.
	That string `json:"that,omitempty"`
	// Why is for whoever reads the log. A new rule also takes it as what it says.
	Why string `json:"why,omitempty"`
}

// OnModel reports whether the edit changes a world model rather than a check.
func (e Edit) OnModel() bool {
	return e.Op == AddPrecondition || e.Op == DropPrecondition || e.Op == ReplacePrecondition
}

func (e Edit) drops() bool { return e.Op == DropCheck || e.Op == DropPrecondition }

// Validate checks that the edit has the fields that its form needs. Whether
// its names exist and its text is well typed is for Apply to say.
func (e Edit) Validate() error {
	switch {
	case !slices.Contains(Ops, e.Op):
		return fmt.Errorf("got op %q, want one of %v", e.Op, Ops)
	case e.OnModel() && (e.Model == "" || e.Tool == "" || e.Rule == ""):
		return fmt.Errorf("got %s with model %q, tool %q and rule %q, want all three", e.Op, e.Model, e.Tool, e.Rule)
	case !e.OnModel() && (e.Scenario == "" || e.Check == ""):
		return fmt.Errorf("got %s with scenario %q and check %q, want both", e.Op, e.Scenario, e.Check)
	case e.drops() && e.That != "":
		return fmt.Errorf("got %s with that %q, want none; replace it instead", e.Op, e.That)
	case !e.drops() && strings.TrimSpace(e.That) == "":
		return fmt.Errorf("got %s with no that, want the new text", e.Op)
	}
	return nil
}

// String describes the edit in one line.
func (e Edit) String() string {
	target := e.Check
	if e.OnModel() {
		target = e.Rule + " of " + e.Tool
	}
	text := strings.ReplaceAll(string(e.Op), "_", " ") + " " + target
	if e.That != "" {
		text += ": " + e.That
	}
	return text
}
