package synth

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/text/dates"
	"github.com/tracebench/tracebench/internal/text/words"
	"github.com/tracebench/tracebench/internal/workflow"
)

// argument returns the target for one argument of the calls in t, or false if
// the workflow can leave it out.
func argument(t target, name string) (target, bool) {
	t.arg = []string{name}
	t = t.mapped(func(c cell) any { return c.step.Args[name] })
	given, left := t.split(func(c cell) bool { return c.value != nil && !isDefault(c.step, t.arg, c.value) })
	switch always := t.all(func(c cell) bool { return c.value != nil }); {
	case len(given) == 0:
		// A schema may give a default and still require the argument.
		required, _ := t.cells[0].step.Schema()["required"].([]any)
		return t, always && includes(required, name)
	case always && t.cells[0].step.Schema(name)["default"] == nil || len(left) == 0:
		return t, true
	}
	t.cells, t.omitted, t.optional = given, left, true
	// A filter that few users ask for still decides what the read finds for them.
	return t, t.writes() || len(given) >= len(left) || !t.coarse() && t.tasks() >= tasksForRule && t.all(typed)
}

// arguments returns the targets of all arguments but those to skip, in the order
// in which to explain them: a value may be selected by one that came earlier.
func (b *builder) arguments(t target, skip ...string) []target {
	names := map[string]bool{}
	for _, c := range t.cells {
		for name := range c.step.Args {
			names[name] = true
		}
	}
	var targets []target
	ranks := map[string][3]int{}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if a, ok := argument(t, name); ok && !slices.Contains(skip, name) {
			targets, ranks[name] = append(targets, a), b.urgency(a)
		}
	}
	slices.SortStableFunc(targets, func(x, y target) int {
		a, b := ranks[x.name()], ranks[y.name()]
		return slices.Compare(a[:], b[:])
	})
	return targets
}

// urgency puts credentials first, then what the user said, then values by when
// an output first had them, identifiers first, and last what nothing had.
func (b *builder) urgency(t target) [3]int {
	stage, when, plain := 3, 0, 1
	if words.Related(t.name(), "id") {
		plain = 0
	}
	switch sites := b.locate(t, ownSpellings, false); {
	case t.secret():
		stage = 0
	case t.nearlyAlwaysSupplied():
		stage = 1
	case len(sites) > 0 && 2*len(sites[0].wants) >= len(t.cells):
		stage, when = 2, sites[0].rank(t)[1]*100/len(sites[0].wants)
	}
	return [3]int{stage, when, plain}
}

// bind explains the arguments of the calls in t.
func (b *builder) bind(t target, skip ...string) (map[string]workflow.Binding, error) {
	args := map[string]workflow.Binding{}
	for _, a := range b.arguments(t, skip...) {
		v, err := b.explain(a)
		if err != nil {
			return nil, err
		}
		args[a.name()] = v.binding(a)
	}
	return args, nil
}

func (v term) binding(t target) workflow.Binding {
	return workflow.Binding{Class: v.class, Expr: v.cel, Optional: t.optional, Evidence: v.evidence}
}

// explain binds an argument by a rule if one holds, and otherwise by a question.
func (b *builder) explain(t target) (term, error) {
	if v, ok := b.rule(t); ok {
		return v, nil
	}
	if inner, ok := t.soleObject(); ok {
		v, err := b.explain(inner)
		return v.computed("[" + v.cel + "]"), err
	}
	if fields, ok := t.fields(); ok && !t.optional {
		return b.object(t, fields)
	}
	return b.ask(t)
}

// rule tries the explanations that need no model, the simplest first.
func (b *builder) rule(t target) (term, bool) {
	rules := []func(target) (term, bool){b.given, b.repeated, b.stated, b.derived, b.constant, b.extracted, b.template, b.arithmetic, b.mostlyStated}
	if t.optional {
		// Any other rule would also fire where the argument was left out.
		rules = []func(target) (term, bool){b.stated, b.whereHeld, b.mostlyStated}
	}
	if t.chosen() {
		// That users have agreed so far, with each other or an output, binds no later one.
		rules = []func(target) (term, bool){b.restated, b.stated}
	}
	for _, rule := range rules {
		if v, ok := b.attempt(func() (term, bool) { return rule(t) }); ok {
			if v.class != workflow.Constant && !t.secret() && t.guard == "" && !t.set {
				b.learn(v)
			}
			return v, true
		}
	}
	return term{}, false
}

// joined returns the provenance of a value made of two.
func (v term) joined(o term) term {
	v.class = workflow.Classes[max(slices.Index(workflow.Classes, v.class), slices.Index(workflow.Classes, o.class))]
	v.evidence = slices.Concat(v.evidence, o.evidence)
	return v
}

// given is a constant that the agent needed no call and no user for.
func (b *builder) given(t target) (term, bool) {
	v := t.cells[0].value
	if t.distinct() > 1 || !t.coarse() && !words.States(t.cells[0].job.Run.Trace.Context, v) || t.all(typed) && !t.coarse() {
		return term{}, false
	}
	// An id in the context says who is signed in, and the next run may be another's.
	if text, _ := v.(string); !t.coarse() && t.enum() == nil && strings.ContainsAny(text, "0123456789@") {
		return term{}, false
	}
	return b.constant(t)
}

// lookedUp reports whether most runs had a write's value from an output. That it
// never varied may then only mean that they were all about one customer, or one day.
func (b *builder) lookedUp(t target) bool {
	return t.writes() && slices.ContainsFunc(b.locate(t, ownSpellings, false), func(s *site) bool {
		// A flag or a small number is in many outputs by chance.
		meant := !t.coarse() || s.namedLike(t) && s.collections() == 0
		return meant && 2*len(s.wants) > len(t.cells)
	})
}

// constant holds across distinct tasks, and is neither a secret nor the user's.
func (b *builder) constant(t target) (term, bool) {
	v := t.cells[0].value
	said, _ := t.split(typed)
	if t.writes() && !t.coarse() {
		said = t.named().cells
	}
	ok := t.distinct() == 1 && t.proven(tasksForGuess) && !t.secret() && b.public(v) && !denoise.IsMasked(v) && !t.set && !dated(v) && !b.overruled(t) &&
		(2*len(said) < len(t.cells) || t.coarse() && len(said) < len(t.cells) || len(t.cells[0].parts()) == 0)
	return term{cel: expr.Literal(v), class: workflow.Constant}, ok && !b.lookedUp(t)
}

// overruled reports whether a stray job's user named another value for a write's argument.
func (b *builder) overruled(t target) bool {
	if !t.writes() {
		return false
	}
	source := &workflow.Source{Tool: t.tool(), Arg: t.arg}
	return slices.ContainsFunc(b.opts.Strays, func(j *intents.Job) bool {
		if len(callsOf(j, t.tool())) == 0 {
			return false
		}
		v, ok := Answer(j, source, false)
		return ok && len(cell{value: v}.parts()) > 0 && !jsonval.Equal(v, t.cells[0].value) && words.States(j.Run.Said, v)
	})
}

// numeral finds what may be a date within a text.
var numeral = regexp.MustCompile(`\d+[-./]\d+[-./]\d+|\d+ \pL+ \d{4}|\pL+ \d+, \d{4}`)

// dated reports whether a value holds a date. Logs of one day agree on "today".
func dated(v any) bool {
	found := false
	jsonval.Leaves(v, func(_ jsonval.Path, leaf any) {
		text, _ := leaf.(string)
		found = found || dates.Is(text) || slices.ContainsFunc(numeral.FindAllString(text, -1), dates.Is)
	})
	return found
}

// repeated is a value that the workflow has already.
func (b *builder) repeated(t target) (term, bool) {
	if !t.proven(tasksForRule) || t.coarse() && t.distinct() == 1 {
		return term{}, false
	}
	for _, k := range b.known {
		// A write needs every recording to agree, not just those that show it.
		if t.holds(k.cel) && (!t.writes() || t.all(func(c cell) bool { _, err := c.eval(k.cel); return err == nil })) {
			return b.supported(k, t), true
		}
	}
	// A read goes the usual way, though the odd run looked at something else too.
	for _, k := range b.known {
		if !t.writes() && !t.set && k.class == workflow.UserInput && t.nearlyHolds(k.cel) {
			return k, true
		}
	}
	return term{}, false
}

// restated is a choice that the workflow has asked for already.
func (b *builder) restated(t target) (term, bool) {
	v, ok := b.repeated(t)
	return v, ok && !t.optional && t.enum() == nil && (v.class == workflow.UserInput || v.class == workflow.Dynamic)
}

// supported gives a known term the evidence of this use of it.
func (b *builder) supported(k term, t target) term {
	if k.evidence == nil && k.class != workflow.UserInput && k.class != workflow.Dynamic {
		if sites := b.locate(t, ownSpellings, false); len(sites) > 0 {
			k.evidence = []workflow.Evidence{sites[0].evidence()}
		}
	}
	return k
}

// typed reports whether the user gave a cell's value before any output did.
func typed(c cell) bool {
	parts := c.parts()
	return len(parts) > 0 && !slices.ContainsFunc(parts, func(part any) bool {
		heard := c.step.Heard
		normal, _ := denoise.Normal(part)
		for _, s := range c.job.Steps {
			if s.Index < c.step.Index && len(s.Find(normal)) > 0 {
				heard = s.Heard
				break
			}
		}
		return !c.job.Run.States(heard, part)
	})
}

// supplied reports whether the user or the context gave a cell's value.
func (t target) supplied(c cell) bool {
	return typed(c) || len(c.parts()) > 0 && words.States(c.job.Run.Trace.Context, c.value) && !t.coarse()
}

func (t target) nearlyAlwaysSupplied() bool {
	_, rest := t.split(t.supplied)
	return rareOneIn*len(rest) <= len(t.cells)
}

// stated is a value that the user, or the context, always gives.
func (b *builder) stated(t target) (term, bool) {
	if !t.steady() || t.set {
		return term{}, false
	}
	if t.all(t.supplied) {
		return b.recased(t, b.input(t, t.source())), true
	}
	text, _ := t.cells[0].value.(string)
	_, layout, isDate := dates.Parse(text)
	if !isDate || t.optional || !t.all(func(c cell) bool {
		text, _ := c.value.(string)
		_, ok := dates.In(c.heard(), text)
		return ok
	}) {
		return term{}, false
	}
	source := t.source()
	source.Date = true
	in := b.input(t, source)
	b.w.Inputs[len(b.w.Inputs)-1].Description = "A date, as the user wrote it."
	v := in.computed("date(" + in.cel + ", " + strconv.Quote(layout) + ")")
	return v, t.holds(v.cel)
}

// mostlyStated takes a value that nothing else explains for the user's, when
// they gave it in nearly every run. A credential is always asked of them.
func (b *builder) mostlyStated(t target) (term, bool) {
	said, _ := t.split(typed)
	// An object that holds a credential among other things is explained field by field.
	_, divisible := t.fields()
	whole := !divisible || t.optional
	ok := (t.secret() || whole && !b.public(t.cells[0].value)) && !denoise.IsMasked(t.cells[0].value) ||
		5*len(said) >= 4*len(t.cells) && !t.writes() || t.nearlyAlwaysSupplied() && words.Related(t.name(), "id")
	if !ok || !t.steady() || t.set {
		return term{}, false
	}
	return b.input(t, t.source()), true
}

func (b *builder) input(t target, source *workflow.Source) term {
	in := workflow.Input{
		Name: t.name(), Type: t.kind(), Description: b.describe(t), Source: source,
		Optional: t.optional || t.guard != "",
		Secret:   t.secret() || slices.ContainsFunc(t.cells, func(c cell) bool { return !b.public(c.value) }),
	}
	if enum := t.enum(); enum != nil && in.Type != "array" {
		in.Enum = expr.Literal(enum)
	}
	return term{cel: b.addInput(in), class: workflow.UserInput}
}

func (b *builder) describe(t target) string {
	about, _ := t.schema()["description"].(string)
	return b.secrets.Scrub(about)
}

// recased adds the change of case that the agent always made to what it was told.
func (b *builder) recased(t target, in term) term {
	changed, _ := t.split(func(c cell) bool {
		text, ok := c.value.(string)
		return ok && !strings.Contains(c.heard(), text) && words.Contains(c.heard(), text)
	})
	if len(changed) > 0 && !t.optional && t.enum() == nil {
		for _, f := range []string{"lower", "upper"} {
			if v := in.computed(f + "(" + in.cel + ")"); t.holds(v.cel) {
				return v
			}
		}
	}
	return in
}
