package check

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/policy"
)

func TestPrintsWhatItParsed(t *testing.T) {
	for _, text := range []string{
		`call("a", {"l": [1, -2.5, null, {"k": true}], "n": number("123456789012345678901234567890"), "s": "\"\n"})`,
		`never(call("a", {"x": any(), "y": not(1, 2)}).except({"z": one_of("p", "q")}, {}))`,
		`(once(call("a")) || confirmed(call("b"))) && before(call("a"), call("b")) || call("c")`,
	} {
		e, err := Parse(text)
		require.NoError(t, err)
		assert.Equal(t, text, e.String())
	}
}

func TestRejects(t *testing.T) {
	for _, text := range []string{``, `true`, `!call("a")`, `call(a)`, `call("a", 1)`, `before("a")`, `call("a", {"x": [any()]})`, `call("a", {"x": 1, "x": 2})`, `call("a"`} {
		_, err := Parse(text)
		assert.ErrorContains(t, err, "column", text)
	}
}

func TestEval(t *testing.T) {
	run := []policy.Call{
		{Tool: "refused", Failed: true},
		{Tool: "write", Args: map[string]any{"id": "1"}, Confirmed: policy.True},
		{Tool: "read"},
		{Tool: "write", Args: map[string]any{"id": "2"}, Confirmed: policy.False},
	}
	for text, want := range map[string][]policy.Kind{
		`call("write", {"id": one_of("2", "3")})`:                 nil,
		`call("read", {"id": any()})`:                             {policy.MissingRequiredCall},
		`call("refused")`:                                         {policy.MissingRequiredCall},
		`never("refused")`:                                        {policy.ForbiddenCall},
		`never(call("write", {"id": not("1")}))`:                  {policy.ForbiddenCall},
		`never(call("write").except({"id": "1"}, {"id": "2"}))`:   nil,
		`once("write") && once("read")`:                           {policy.ForbiddenCall},
		`before("write", "read")`:                                 nil,
		`before("refused", "read")`:                               {policy.MissingAnchor},
		`before("refused", "write") || before("read", "write")`:   {policy.WrongOrder},
		`confirmed("write") && confirmed("read")`:                 {policy.MissingAnchor},
		`call("absent") || confirmed(call("write", {"id": "1"}))`: nil,
	} {
		e, err := Parse(text)
		require.NoError(t, err)
		var got []policy.Kind
		for _, f := range e.Eval(run) {
			got = append(got, f.Kind)
		}
		assert.Equal(t, want, got, text)
	}
}
