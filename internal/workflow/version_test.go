package workflow_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/workflow"
)

const plainNode = "{id: a, kind: TRANSFORM, expr: '1'}"

// small parses a version-1 file with some nodes and more keys.
func small(nodes, keys string) (*workflow.Workflow, error) {
	const file = "format: tracebench-workflow\nversion: 1\nname: w\ntools: []\nnodes: [%s]\n%s"
	return workflow.Parse("w.yaml", fmt.Appendf(nil, file, nodes, keys))
}

func TestVersionRisesOnlyWithUse(t *testing.T) {
	for _, c := range []struct {
		nodes, keys string
		want        int
	}{
		{plainNode, "", 1},
		{"{id: now, kind: TRANSFORM, expr: '1'}", "outputs: [{name: o, expr: now}]", 1},
		{"{id: a, kind: TRANSFORM, expr: '[1].map(now, now)'}", "", 1},
		{"{id: a, kind: TRANSFORM, expr: now}", "", 2},
		{plainNode, "outputs: [{name: o, expr: now}]", 2},
		{plainNode, "patterns: [{text: 'Go {{on}}', example: 'Go {on}'}]", 2},
		{plainNode, "inputs: [{name: x, slot: choice, phrases: [a, 'no', 'b, c']}]", 2},
		{"{id: a, kind: DECISION, expr: 'true', seen: {against: [t1]}}", "", 2},
	} {
		w, err := small(c.nodes, c.keys)
		require.NoError(t, err)
		data, err := workflow.Marshal(w)
		require.NoError(t, err)
		again, err := workflow.Parse("w.yaml", data)
		require.NoError(t, err)
		w.Version = c.want
		assert.Equal(t, w, again, c)
	}
}

func TestFaultsOfVersion2(t *testing.T) {
	for keys, want := range map[string]string{
		"patterns: [{text: ' '}]":                                "want the words of a request",
		"patterns: [{text: 'a {'}]":                              "lone brace",
		"patterns: [{text: 'a {}'}]":                             "lone brace",
		"patterns: [{text: 'a {x}'}]":                            `w.yaml:6:19: patterns[0].text: no input is called "x"`,
		"patterns: [{text: 'a {x}'}]\ninputs: [{name: x}]":       "has no slot",
		"patterns: [{text: a}]\ninputs: [{name: x, slot: word}]": "does not fill the input x",
		"inputs: [{name: x, slot: words}]":                       "want date or duration",
		"inputs: [{name: x, slot: number, type: number}]":        "a slot gives text",
		"inputs: [{name: x, slot: choice}]":                      "want the phrases",
		"inputs: [{name: x, slot: choice, phrases: [Up]}]":       "in lower case",
		"inputs: [{name: x, slot: word, phrases: [up]}]":         "needs `slot: choice`",
		"static: [{name: x, expr: now}]":                         "now has no value yet",
		"inputs: [{name: x, enum: '[now]'}]":                     "now has no value yet",
		"outputs: [{name: o, type: string, expr: now}]":          "want string",
	} {
		_, err := small(plainNode, keys)
		assert.ErrorContains(t, err, want, keys)
	}
	_, err := small("{id: a, kind: TRANSFORM, expr: '1', seen: {for: [t]}}", "")
	assert.ErrorContains(t, err, "seen: does not belong")
}

func TestNowIsTheWallClock(t *testing.T) {
	w, err := small(plainNode, "")
	require.NoError(t, err)
	s, err := workflow.NewState(w)
	require.NoError(t, err)
	_, err = s.Eval("now", workflow.Frame{})
	require.Error(t, err, "an unknown time is not 1970")
	s.SetClock(time.Date(1970, time.January, 1, 0, 1, 0, 5, time.FixedZone("", -3600)))
	got, err := s.Eval("now", workflow.Frame{})
	require.NoError(t, err)
	assert.Equal(t, json.Number("60"), got)
}

func TestANodeCalledNowHidesTheClock(t *testing.T) {
	w, err := small(`{id: now, kind: LLM, question: q, type: string}`, "outputs: [{name: o, type: string, expr: now}]")
	require.NoError(t, err)
	s, err := workflow.NewState(w)
	require.NoError(t, err)
	s.SetClock(time.Unix(1, 0))
	_, known := s.Value("now")
	assert.False(t, known)
	s.Finish(&w.Nodes[0], nil, map[int]any{0: "mine"})
	got, _ := s.Value("now")
	assert.Equal(t, "mine", got)
}
