package workflow_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/workflow"
)

func TestPagesLoopsAndCandidates(t *testing.T) {
	w := example(t)
	s, err := workflow.NewState(w)
	require.NoError(t, err)
	orders, details, order, once := w.Node("orders"), w.Node("details"), w.Node("order"), workflow.Frame{}
	s.Inputs["email"] = "Kim@example.com"
	args, err := s.Args(orders, once)
	require.NoError(t, err)
	assert.JSONEq(t, `{"email":"kim@example.com","page":1}`, jsonval.Text(args))

	pages := []any{map[string]any{"ids": []any{"A"}}, map[string]any{"ids": []any{"B"}}, map[string]any{"ids": []any{}}}
	next, err := s.NextPage(orders, once, args, pages[:1])
	require.NoError(t, err)
	assert.Equal(t, "2", jsonval.Text(next["page"]))
	next, err = s.NextPage(orders, once, args, pages)
	require.NoError(t, err)
	assert.Nil(t, next)
	s.Finish(orders, nil, map[int]any{0: pages})
	frames, err := s.Frames(details)
	require.NoError(t, err)
	s.Finish(details, frames, map[int]any{0: "first", 1: "second"})
	same, err := s.Eval("details", frames[1])
	require.NoError(t, err)
	assert.Equal(t, "second", same)

	candidates, err := s.Candidates(order, once)
	require.NoError(t, err)
	assert.Equal(t, []any{"A", "B"}, candidates)
	require.NoError(t, order.Accept("B", candidates, ""))
	require.ErrorIs(t, order.Accept("C", candidates, "order C"), workflow.ErrOutside)

	s.Finish(order, nil, map[int]any{0: nil})
	_, err = s.Args(w.Node("refund"), once)
	require.ErrorIs(t, err, workflow.ErrNoValue)
	_, err = s.NextPage(orders, once, args, slices.Repeat(pages[:1], workflow.MaxLoop))
	require.ErrorIs(t, err, workflow.ErrLoopBound)
}
