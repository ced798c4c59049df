package repair

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/verify"
	"github.com/tracebench/tracebench/internal/testenv"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

const library = `format: tracebench-policy
version: 1
name: library
state:
  member: {type: bool, initial: false}
  seen: {type: map, of: bool, initial: false}
  status: {type: map, of: enum, values: [in, out]}
  fine: {type: number}
  insured: {type: bool, initial: false}
rules:
  sign-in: {says: Sign in first., passage: one}
  look-first: {says: Look the book up first., passage: two}
  on-shelf: {says: Lend only what is in., passage: three}
  confirm: {says: Ask first., passage: four}
  limit: {says: Fines stay under ten., passage: five}
  insure: {says: Insure what is posted., passage: six}
tools:
  sign_in:
    args: {card: id}
    effects: [{set: member, to: 'true'}]
  look:
    args: {book: id}
    output: {status: id}
    requires: [{rule: sign-in, that: member}]
    reveals: [{fact: 'status[args.book]', is: output.status}]
    effects: [{set: 'seen[args.book]', to: 'true'}]
  lend:
    writes: true
    args: {book: id}
    requires:
      - {rule: look-first, that: 'seen[args.book]'}
      - {rule: on-shelf, that: 'status[args.book] == "in"'}
      - {rule: confirm, that: confirmed}
  fines:
    output: {total: number}
    reveals: [{fact: fine, is: output.total}]
  charge:
    writes: true
    args: {amount: number}
    requires: [{rule: limit, that: 'fine + args.amount < 10'}]
    effects: [{set: fine, to: 'fine + args.amount'}]
  waive:
    writes: true
    args: {amount: number}
    requires: [{rule: limit, that: 'insured || args.amount < 2'}]
  insure:
    writes: true
    effects: [{set: insured, to: 'true'}]
  post:
    writes: true
    requires: [{rule: insure, that: insured}]
`

func options(t *testing.T) (opts Options) {
	t.Helper()
	opts.Solver = testenv.Solver(t, "z3")
	return opts
}

func load(t *testing.T, nodes ...string) (*workflow.Workflow, *policy.Model) {
	t.Helper()
	m, err := policy.Parse("library.yaml", []byte(library))
	require.NoError(t, err)
	w, err := workflow.Parse("w.yaml", []byte(`format: tracebench-workflow
version: 1
name: w
inputs: [{name: book, type: string}, {name: books, type: array}, {name: amount, type: number}]
tools: [{name: sign_in, effect: read}, {name: lend, effect: write}, {name: charge, effect: write},
  {name: post, effect: write}, {name: insure, effect: write}, {name: burn, effect: write}, {name: waive, effect: write}]
nodes:
  - `+strings.Join(nodes, "\n  - ")))
	require.NoError(t, err)
	return w, m
}

// assertMinimal checks a repair from its file: it is proved, a second repair
// adds nothing, and without any one addition it is violated.
func assertMinimal(t *testing.T, given *workflow.Workflow, out *Outcome, m *policy.Model, opts Options) {
	t.Helper()
	require.Equal(t, verify.Proved, out.Verdict, "%s: %s", given.Name, out.Reason)
	data, err := workflow.Marshal(out.Workflow)
	require.NoError(t, err)
	saved, err := workflow.Parse(given.Name, data)
	require.NoError(t, err)
	again, err := Workflow(t.Context(), saved, m, opts)
	require.NoError(t, err)
	assert.Equal(t, verify.Proved, again.Before, given.Name)
	assert.Empty(t, again.Additions, given.Name)
	for i, e := range out.edits {
		less, err := Check(t.Context(), apply(given, without(out.edits, i)), m, opts)
		require.NoError(t, err)
		assert.Equal(t, verify.Violated, less.Verdict, "%s without %s", given.Name, e.Node)
	}
}

const (
	signIn = `{id: sign_in, kind: TOOL, tool: sign_in, args: {card: {class: constant, expr: '"c"'}}}`
	lend   = `{id: lend, kind: TOOL, tool: lend, args: {book: {class: user_input, expr: inputs.book}}}`
	charge = `kind: TOOL, tool: charge, args: {amount: {class: user_input, expr: inputs.amount}}}`
	post   = `{id: post, kind: TOOL, tool: post}`
)

func TestAdditions(t *testing.T) {
	opts := options(t)
	for name, c := range map[string]struct{ nodes, want []string }{
		"each kind": {[]string{signIn, lend}, []string{
			"read look-first look(book=inputs.book)", "order sign-in", `guard on-shelf look.status == "in"`, "confirmation confirm",
		}},
		"a read that needs an input": {[]string{lend}, []string{
			"read look-first look(book=inputs.book)", "read sign-in sign_in(card=inputs.card)", `guard on-shelf look.status == "in"`, "confirmation confirm",
		}},
		"in a loop": {[]string{signIn, `{id: lend, kind: TOOL, tool: lend, for_each: inputs.books, args: {book: {class: user_input, expr: item}}}`}, []string{
			"read look-first look(book=item)", "order sign-in", `guard on-shelf look.status == "in"`, "confirmation confirm",
		}},
		"a fact that a write outdates": {[]string{`{id: a, ` + charge, `{id: b, after: [{node: a}], ` + charge}, []string{
			"read limit fines()", "guard limit number(fines.total) + inputs.amount < 10",
			"read limit fines()", "guard limit number(fines_2.total) + inputs.amount < 10",
		}},
		"an alternative that nothing shows": {[]string{`{id: a, ` + strings.Replace(charge, "charge", "waive", 1)}, []string{
			"guard limit inputs.amount < 2 (stricter than the rule)",
		}},
		"after a write that is there": {[]string{post, `{id: insure, kind: TOOL, tool: insure}`}, []string{"order insure"}},
	} {
		t.Run(name, func(t *testing.T) {
			w, m := load(t, c.nodes...)
			out, err := Workflow(t.Context(), w, m, opts)
			require.NoError(t, err)
			assertMinimal(t, w, out, m, opts)
			var got []string
			for _, a := range out.Additions {
				got = append(got, strings.TrimSpace(string(a.Kind)+" "+a.Rule+" "+a.Detail))
			}
			assert.Equal(t, c.want, got)
			untouched, _ := load(t, c.nodes...)
			assert.Equal(t, untouched, w)
		})
	}
}

func TestWhatCannotBeProvedIsLeftAloneAndDeclined(t *testing.T) {
	opts := options(t)
	opts.Tools = []trace.Tool{{Name: "fines", Effect: trace.Write}}
	for want, nodes := range map[string][]string{
		"makes post keep insure": {post},
		"makes a keep limit":     {`{id: a, ` + charge},
		"does not know burn":     {lend, `{id: burn, kind: TOOL, tool: burn}`},
	} {
		w, m := load(t, nodes...)
		out, err := Workflow(t.Context(), w, m, opts)
		require.NoError(t, err)
		assert.Equal(t, verify.Violated, out.Verdict)
		assert.Contains(t, out.Reason, want)
		assert.Same(t, w, out.Workflow)
	}
}
