package taubench

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tracebench/tracebench/datasets/internal/source"
	"github.com/tracebench/tracebench/internal/world/tau"
	"github.com/tracebench/tracebench/trace"
)

// attachTools gives every trace the tools of the files' domain. Task ids start
// at 0 in each domain, so two domains cannot be one dataset.
func attachTools(res *source.Result, files []results) error {
	retail, airline := tau.RetailTools(), tau.AirlineTools()
	var retailFile, airlineFile string
	for _, f := range files {
		if f.usesOwn(retail, airline) {
			retailFile = f.path
		}
		if f.usesOwn(airline, retail) {
			airlineFile = f.path
		}
	}
	domain, tools := "retail", retail
	switch {
	case retailFile != "" && airlineFile != "":
		return fmt.Errorf("got retail tools in %s and airline tools in %s, want one domain: give each as its own source", retailFile, airlineFile)
	case airlineFile != "":
		domain, tools = "airline", airline
	case retailFile == "":
		res.Warnf("got no call that tells retail from airline, so the traces list no tools: give them with --tools")
		return nil
	}
	res.Parameters = map[string]string{"domain": domain}
	unknown := map[string]bool{}
	for _, r := range res.Records {
		r.Trace.Tools = tools
		for _, call := range r.Trace.Calls() {
			if !has(tools, call.Tool) {
				unknown[call.Tool] = true
			}
		}
	}
	if names := slices.Sorted(maps.Keys(unknown)); len(names) > 0 {
		res.Warnf("tools that the %s domain does not have, whose effect is unknown: %d, such as %.40q", domain, len(names), names[:min(len(names), 3)])
	}
	return nil
}

// usesOwn reports whether a run calls, or should call, a tool in own but not in other.
func (f results) usesOwn(own, other []trace.Tool) bool {
	tells := func(c trace.Call) bool { return has(own, c.Tool) && !has(other, c.Tool) }
	return slices.ContainsFunc(f.records, func(r *trace.Record) bool {
		return slices.ContainsFunc(r.Key.Actions, tells) ||
			slices.ContainsFunc(r.Trace.Calls(), func(c *trace.Call) bool { return tells(*c) })
	})
}

func has(tools []trace.Tool, name string) bool {
	return slices.ContainsFunc(tools, func(t trace.Tool) bool { return t.Name == name })
}
