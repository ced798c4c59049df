package synth

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// errVaries says that a question would have to be asked for each item of a loop.
var errVaries = errors.New("the argument differs from item to item, by no rule")

// An offer is a list of candidates for an argument.
type offer struct {
	term
	// missing holds the values that the list lacks, as cells of their own.
	missing []cell
}

// candidates lists a target's possible values, from as many sites as it takes
// for the recorded one always to be among them.
func (b *builder) candidates(t target) offer {
	o := offer{term: term{class: workflow.CopyEdge}}
	open := map[[2]int]cell{}
	for i, c := range t.cells {
		for part, v := range c.parts() {
			c.value = v
			open[[2]int{i, part}] = c
		}
	}
	sites := b.locate(t, ownSpellings, false)
	gain := func(s *site) int {
		return len(slices.DeleteFunc(slices.Clone(s.wants), func(w want) bool { return open[w.id].recording == nil }))
	}
	// A site that had the value whenever its tool was called would have had it
	// in the other runs too.
	complete := func(s *site) bool {
		lacking := maps.Clone(open)
		for _, w := range s.wants {
			delete(lacking, w.id)
		}
		called := func(c cell) bool { return len(callsOf(c.job, s.tool)) > 0 }
		return gain(s) >= tasksForCoarse && few(len(lacking), len(open)) &&
			!slices.ContainsFunc(slices.Collect(maps.Values(lacking)), called)
	}
	var lists, tools []string
	for range maxSites {
		slices.SortStableFunc(sites, func(x, y *site) int { return gain(y) - gain(x) })
		i := slices.IndexFunc(sites, complete)
		if i < 0 && len(sites) > 0 && gain(sites[0]) > 0 {
			i = 0
		} else if i < 0 && t.writes() && !t.identifies() {
			// Where a thing is described in several places, the user may mean any.
			i = slices.IndexFunc(sites, func(s *site) bool {
				return s.namedLike(t) && !slices.Contains(tools, s.tool) && b.reads(s.tool)
			})
		}
		if i < 0 {
			break
		}
		s, whole := sites[i], complete(sites[i])
		sites = slices.Delete(sites, i, i+1)
		if !b.reads(s.tool) && rare(gain(s), len(t.cells)) {
			continue
		}
		v, ok := b.attempt(func() (term, bool) { return b.follow(t, s) })
		if !ok {
			continue
		}
		o.plural = o.plural || v.plural || len(lists) > 0
		if !v.plural {
			v.cel = "[" + v.cel + "]"
		}
		lists = append(lists, v.cel)
		tools = append(tools, s.tool)
		o.term = o.joined(v)
		for _, w := range s.wants {
			delete(open, w.id)
		}
		if whole {
			clear(open)
		}
	}
	o.cel = strings.Join(lists, " + ")
	if len(lists) > 1 {
		o.cel = "(" + o.cel + ")"
	}
	for _, id := range slices.SortedFunc(maps.Keys(open), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) }) {
		o.missing = append(o.missing, open[id])
	}
	b.suspect(t, sites, o.term)
	return o
}

func (b *builder) question(t target, verb, advice string) workflow.Node {
	text := fmt.Sprintf("%s %s does the user want for %s? %s %s", verb, t.name(), t.tool(), b.describe(t), advice)
	return workflow.Node{
		ID: t.name(), Kind: workflow.LLMNode, When: t.guard, Type: t.kind(), Optional: t.optional,
		Question: strings.TrimSpace(text), Source: t.source(),
	}
}

// ask leaves an argument to a model, with a closed list where there is one.
func (b *builder) ask(t target) (term, error) {
	if !t.steady() {
		return term{}, errVaries
	}
	n := b.question(t, "Which", "")
	v := term{class: workflow.Dynamic}
	switch {
	case t.enum() != nil:
		n.Candidates = expr.Literal(t.enum())
	case n.Type == "boolean":
		n.Candidates = "[true, false]"
	default:
		o, unstated := b.options(t)
		if err := supportable(t, unstated); err != nil {
			return term{}, err
		}
		v.evidence = o.evidence
		shown := b.w.Uses(&workflow.Node{Expr: o.cel})
		if o.cel != "" && t.flat() && (len(unstated) == 0 || t.irreversible() && !t.prose()) {
			n.Candidates = o.cel
			n.OrStated = len(o.missing) > len(unstated) || len(t.named().cells) > 0 && !b.refers(t)
			shown = append(shown, b.look(t, &n, o.term)...)
		} else {
			n = b.question(t, "What", "")
		}
		n.Context = b.alsoHeld(t, shown)
	}
	unaided := len(n.Context) == 0 && len(t.named().cells) < len(t.cells)
	if n.Candidates == "" {
		n.Context = append(n.Context, b.hint(t)...)
	}
	v.cel = b.add(n, target{})
	if t.guard == "" {
		b.learn(v)
	}
	if unaided {
		b.unaided = append(b.unaided, v.cel)
	}
	return v, nil
}

// refers reports whether the values stand for things that must exist already:
// they are ids, and come from a list. A user may well bring a new street or postcode.
func (b *builder) refers(t target) bool {
	listed := func(s *site) bool { return inCollection(s.place) && most(len(s.wants), len(t.cells)) }
	return t.identifies() && slices.ContainsFunc(b.locate(t, ownSpellings, false), listed)
}

// options returns what a question can offer, and the values that are neither on offer nor the user's.
func (b *builder) options(t target) (o offer, unstated []cell) {
	o.class = workflow.Constant
	if !t.coarse() || t.kind() == "string" {
		o = b.candidates(t)
	}
	if likely, ok := b.likely(t, o); ok {
		o = likely
	}
	if o.cel == "" && len(o.missing) > 0 {
		if list, ok := b.inText(t, func(list term) (term, bool) { return list, t.among(list.cel) }); ok {
			o = offer{term: list}
		}
	}
	unstated = slices.DeleteFunc(slices.Clone(o.missing), func(c cell) bool { return c.said(c.value) })
	if usual := b.usual(t, unstated); usual != nil && t.writes() && t.flat() {
		o.cel = strings.TrimPrefix(o.cel+" + "+expr.Literal(usual), " + ")
		unstated = slices.DeleteFunc(unstated, func(c cell) bool { return includes(usual, c.value) })
	}
	return o, unstated
}

// alsoHeld adds to a question's context the other reads that mostly had its
// answer. The user may name it by where it stands there, as "the one I paid with".
func (b *builder) alsoHeld(t target, shown []string) []string {
	for _, s := range b.locate(t, ownSpellings, false) {
		if len(shown) == 0 || !most(len(s.wants), len(t.cells)) {
			break
		}
		for i := range b.w.Nodes {
			n := &b.w.Nodes[i]
			if n.Tool == s.tool && b.w.Effect(n) == trace.Read && !slices.Contains(shown, n.ID) {
				shown = append(shown, n.ID)
			}
		}
	}
	return shown
}

// inform shows the workflow's reads to the questions that agents answered from
// more than the user's words.
func (b *builder) inform() {
	for _, id := range b.unaided {
		question := b.w.Node(id)
		for i := range b.w.Nodes {
			n := &b.w.Nodes[i]
			if n.Kind != workflow.ToolNode || b.w.Effect(n) != trace.Read {
				continue
			}
			waits := slices.ContainsFunc(slices.Collect(maps.Keys(b.w.Ancestors(n))), func(a string) bool {
				return a == id || b.w.Effect(b.w.Node(a)) != trace.Read
			})
			if output, _ := b.recordings[0].Values.Value(n.ID); !waits && b.public(output) {
				question.Context = append(question.Context, n.ID)
			}
		}
	}
	var sorted []workflow.Node
	for _, n := range b.w.Sorted() {
		sorted = append(sorted, *n)
	}
	b.w.Nodes = sorted
}

// flat reports whether the values are scalars, or lists of them, and never empty.
func (t target) flat() bool {
	return t.all(func(c cell) bool {
		list, isList := c.value.([]any)
		if !isList {
			list = []any{c.value}
		}
		return len(list) > 0 && !slices.ContainsFunc(list, func(v any) bool { text, _ := jsonval.Scalar(v); return text == "" })
	})
}

// prose reports whether the values are sentences, which a model can write.
func (t target) prose() bool {
	const shortestSentence = 3
	return t.all(func(c cell) bool {
		text, _ := c.value.(string)
		return len(strings.Fields(text)) >= shortestSentence
	})
}

// supportable refuses an irreversible call whose argument often came from nowhere.
func supportable(t target, unexplained []cell) error {
	var jobs []*intents.Job
	masked := false
	for _, c := range unexplained {
		if text, _ := jsonval.Scalar(c.value); (len(text) > 1 || t.flat()) && !slices.Contains(jobs, c.job) && !derivable(c) {
			jobs, masked = append(jobs, c.job), masked || denoise.IsMasked(c.value)
		}
	}
	if !t.irreversible() || t.prose() || few(len(jobs), len(t.cells)) {
		return nil
	}
	lacking := "is in none of the user's words, the schema or an earlier output"
	if masked {
		lacking = "is masked, and several calls could have returned it"
	}
	return &Refusal{
		Reason: fmt.Sprintf("%s is irreversible, and in %d of %d jobs its argument %s %s", t.tool(), len(jobs), len(t.cells), t.name(), lacking),
		Traces: intents.Traces(jobs),
	}
}

// derivable reports whether a value has an origin, if not one that a list can offer.
func derivable(c cell) bool {
	if _, isList := c.value.([]any); isList {
		return !slices.ContainsFunc(c.parts(), func(part any) bool {
			c.value = part
			return !c.said(part) && !derivable(c)
		})
	}
	normal, _ := denoise.Normal(c.value)
	// A user can name a day in more ways than an operator reads.
	return dated(c.value) || slices.ContainsFunc(c.job.Steps, func(s *denoise.Step) bool {
		return s.Index < c.step.Index && !s.Guessed && len(s.Find(normal)) > 0
	})
}

// askEach leaves it to a model how often to call a tool, and with what. It
// binds those arguments, and returns the list to loop over.
func (b *builder) askEach(t target, names []string, args map[string]workflow.Binding) string {
	n := workflow.Node{
		ID: t.tool() + "_calls", Kind: workflow.LLMNode, Type: "array", When: t.guard,
		Question: fmt.Sprintf("Which calls of %s does the user's request need? Give an object for each, with %s.", t.tool(), strings.Join(names, ", ")),
		Source:   &workflow.Source{Tool: t.tool(), Each: names},
	}
	for _, earlier := range b.w.Nodes {
		if earlier.Kind == workflow.ToolNode {
			n.Context = append(n.Context, earlier.ID)
		}
	}
	for _, name := range names {
		args[name] = workflow.Binding{Class: workflow.Dynamic, Expr: expr.Field(workflow.ItemVar, name), Optional: true}
	}
	return b.add(n, target{})
}
