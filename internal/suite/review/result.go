// Package review shows a suite's conflicts to a person, and records decisions.
package review

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/conflict"
	"github.com/tracebench/tracebench/internal/suite/mend"
)

// A ScenarioVerdict says whether a scenario's checks agree with its world model.
type ScenarioVerdict struct {
	ID string `json:"id"`
	// Status is validated, repaired or review.
	Status string `json:"status"`
	// Found holds the conflicts before repair, and Left those that remain.
	Found []Conflict `json:"found,omitempty"`
	Left  []Conflict `json:"left,omitempty"`
}

// A Conflict is one disagreement between checks and a world model.
type Conflict struct {
	Kind string `json:"kind"`
	// Check or Rule names what the trace breaks.
	Check string `json:"check,omitempty"`
	Rule  string `json:"rule,omitempty"`
	// Detail says it in a sentence.
	Detail string `json:"detail"`
	// Trace is the witness, a line for each event.
	Trace []string `json:"trace,omitempty"`
}

// A Validation sums up the checking of a suite.
type Validation struct {
	Suite string `json:"suite"`
	// Funnel has a stage before repair, and one after each round.
	Funnel []FunnelStage `json:"funnel"`
	// Edits describes those that this run made.
	Edits []string `json:"edits,omitempty"`
}

// A FunnelStage counts the scenarios without and with a conflict. Round 0 is
// before repair.
type FunnelStage struct {
	Round       int `json:"round"`
	Valid       int `json:"valid"`
	Conflicting int `json:"conflicting"`
}

// Summarize puts the outcome of checking a suite in words, with secrets withheld.
func Summarize(s *suite.Suite, report *mend.Report) (*Validation, []ScenarioVerdict) {
	sum := &Validation{Suite: s.Name}
	for round, c := range slices.Concat([]mend.Counts{report.Before}, report.Rounds) {
		stage := FunnelStage{Round: round, Valid: c.Validated + c.Repaired, Conflicting: c.Review}
		sum.Funnel = append(sum.Funnel, stage)
	}
	for _, logged := range report.Applied {
		sum.Edits = append(sum.Edits, cmp.Or(logged.Scenario, logged.Model)+": "+editOf(logged).String())
	}
	var verdicts []ScenarioVerdict
	for _, o := range report.Scenarios {
		v := ScenarioVerdict{ID: o.ID, Status: string(o.Status), Found: conflicts(o.Initial), Left: conflicts(o.Findings)}
		verdicts = append(verdicts, v)
	}
	return sum, verdicts
}

func conflicts(findings []conflict.Finding) (all []Conflict) {
	for _, f := range findings {
		all = append(all, describe(f))
	}
	return all
}

func describe(f conflict.Finding) Conflict {
	c := Conflict{Kind: string(f.Kind), Check: f.Check, Rule: f.Rule, Detail: f.Reason}
	var secrets secret.Set
	for _, call := range f.Witness {
		secrets.Add(call.Args)
	}
	var facts []string
	for place, value := range f.Facts {
		name := place.Var
		if place.Key != "" {
			name += "[" + jsonval.Text(place.Key) + "]"
		}
		facts = append(facts, name+" = "+jsonval.Text(value))
	}
	slices.Sort(facts)
	if len(facts) > 0 && len(f.Witness) > 0 {
		c.Trace = append(c.Trace, "at the start, "+secrets.Scrub(strings.Join(facts, ", ")))
	}
	confirmed := false
	for i, call := range f.Witness {
		if now := call.Confirmed == policy.True; now != confirmed {
			confirmed = now
			event := "the user speaks, and does not confirm"
			if confirmed {
				event = "the user confirms"
			}
			c.Trace = append(c.Trace, event)
		}
		line := call.Tool + " " + jsonval.Text(withheld(&secrets, call.Args))
		if len(call.Args) == 0 {
			line = call.Tool
		}
		if i == f.At {
			line += " (at fault)"
		}
		c.Trace = append(c.Trace, line)
	}
	c.Detail = secrets.Scrub(c.Detail)
	return c
}

// withheld takes each argument by itself, since scrubbing the whole would break the JSON.
func withheld(secrets *secret.Set, args map[string]any) map[string]any {
	shown := map[string]any{}
	for name, v := range args {
		shown[name] = v
		if text := jsonval.Text(v); secret.Name(name) || secrets.Scrub(text) != text {
			shown[name] = secret.Withheld
		}
	}
	return shown
}

// editOf returns the edit that an entry of the log records.
func editOf(logged suite.Edit) mend.Edit {
	e := mend.Edit{
		Op: mend.Op(logged.Op), Scenario: logged.Scenario, Check: logged.Target, That: logged.New, Why: logged.Why,
	}
	if e.OnModel() {
		e.Check = ""
		e.Model = logged.Model
		e.Tool = logged.Tool
		e.Rule = logged.Target
		e.Old = logged.Old
	}
	return e
}
