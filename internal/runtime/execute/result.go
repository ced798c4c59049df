package execute

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/toolio"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/trace"
)

// equip gives the step of a TOOL node what is known of its tool.
func (r *run) equip(s *step) {
	assumed := s.job.Workflow.Tools
	if i := slices.IndexFunc(assumed, func(t workflow.Tool) bool { return t.Name == s.Tool }); i >= 0 {
		s.tool = assumed[i]
	}
	declared := findTool(r.Tools, s.Tool)
	s.tool.Succeeds = cmp.Or(declared.Succeeds, s.tool.Succeeds)
	if !r.DryRun || s.writes {
		return
	}
	effect := declared.Effect
	if effect == "" {
		effect = findTool(r.tools, s.Tool).Effect
	}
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

// judge takes a world's answer, and says by the tool's test of success, if it
// has one, whether the call failed. Only a marked refusal stands regardless.
func (s *step) judge(args map[string]any, out any, err error) (any, error) {
	if refusal, ok := errors.AsType[*world.ToolError](err); ok && refusal.Unmarked {
		out = refusal.Output
	} else if err != nil {
		return nil, err
	}
	if why := toolio.Failure(s.tool.Succeeds, args, out); why != "" {
		return nil, &world.ToolError{Message: why, Unmarked: true, Output: out}
	}
	return out, nil
}

// checkShape compares a write's result with those that were recorded. A test of
// success says more than they do, so a result that passed one is not compared.
func (s *step) checkShape(out any) error {
	if !s.writes || s.tool.Succeeds != "" || len(s.tool.Returns) == 0 {
		return nil
	}
	var shapes []string
	for _, shape := range s.tool.Returns {
		if !shape.Fits(out) {
			shapes = append(shapes, shape.String())
			continue
		}
		if unlike := shape.Unlike(out); unlike != "" {
			return fmt.Errorf("got a result that no successful recording had: %s", unlike)
		}
		return nil
	}
	return fmt.Errorf("got a result of a shape that no successful recording had: %s, want %s",
		toolio.ShapeOf(out), strings.Join(shapes, " or "))
}
