// Package review shows a suite's conflicts to a person, and records decisions.
package review

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/conflict"
	"github.com/tracebench/tracebench/internal/suite/mend"
)

// Record puts the report on a suite in r.
func Record(r *harness.Result, s *suite.Suite, report *mend.Report) {
	r.Validation = &harness.Validation{Suite: s.Name}
	for round, c := range slices.Concat([]mend.Counts{report.Before}, report.Rounds) {
		r.Validation.Funnel = append(r.Validation.Funnel, harness.FunnelStage{Round: round, Valid: c.Validated + c.Repaired, Conflicting: c.Review})
	}
	for _, logged := range report.Applied {
		r.Validation.Edits = append(r.Validation.Edits, cmp.Or(logged.Scenario, logged.Model)+": "+editOf(logged).String())
	}
	// Checks and models are left out of the digest: a gate is for changes to them.
	digest := sha256.New()
	for _, o := range report.Scenarios {
		fmt.Fprintf(digest, "%q\n", o.ID)
		r.Scenarios = append(r.Scenarios, harness.ScenarioVerdict{ID: o.ID, Status: string(o.Status), Found: conflicts(o.Initial), Left: conflicts(o.Findings)})
	}
	r.Provenance.Datasets = append(r.Provenance.Datasets, harness.DatasetInfo{Name: s.Name, Digest: fmt.Sprintf("%x", digest.Sum(nil)), Synthetic: s.World == "sandbox"})
}

func conflicts(findings []conflict.Finding) (all []harness.Conflict) {
	for _, f := range findings {
		all = append(all, describe(f))
	}
	return all
}

func describe(f conflict.Finding) harness.Conflict {
	c := harness.Conflict{Kind: string(f.Kind), Check: f.Check, Rule: f.Rule, Detail: f.Reason}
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
	if slices.Sort(facts); len(facts) > 0 && len(f.Witness) > 0 {
		c.Trace = append(c.Trace, "at the start, "+secrets.Scrub(strings.Join(facts, ", ")))
	}
	confirmed := false
	for i, call := range f.Witness {
		if now := call.Confirmed == policy.True; now != confirmed {
			confirmed = now
			c.Trace = append(c.Trace, map[bool]string{true: "the user confirms", false: "the user speaks, and does not confirm"}[now])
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
	e := mend.Edit{Op: mend.Op(logged.Op), Scenario: logged.Scenario, Check: logged.Target, That: logged.New, Why: logged.Why}
	if e.OnModel() {
		e.Check, e.Model, e.Tool, e.Rule, e.Old = "", logged.Model, logged.Tool, logged.Target, logged.Old
	}
	return e
}
