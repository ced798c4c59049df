package resolve

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/text/plain"
	"github.com/tracebench/tracebench/internal/workflow"
)

// A Terminal asks a person. An empty line is no answer.
type Terminal struct {
	In  *bufio.Reader
	Out io.Writer
	// Hidden reads a line without showing it.
	Hidden func() ([]byte, error)
}

// Inputs asks nothing unless a required input is open.
func (t *Terminal) Inputs(ctx context.Context, w *workflow.Workflow) (map[string]any, error) {
	values := map[string]any{}
	if !slices.ContainsFunc(w.Inputs, func(in workflow.Input) bool { return !in.Optional }) {
		return values, nil
	}
	for _, in := range w.Inputs {
		s, err := inputSlot(w, in)
		if err != nil {
			return nil, err
		}
		t.say(cmp.Or(in.Description, in.Name), nil)
		v, err := t.value(ctx, in.Name, s, in.Optional, in.Secret || secret.Name(in.Name))
		if err != nil {
			return nil, err
		}
		values[in.Name] = v
	}
	return values, nil
}

// Answer shows a question with its context and candidates.
func (t *Terminal) Answer(ctx context.Context, q execute.Question) (any, error) {
	t.say(q.Node.Question, q.Context)
	s := slot{kind: q.Node.Type, choices: q.Candidates}
	v, err := t.value(ctx, q.Node.ID, s, q.Node.Optional, secret.Name(q.Node.ID))
	if err == nil && v == nil && !q.Node.Optional {
		err = ErrNoAnswer
	}
	return v, err
}

// Approve shows the calls that a yes allows. Anything else is a no.
func (t *Terminal) Approve(ctx context.Context, a execute.Approval) (bool, error) {
	t.say(a.Node.Question, a.Context)
	for _, c := range a.Calls {
		fmt.Fprintln(t.Out, " ", plain.Line(c.Tool+" "+jsonval.Text(c.Args)))
	}
	line, err := t.line(ctx, "Approve? [y/N] ", false)
	return strings.EqualFold(line, "y") || strings.EqualFold(line, "yes"), err
}

func (t *Terminal) say(question string, values map[string]any) {
	for _, id := range jsonval.Keys(values) {
		fmt.Fprintln(t.Out, plain.Line(id+": "+jsonval.Text(values[id])))
	}
	fmt.Fprintln(t.Out, plain.Line(question))
}

func (t *Terminal) value(ctx context.Context, name string, s slot, optional, hidden bool) (any, error) {
	for _, c := range s.choices {
		fmt.Fprintln(t.Out, "  -", plain.Line(spell(c)))
	}
	if s.kind == "array" {
		name += " (with commas between)"
	}
	if optional {
		name += " (optional)"
	}
	for {
		line, err := t.line(ctx, name+": ", hidden)
		if err != nil || line == "" {
			return nil, err
		}
		v, err := s.parse(line)
		if err == nil {
			return v, nil
		}
		fmt.Fprintln(t.Out, err)
	}
}

// line gives up when ctx ends, so that an interrupted run is still logged.
func (t *Terminal) line(ctx context.Context, prompt string, hidden bool) (string, error) {
	fmt.Fprint(t.Out, plain.Line(prompt))
	var line string
	done := make(chan error, 1)
	go func() {
		if hidden {
			typed, err := t.Hidden()
			line = string(typed)
			done <- err
			return
		}
		typed, err := t.In.ReadString('\n')
		line = strings.TrimSpace(typed)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		if hidden || err != nil {
			fmt.Fprintln(t.Out)
		}
		if errors.Is(err, io.EOF) {
			return "", nil
		}
		return line, err
	}
}
