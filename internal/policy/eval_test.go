package policy_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/policy"
)

func TestThreeValues(t *testing.T) {
	take := policy.Call{Tool: "take", Args: map[string]any{
		"id": "a", "n": json.Number("0.1"), "at": "2031-04-03T10:00:00", "items": []any{map[string]any{"id": "x"}},
	}}
	for that, want := range map[string]policy.Truth{
		`stock > 1`: policy.Unknown, `!(stock > 1)`: policy.Unknown, `confirmed`: policy.Unknown,
		`stock > 1 && open[args.id]`: policy.False, `stock > 1 || !open[args.id]`: policy.True,
		`(stock > 1 ? 2 : 2) == 2`: policy.True, `(stock > 1 ? 2 : 3) == 2`: policy.Unknown,
		`args.n + 0.2 == 0.3`: policy.True, `1 - (2 - 3) != 2 * (args.n + 0.9)`: policy.False,
		`args.id in ["b", "a"]`: policy.True, `colour in ["red"]`: policy.Unknown,
		`args.at > "2031-04-03"`: policy.True, `args.at >= "2031-04-04"`: policy.False,
		`size(args.items) <= 1 && args.items[0].id == "x"`: policy.True, `args.items[1].id == "x"`: policy.Unknown,
	} {
		m, err := policy.Parse("m.yaml", requiring(that))
		require.NoError(t, err)
		got := m.Start(nil).Step(take)[0]
		assert.Equal(t, want, got.Holds, that)
		assert.Equal(t, that, got.That.String())
	}
}

func TestTextWithAPartWithheldIsUnknown(t *testing.T) {
	masked := map[string]any{"id": "W-[secret]"}
	look := policy.Call{Tool: "look", Args: masked}
	take := policy.Call{Tool: "take", Args: masked}
	for _, that := range []string{`open[args.id]`, `args.id == "W-1234"`, `args.id != "W-1234"`} {
		m, err := policy.Parse("m.yaml", requiring(that))
		require.NoError(t, err)
		s := m.Start(nil)
		s.Step(look)
		assert.Equal(t, policy.Unknown, s.Step(take)[0].Holds, that)
	}
}

func TestSteps(t *testing.T) {
	m, err := policy.Parse("m.yaml", requiring("args.n <= stock"))
	require.NoError(t, err)
	look := policy.Call{Tool: "look", Args: map[string]any{"id": "a"}, Output: map[string]any{"stock": json.Number("3")}, Failed: true}
	take := policy.Call{Tool: "take", Args: map[string]any{"n": json.Number("2")}}
	stock, a, b := policy.Place{Var: "stock"}, policy.Place{Var: "open", Key: "a"}, policy.Place{Var: "open", Key: "b"}

	s := m.Start(nil)
	s.Step(look)
	assert.Equal(t, []any{nil, false}, []any{s.Get(stock), s.Get(a)}, "a failed call leaves no mark")
	look.Failed = false
	s.Step(look)
	assert.Equal(t, []any{true, false}, []any{s.Get(a), s.Get(b)})
	assert.Equal(t, policy.True, s.Step(take)[0].Holds)
	assert.Equal(t, policy.False, s.Step(take)[0].Holds)
	assert.Equal(t, json.Number("-1"), s.Get(stock))
	assert.Empty(t, s.Contradicted)

	look.Args = nil
	s.Step(look)
	assert.Equal(t, []policy.Place{stock}, s.Contradicted)
	assert.Equal(t, []any{true, nil}, []any{s.Get(a), s.Get(b)}, "an unknown key may have been b")
	assert.Equal(t, policy.False, m.Start(map[policy.Place]any{stock: json.Number("1")}).Step(take)[0].Holds)
}
