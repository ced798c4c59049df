package synth

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// alignGoals matches the k-th goal of a tool across recordings, which all have
// the same ones, and returns them in their average order.
func (b *builder) alignGoals() []map[*recording]intents.Goal {
	type slot struct {
		tool string
		k    int
	}
	goals, position := map[slot]map[*recording]intents.Goal{}, map[slot]int{}
	for _, r := range b.recordings {
		count := map[string]int{}
		for i, g := range r.job.Goals {
			s := slot{g[0].Tool, count[g[0].Tool]}
			count[s.tool]++
			if goals[s] == nil {
				goals[s] = map[*recording]intents.Goal{}
			}
			goals[s][r] = g
			position[s] += i
		}
	}
	var aligned []map[*recording]intents.Goal
	for _, s := range slices.SortedFunc(maps.Keys(goals), func(x, y slot) int {
		return cmp.Or(position[x]-position[y], cmp.Compare(x.tool, y.tool), x.k-y.k)
	}) {
		aligned = append(aligned, goals[s])
	}
	return aligned
}

// writes adds the writes, and through their arguments all that they need.
func (b *builder) writes() error {
	for i, goals := range b.alignGoals() {
		var t target
		many := false
		for _, r := range b.recordings {
			g := goals[r]
			t.cells, many = append(t.cells, cell{recording: r, step: g[len(g)-1]}), many || len(g) > 1
		}
		n := workflow.Node{ID: t.tool(), Kind: workflow.ToolNode, Tool: t.tool(), Args: map[string]workflow.Binding{}}
		var err error
		if !many {
			n.Args, err = b.bind(t)
		} else if skip := b.page(&n); skip == nil {
			err = b.loop(&n, t, goals)
		} else {
			var args map[string]workflow.Binding
			args, err = b.bind(t, skip...)
			maps.Copy(n.Args, args)
		}
		if err != nil {
			return err
		}
		b.offerUnused(&n, t)
		if i == 0 {
			b.heed(t)
		}
		b.await(t)
		n.After = b.guards()
		if t.cells[0].step.Assumed() {
			n.Label = string(denoise.Unknown)
		}
		b.afterWrites(&n, t)
		b.declare(t.cells[0].step)
		id := b.add(n, target{})
		if t.alwaysAsked() {
			b.asked = append(b.asked, id)
		}
		out := workflow.Output{Name: id, Type: "array", Expr: id}
		if n.ForEach == "" && n.Pages == nil {
			out.Type = t.outputType()
		}
		b.w.Outputs = append(b.w.Outputs, out)
	}
	return nil
}

// offerUnused makes an optional input of each argument that a write's schema has
// and no run needed. Without one, a user's wish for it would be dropped unheard.
func (b *builder) offerUnused(n *workflow.Node, t target) {
	properties, _ := t.cells[0].step.Schema()["properties"].(map[string]any)
	for _, name := range jsonval.Keys(properties) {
		a, used := argument(t, name)
		if _, bound := n.Args[name]; bound || used || a.secret() || n.Pages != nil && n.Pages.Arg == name {
			continue
		}
		a.optional = true
		n.Args[name] = b.input(a, a.source()).binding(a)
		kind, _ := a.schema()["type"].(string)
		if !slices.Contains([]string{"string", "integer", "number", "boolean", "array", "object"}, kind) {
			kind = ""
		}
		in := &b.w.Inputs[len(b.w.Inputs)-1]
		in.Type = kind
		if kind == "array" {
			in.Enum = ""
		}
	}
}

func (t target) outputType() string {
	kind := t.mapped(func(c cell) any { return c.step.Output }).kind()
	if t.cells[0].step.Guessed || kind == "null" {
		return ""
	}
	return kind
}

// afterWrites keeps a call behind the writes that came before it and touched
// the same thing. A call of unknown effect may touch anything, and any read but
// a login may show what a write did.
func (b *builder) afterWrites(n *workflow.Node, t target) {
	ancestors := b.w.Ancestors(n)
	for i := len(b.w.Nodes) - 1; i >= 0; i-- {
		write := &b.w.Nodes[i]
		if b.w.Effect(write) == trace.Read || ancestors[write.ID] {
			continue
		}
		before, _ := t.split(func(c cell) bool {
			for _, steps := range c.calls[write.ID] {
				s := steps[0]
				mayShow := s.Assumed() || c.step.Assumed() || !t.writes() && b.public(c.step.Output)
				if s.Index < c.step.Index && (mayShow || s.SharesSubject(c.step)) {
					return true
				}
			}
			return false
		})
		if len(before) == len(t.cells) || t.writes() && len(before) > 0 {
			n.After = append(n.After, workflow.Order{Node: write.ID, Why: "may touch the same thing"})
			ancestors = b.w.Ancestors(n)
		}
	}
}

func (b *builder) declare(s *denoise.Step) {
	if !slices.ContainsFunc(b.w.Tools, func(t workflow.Tool) bool { return t.Name == s.Tool }) {
		b.w.Tools = append(slices.Clip(b.w.Tools), workflow.Tool{Name: s.Tool, Effect: s.Effect(), Assumed: s.Assumed(), Fingerprint: workflow.Fingerprint(s.Spec)})
	}
}

// commonSites returns a site for the whole output of each tool that most
// recordings have among their picked steps. Its cells stand after the job.
func (b *builder) commonSites(pick func(*intents.Job) []*denoise.Step) []*site {
	sites := map[string]*site{}
	for i, r := range b.recordings {
		latest := map[string]*denoise.Step{}
		for _, s := range pick(r.job) {
			latest[s.Tool] = s
		}
		for _, s := range latest {
			end := &denoise.Step{Index: len(r.job.Run.Calls), Tool: "the answer", Spec: &trace.Tool{Effect: trace.Read}, Heard: len(r.job.Run.Said)}
			record(sites, want{cell: cell{recording: r, step: end}, id: [2]int{i, 0}}, hit{step: s})
		}
	}
	var common []*site
	for _, key := range slices.Sorted(maps.Keys(sites)) {
		if most(len(sites[key].wants), len(b.recordings)) {
			common = append(common, sites[key])
		}
	}
	return common
}

func (s *site) target() target {
	t := target{arg: []string{"answer"}}
	for _, w := range s.wants {
		t.cells = append(t.cells, w.cell)
	}
	return t
}

// answers builds a workflow that only reads, from what the agent told the user.
func (b *builder) answers() error {
	for _, s := range b.commonSites((*intents.Job).Ends) {
		told := s.target()
		for i, w := range s.wants {
			if values := w.hits[0].step.Told; len(values) == 1 {
				told.cells[i].value = values[0]
			}
		}
		v, ok := term{}, false
		if kind := told.kind(); kind == "string" || kind == "number" {
			v, ok = b.attempt(func() (term, bool) { return b.derived(told) })
		}
		out := workflow.Output{Name: freeName(s.tool, func(string) bool { return false }), Type: told.kind()}
		if !ok {
			v, ok = b.fetch(s.target(), s)
			out.Type = ""
		}
		if ok {
			out.Expr = v.cel
			b.w.Outputs = append(b.w.Outputs, out)
		}
	}
	if len(b.w.Outputs) == 0 || len(b.w.Nodes) == 0 {
		return &Refusal{Reason: "the traces change nothing, and answer from no look-up that most of them share"}
	}
	return nil
}

// keep adds the reads that no data needs but that may not be dropped: those that
// every run made on the thing it was about to change, and those not understood.
func (b *builder) keep() {
	for _, label := range []denoise.Label{denoise.PolicyRequired, denoise.Unknown} {
		required := label == denoise.PolicyRequired
		labelled := func(j *intents.Job) []*denoise.Step {
			return slices.DeleteFunc(slices.Clone(j.Steps), func(s *denoise.Step) bool {
				// That an unrecorded output fed a call is a guess, so its read counts as required.
				guessed := required && s.Label == denoise.Essential && s.Guessed
				return s.Writes() || s.Label != label && !guessed
			})
		}
		for _, s := range b.commonSites(labelled) {
			if b.reads(s.tool) || required && len(s.wants) < len(b.recordings) {
				continue
			}
			if _, ok := b.fetch(s.target(), s); ok {
				b.w.Nodes[len(b.w.Nodes)-1].Label = string(label)
			} else {
				b.note(fmt.Sprintf("left out: %s (%s), whose arguments follow no rule", s.tool, label))
			}
		}
	}
}

// readsFirst lists the nodes as they will run: all that can come before the writes, does.
func (b *builder) readsFirst() {
	var early, late []workflow.Node
	for _, n := range b.w.Nodes {
		needs := b.w.Needs(&n)
		if b.w.Effect(&n) != trace.Read || slices.ContainsFunc(late, func(o workflow.Node) bool { return slices.Contains(needs, o.ID) }) {
			late = append(late, n)
		} else {
			early = append(early, n)
		}
	}
	b.w.Nodes = append(early, late...)
}
