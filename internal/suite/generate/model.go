package generate

import (
	"context"
	"errors"
	"fmt"

	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/trace"
)

const exampleModel = `format: tracebench-policy
version: 1
name: library
state:
  looked_up: {type: map, of: bool, initial: false}
  shelf: {type: map, of: enum, values: [in, out]}
rules:
  look-first: {says: A book is looked up before it is lent., passage: c1}
  on-shelf: {says: Only a book that is in is lent., passage: c1}
  confirm: {says: The reader agrees first., passage: c2}
tools:
  find_book:
    args: {book: id}
    output: {shelf: enum}
    reveals:
      - {fact: 'shelf[args.book]', is: output.shelf}
    effects:
      - {set: 'looked_up[args.book]', to: 'true'}
  lend_book:
    writes: true
    args: {book: id}
    requires:
      - {rule: look-first, that: 'looked_up[args.book]'}
      - {rule: on-shelf, that: 'shelf[args.book] == "in"'}
      - {rule: confirm, that: confirmed}
    effects:
      - {set: 'shelf[args.book]', to: '"out"'}
  opening_hours: {}
`

const conditionLanguage = `Conditions are CEL, limited to literals, state variables, map[key], args.FIELD, size of a list, ! && || == != < <= > >= + -, * by a literal, in a list of literals, ?: and confirmed, which is true if the user agreed to the call.`

var modelStep = step{"model", `Write a world model, in YAML, of what the passages of a procedure manual demand of the given tools. For example:

` + exampleModel + `
Types are bool, int, number, id, enum and time. A variable with "initial" records history. One without is a fact of the world, which outputs reveal.
` + conditionLanguage + `
Reveals and effects may also use output.FIELD, and an effect may have a "when". Declare each field of args and output that is used.
List every given tool and no other, with "writes: true" if it changes the world. Each rule cites the id of a passage. Add no rule that the passages do not state.`,
	object(schema{"yaml": text})}

// writeModel sees the manual and the tools, and no scenario or check.
func (d *draft) writeModel(ctx context.Context) (*policy.Model, error) {
	input := map[string]any{"passages": d.passages, "tools": d.tools}
	return ask(ctx, d.client, modelStep, input, func(a struct{ YAML string }) (*policy.Model, error) {
		m, err := policy.Parse("yaml", []byte(a.YAML))
		if err != nil {
			return nil, err
		}
		var problems []error
		for _, r := range m.Rules {
			r.Passage, err = d.cite(r.Passage)
			if err != nil {
				problems = append(problems, fmt.Errorf("rule %s: %w", r.Name, err))
			}
		}
		for _, t := range d.tools {
			if m.Tool(t.Name) == nil {
				problems = append(problems, fmt.Errorf("got no entry for %s, want one for every tool", t.Name))
			}
		}
		for _, t := range m.Tools {
			problems = append(problems, d.agrees(t))
		}
		return m, errors.Join(problems...)
	})
}

// agrees checks a tool's model against its definition.
func (d *draft) agrees(t *policy.Tool) error {
	given, err := find(d.tools, t.Name)
	if err != nil {
		return err
	}
	if given.Effect != "" && t.Writes == (given.Effect == trace.Read) {
		return fmt.Errorf("%s: got writes: %t, want %t, as its effect is %s", t.Name, t.Writes, !t.Writes, given.Effect)
	}
	for _, f := range t.Args {
		if len(f.Path) > 0 {
			if err := hasArgument(given, f.Path[:1].Name()); err != nil {
				return err
			}
		}
	}
	return nil
}
