package resolve

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/workflow"
)

// Given holds the values from a command line and the environment, for one run.
type Given struct {
	inputs map[string]any
	// answers holds one for each pass of a node that is still to come.
	answers map[string][]string
	secrets secret.Set
}

// NewGiven reads NAME=VALUE pairs, and refuses those that w has no place for.
func NewGiven(w *workflow.Workflow, inputs, answers []string) (*Given, error) {
	g := &Given{inputs: map[string]any{}, answers: map[string][]string{}}
	var names, questions []string
	for _, in := range w.Inputs {
		names = append(names, in.Name)
	}
	for _, n := range w.Nodes {
		if n.Kind == workflow.LLMNode {
			questions = append(questions, n.ID)
		}
	}
	for _, pair := range inputs {
		name, text, err := cut("--input", pair, names)
		if err != nil {
			return nil, err
		}
		if _, twice := g.inputs[name]; twice {
			return nil, fmt.Errorf("--input: got %s twice, want it once", name)
		}
		in := w.Inputs[slices.Index(names, name)]
		s, err := inputSlot(w, in)
		if err == nil {
			g.inputs[name], err = s.parse(text)
		}
		if err != nil {
			return nil, fmt.Errorf("--input %s: %w", name, err)
		}
		if in.Secret || secret.Name(name) {
			g.secrets.AddCredential(text)
		}
	}
	if err := g.readEnvironment(w); err != nil {
		return nil, err
	}
	for _, pair := range answers {
		id, text, err := cut("--answer", pair, questions)
		if err != nil {
			return nil, err
		}
		n := w.Node(id)
		if g.answers[id] != nil && n.ForEach == "" {
			return nil, fmt.Errorf("--answer: got %s twice, want it once", id)
		}
		if _, err := (slot{kind: n.Type}).parse(text); err != nil && (text != "" || !n.Optional) {
			return nil, fmt.Errorf("--answer %s: %w", id, err)
		}
		g.answers[id] = append(g.answers[id], text)
	}
	return g, nil
}

// NewShared is [NewGiven] for one job of several. It passes over the pairs that only the others have a place for.
func NewShared(w *workflow.Workflow, all []*workflow.Workflow, inputs, answers []string) (*Given, error) {
	own := func(pairs []string, takes func(*workflow.Workflow, string) bool) []string {
		return slices.DeleteFunc(slices.Clone(pairs), func(pair string) bool {
			taken := func(w *workflow.Workflow) bool { return takes(w, NameOf(pair)) }
			return !taken(w) && slices.ContainsFunc(all, taken)
		})
	}
	hasInput := func(w *workflow.Workflow, name string) bool { return w.Input(name) != nil }
	hasNode := func(w *workflow.Workflow, id string) bool { return w.Node(id) != nil }
	for _, pair := range answers {
		id := NameOf(pair)
		first := slices.IndexFunc(all, func(w *workflow.Workflow) bool { return hasNode(w, id) })
		if slices.ContainsFunc(all[first+1:], func(w *workflow.Workflow) bool { return hasNode(w, id) }) {
			return nil, fmt.Errorf("--answer %s: several jobs ask this; use --pause, and answer each with resume", id)
		}
	}
	return NewGiven(w, own(inputs, hasInput), own(answers, hasNode))
}

// NewSecrets is [NewGiven] for a job that the pairs are not meant for. It takes
// only its secret inputs, which a run that goes on has not kept.
func NewSecrets(w *workflow.Workflow, inputs []string) (*Given, error) {
	secrets := slices.DeleteFunc(slices.Clone(inputs), func(pair string) bool {
		in := w.Input(NameOf(pair))
		return in == nil || mayAsk(*in)
	})
	return NewGiven(w, secrets, nil)
}

// NameOf returns the name in a NAME=VALUE pair.
func NameOf(pair string) string {
	name, _, _ := strings.Cut(pair, "=")
	return name
}

// Withhold takes out of a request what the pairs or the environment give as a secret input of any workflow.
func Withhold(request string, workflows []*workflow.Workflow, inputs []string) string {
	given := map[string]string{}
	for _, pair := range inputs {
		name, text, _ := strings.Cut(pair, "=")
		given[name] = text
	}
	var secrets secret.Set
	for _, w := range workflows {
		for _, in := range w.Inputs {
			if !mayAsk(in) {
				secrets.AddCredential(given[in.Name])
				secrets.AddCredential(os.Getenv(w.Variable(in)))
			}
		}
	}
	return secrets.Scrub(request)
}

// readEnvironment supplies the secret inputs that the command line did not.
func (g *Given) readEnvironment(w *workflow.Workflow) error {
	for _, in := range w.Inputs {
		if _, given := g.inputs[in.Name]; given {
			continue
		}
		value, text, err := fromEnvironment(w, in)
		if err != nil {
			return err
		}
		if value != nil {
			g.inputs[in.Name] = value
			g.secrets.AddCredential(text)
		}
	}
	return nil
}

func cut(flag, pair string, names []string) (name, text string, err error) {
	name, text, ok := strings.Cut(pair, "=")
	switch {
	case !ok:
		err = fmt.Errorf("%s: got no =, want NAME=VALUE", flag)
	case len(names) == 0:
		err = fmt.Errorf("%s: got %q, but the workflow takes none", flag, name)
	case !slices.Contains(names, name):
		err = fmt.Errorf("%s: got %q, want one of %s", flag, name, strings.Join(names, ", "))
	}
	return name, text, err
}

// Scrub withholds the secret inputs from a text.
func (g *Given) Scrub(text string) string { return g.secrets.Scrub(text) }

// Inputs returns those that were given.
func (g *Given) Inputs(context.Context, *workflow.Workflow) (map[string]any, error) {
	return g.inputs, nil
}

// Answer uses up the node's next answer. An empty one is null, if that is allowed.
func (g *Given) Answer(_ context.Context, q execute.Question) (any, error) {
	left := g.answers[q.Node.ID]
	if len(left) == 0 {
		return nil, ErrNoAnswer
	}
	g.answers[q.Node.ID] = left[1:]
	if left[0] == "" && q.Node.Optional {
		return nil, nil
	}
	return slot{kind: q.Node.Type, choices: q.Candidates}.parse(left[0])
}
