package route

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/workflow"
)

type slotValues = map[string]any

// worded returns a workflow in which each input is named for its slot.
func worded(name string, patterns ...string) *workflow.Workflow {
	w := &workflow.Workflow{Name: name}
	for _, slot := range []string{"date", "duration", "number", "quoted", "word", "text"} {
		w.Inputs = append(w.Inputs, workflow.Input{Name: slot, Slot: slot}, workflow.Input{Name: slot + "2", Slot: slot})
	}
	choice := workflow.Input{Name: "choice", Slot: workflow.SlotChoice, Phrases: []string{"in", "in review", "done", "misc."}}
	w.Inputs = append(w.Inputs, choice)
	for _, text := range patterns {
		w.Patterns = append(w.Patterns, workflow.Pattern{Text: text})
	}
	return w
}

func routeAmong(request string, all ...*workflow.Workflow) Decision { return New(all).Route(request) }

func TestPatternGivesItsSlots(t *testing.T) {
	for _, c := range []struct {
		pattern, request string
		want             slotValues
	}{
		{"Cancel it.", "  cancel\n IT ", slotValues{}},
		{"Cancel it", "Cancel it !", slotValues{}},
		{"Call {word}, please", "call Kim ,please.", slotValues{"word": "Kim"}},
		{"Open {word}", "Open 0042", slotValues{"word": "0042"}},
		{"Mail {word}", "Mail kim@a.com.", slotValues{"word": "kim@a.com"}},
		{"Drop {word}'s and {word2}'s", "Drop Al's and Bo's", slotValues{"word": "Al", "word2": "Bo"}},
		{"Book {duration} on {date}", "Book 2 hours on May 3", slotValues{"duration": "2 hours", "date": "May 3"}},
		{"Pay {number} tomorrow", "Pay 1,200.50 Tomorrow", slotValues{"number": "1,200.50"}},
		{"Wake me at 9 a.m.", "Wake me at 9 a.m.", slotValues{}},
		{"Say {quoted}", `Say "No, don't."`, slotValues{"quoted": "No, don't."}},
		{"Move it to {choice}", "Move it to In  Review", slotValues{"choice": "in review"}},
		{"Move it to {choice}", "Move it to Misc.", slotValues{"choice": "misc."}},
		{"Wake {word} at 9 a.m.", "Wake Al at 9 a.m.", slotValues{"word": "Al"}},
		{"Add {text} to it", "Add Go  to (the) Gym to it", slotValues{"text": "Go  to (the) Gym"}},
		{"{text} is late", "The Red Team is late", slotValues{"text": "The Red Team"}},
		{"Set {{{word}}}", "Set {x}", slotValues{"word": "x"}},
		{"Tell {word} hi {word}", "Tell Al hi al", slotValues{"word": "Al"}},
		{"取消与{text}的会议", "取消 与王伟的会议。", slotValues{"text": "王伟"}},
		{"Σβήσε τις {word}", "ΣΒΉΣΕ ΤΙΣ a", slotValues{"word": "a"}},
	} {
		d := routeAmong(c.request, worded("w", c.pattern))
		assert.NotNil(t, d.Workflow, "%s: %s", c.request, d.Reason)
		assert.Equal(t, c.want, d.Inputs, c.request)
	}
}

func TestPatternMustAccountForAll(t *testing.T) {
	for pattern, requests := range map[string][]string{
		"Cancel {word}": {
			"", ".", "Cancel", "Don't cancel it", "Cancel it unless urgent", "Cancel it?", "Cancel it..",
			"Cancel tomorrow", "Cancel 'it'", "Cancelled it", "Can cel it",
		},
		"Add {text}": {
			"Add milk, not eggs", "Add milk. Then stop", "Add milk；eggs", "Add milk，eggs", "Add milk: no",
			`Add "milk"`, "Add milk?", "Add",
		},
		"Go nowhere":            {"Go now here"},
		"Pay {number}":          {"Pay Al", "Pay 2 hours"},
		"Move to {choice}":      {"Move to backlog", "Move to inbox"},
		"Tell {word} hi {word}": {"Tell Al hi Bo"},
	} {
		for _, request := range requests {
			d := routeAmong(request, worded("w", pattern))
			assert.Nil(t, d.Workflow, request)
			assert.Nil(t, d.Inputs, request)
			assert.Equal(t, "no pattern accounts for all of the request", d.Reason, request)
		}
	}
}

func TestRivalPatterns(t *testing.T) {
	for _, c := range []struct{ request, a, b, want string }{
		{"Delete all tasks", "Delete all tasks", "Delete {text}", "a"},
		{"Delete all", "Delete {word}", "Delete all", "b"},
		{"Delete it", "Delete {word}", "Delete {text}", ""},
		{"Delete it", "Delete it", "delete it.", ""},
		{"Plan tomorrow", "Plan tomorrow", "Plan {date}", ""},
		{"Mark done", "Mark done", "Mark {choice}", ""},
		{"Please do send it later", "Please do send {text}", "{text} it later", ""},
	} {
		d := routeAmong(c.request, worded("a", c.a), worded("b", c.b))
		if c.want == "" {
			assert.Nil(t, d.Workflow, c)
			assert.Contains(t, d.Reason, "fits both", c)
		} else if assert.NotNil(t, d.Workflow, c) {
			assert.Equal(t, c.want, d.Workflow.Name, c)
		}
	}
}

func TestPatternsOfOneWorkflowMustAgree(t *testing.T) {
	assert.NotNil(t, routeAmong("Call Al", worded("w", "Call {word}", "call {word}.")).Workflow)
	assert.Nil(t, routeAmong("Call Al", worded("w", "Call {word}", "Call {word2}")).Workflow)
}

func TestTwoReadingsAreUnrouted(t *testing.T) {
	for pattern, request := range map[string]string{
		"Move {text} to {text2}": "Move go to gym to Al",
		"Set {choice} {text}":    "Set in review now",
		// Backtracking over these would never end.
		strings.Repeat("{text} a ", 40): strings.Repeat("a ", 2000),
	} {
		d := routeAmong(request, worded("w", pattern))
		assert.Nil(t, d.Workflow)
		assert.Contains(t, d.Reason, "in more than one way")
	}
}

func TestTermsComeAfterPatterns(t *testing.T) {
	const request = "water the garden plants"
	terms := map[string]float64{}
	for _, term := range Terms(request) {
		terms[term] = 1
	}
	byTerms := &workflow.Workflow{Name: "terms", Terms: terms}
	other := worded("other", "Feed {word}")
	assert.Same(t, byTerms, routeAmong(request, byTerms, other).Workflow)
	fitting := worded("fitting", "Water {text}")
	assert.Same(t, fitting, routeAmong(request, byTerms, fitting).Workflow)
	assert.Nil(t, routeAmong(request, byTerms, worded("doubtful", "Water {text} {text2}")).Workflow)
	other.Terms = terms
	assert.Nil(t, routeAmong(request, other).Workflow)
}

func TestAmongHundreds(t *testing.T) {
	var all []*workflow.Workflow
	for i := range 500 {
		all = append(all, worded(fmt.Sprint("w", i), fmt.Sprintf("Start job%d for {word}", i)))
	}
	router := New(all)
	for i, w := range all {
		require.Same(t, w, router.Route(fmt.Sprintf("Start job%d for Al", i)).Workflow)
	}
}
