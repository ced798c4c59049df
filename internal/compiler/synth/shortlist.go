package synth

import (
	"fmt"

	"github.com/tracebench/tracebench/internal/workflow"
)

// shortlist lets a user who names the id spare the workflow a look at every
// candidate. It narrows the question's candidates, and returns the read of them.
func (b *builder) shortlist(t target, question *workflow.Node, list term) (string, bool) {
	if question.OrStated || t.optional || t.guard != "" || t.kind() != "string" || t.named().tasks() < tasksForGuess {
		return "", false
	}
	read, ok := b.attempt(func() (term, bool) {
		source := t.source()
		source.Field = t.name()
		in := b.addInput(workflow.Input{
			Name: t.name(), Type: "string", Optional: true, Source: source,
			Description: fmt.Sprintf("The %s for %s, only if the user states it. %s", t.name(), t.tool(), b.describe(t)),
		})
		// An id that is not on the list may be misspelt, so then all are looked at.
		narrowed := fmt.Sprintf("%[1]s.filter(x, x == %[2]s || !(%[2]s in %[1]s))", list.cel, in)
		possible := b.name("possible_"+t.name(), list.computed(narrowed), target{})
		looks := b.browse(t, list, possible.cel)
		if looks == nil {
			return term{}, false
		}
		question.Candidates = possible.cel
		b.unabridged[possible.cel] = list.cel
		return term{cel: looks[0]}, true
	})
	return read.cel, ok
}

// widen makes a read walk the whole list again, if some run took a value from a
// record other than the one that its user named.
func (b *builder) widen(t target, s *site) {
	for i := range b.w.Nodes {
		n := &b.w.Nodes[i]
		whole := b.unabridged[n.ForEach]
		if n.Tool != s.tool || whole == "" {
			continue
		}
		if _, missed := coverage(n, t, s); missed > 0 {
			n.ForEach = whole
			b.play(n.ID)
		}
	}
}
