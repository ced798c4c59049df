package learn

import (
	"sync"
	"sync/atomic"
)

// keptRounds is how many calls of Learn a draft is kept unused. Holding out one
// task after another, most are used once, and the rest are idle while their own tasks are held out.
const keptRounds = 32

// A draftCache keeps the drafts of recent rounds. It is safe for concurrent use.
type draftCache struct {
	byKey sync.Map
	round atomic.Int64
}

type keptDraft struct {
	*draft
	used atomic.Int64
}

// get returns a wording's draft: an earlier one, if that saw what it would see now.
func (c *draftCache) get(w *wording, f *facts) *draft {
	key := w.identity() + f.digest
	found, _ := c.byKey.Load(key)
	kept, _ := found.(*keptDraft)
	if kept == nil || kept.draft != nil && !kept.holds(f.archive) {
		kept = &keptDraft{draft: newDraft(w, f)}
		kept.used.Store(c.round.Load())
		c.byKey.Store(key, kept)
	}
	kept.used.Store(c.round.Load())
	return kept.draft
}

func (c *draftCache) endRound() {
	round := c.round.Add(1)
	for key, kept := range c.byKey.Range {
		if round-kept.(*keptDraft).used.Load() > keptRounds {
			c.byKey.Delete(key)
		}
	}
}
