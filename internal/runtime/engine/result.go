package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/toolio"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// equip gives the step of a TOOL node what is known of its tool.
func (r *State) equip(s *step) {
	assumed := s.job.workflow.Tools
	if i := slices.IndexFunc(assumed, func(t workflow.Tool) bool { return t.Name == s.Tool }); i >= 0 {
		s.tool = assumed[i]
	}
	declared := findTool(r.setup.Declared, s.Tool)
	s.tool.Succeeds = cmp.Or(declared.Succeeds, s.tool.Succeeds)
	if !r.setup.DryRun || s.writes {
		return
	}
	effect := cmp.Or(declared.Effect, findTool(r.setup.Tools, s.Tool).Effect)
	if effect == "" && !slices.Contains(r.undeclared, s.Tool) {
		r.undeclared = append(r.undeclared, s.Tool)
	}
	s.writes = effect != trace.Read || toolio.HandsOver(s.Tool)
}

func findTool(tools []trace.Tool, name string) trace.Tool {
	if i := slices.IndexFunc(tools, func(t trace.Tool) bool { return t.Name == name }); i >= 0 {
		return tools[i]
	}
	return trace.Tool{}
}

// checkShape compares a write's result with those that were recorded. A test of
// success says more than they do, so a result that passed one is not compared.
func (s *step) checkShape(args map[string]any, out any) error {
	if !s.writes || s.tool.Succeeds != "" || len(s.tool.Returns) == 0 {
		return nil
	}
	var shapes []string
	for _, shape := range s.tool.Returns {
		if !shape.Fits(out) {
			shapes = append(shapes, shape.String())
			continue
		}
		if unlike := shape.Unlike(args, out); unlike != "" {
			return fmt.Errorf("got a result that no successful recording had: %s", unlike)
		}
		return nil
	}
	return fmt.Errorf("got a result of a shape that no successful recording had: %s, want %s",
		toolio.ShapeOf(out), strings.Join(shapes, " or "))
}
