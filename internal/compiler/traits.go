package compiler

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/toolio"
	"github.com/tracebench/tracebench/internal/workflow"
)

// A trait is something about a call that no play of a workflow tests, though one
// job that has it can change the workflow: by an approval, a test of success or a secret.
type trait struct {
	tool, succeeds, previews, static string
	// asked is set for a write after a reply of the user's, and marked if the schema marks a password.
	asked, marked bool
}

func traitOf(s *denoise.Step) trait {
	t := trait{tool: s.Tool, asked: s.Turn > 1 && s.Writes()}
	if s.Spec != nil {
		t.succeeds = s.Spec.Succeeds
		t.previews = s.Spec.Previews
		t.static = s.Spec.Static
		t.marked = secret.Marks(s.Spec.InputSchema, s.Args)
	}
	return t
}

// acquaintance is what the held jobs of an intent have shown.
type acquaintance struct {
	traits map[trait]bool
	tasks  map[string]bool
	// constants are the texts that the workflow stores.
	constants string
}

func acquaint(in *Built) acquaintance {
	a := acquaintance{traits: map[trait]bool{}, tasks: map[string]bool{}}
	if in.Workflow != nil {
		var sources []string
		for _, n := range in.Workflow.Nodes {
			sources = append(sources, n.Exprs()...)
		}
		for _, s := range in.Workflow.Static {
			sources = append(sources, s.Expr)
		}
		a.constants = strings.Join(stringLiteral.FindAllString(strings.Join(sources, "\n"), -1), "\n")
	}
	for _, j := range in.Jobs {
		a.tasks[j.Run.Task] = true
		for _, s := range j.Steps {
			a.traits[traitOf(s)] = true
		}
	}
	return a
}

// findNews notes what a job has that the held ones of its intent lack.
func (f *fitter) findNews(result *fit, in *Built, j *intents.Job) {
	known := f.known[in]
	if len(in.Jobs) < enoughExamples {
		result.teach(thin, in.Name, "")
	}
	if len(known.tasks) < enoughAlike && !known.tasks[j.Run.Task] {
		result.teach(unlike, in.Name, "task")
	}
	if in.Workflow == nil {
		return
	}
	if known.constants != "" && j.Run.Secrets().Has(known.constants) {
		result.teach(novelty, in.Name, "secret")
	}
	for _, s := range j.Steps {
		// A read of another tool is in no workflow, and changes none.
		i := slices.IndexFunc(in.Workflow.Tools, func(t workflow.Tool) bool { return t.Name == s.Tool })
		if i < 0 {
			continue
		}
		if own := traitOf(s); !known.traits[own] {
			result.teach(novelty, in.Name, fmt.Sprint(own))
		}
		fits := func(shape toolio.Shape) bool { return shape.Fits(s.Output) && shape.Unlike(s.Args, s.Output) == "" }
		if returns := in.Workflow.Tools[i].Returns; len(returns) > 0 && !s.Guessed && !slices.ContainsFunc(returns, fits) {
			result.teach(novelty, in.Name, s.Tool+toolio.ShapeOf(s.Output).String())
		}
	}
}
