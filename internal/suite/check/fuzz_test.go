package check

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParse(f *testing.F) {
	f.Add(`call("a", {"l": [1, -2.5, null, {"k": true}], "n": number("1e30"), "s": "\"\n"})`)
	f.Add(`never(call("a", {"x": any(), "y": not(1, 2)}).except({"z": one_of("p", "q")}, {}))`)
	f.Add(`(once(call("a")) || confirmed("b")) && before(call("a"), call("b"))`)
	f.Fuzz(func(t *testing.T, source string) {
		e, err := Parse(source)
		if err != nil {
			return
		}
		e.Eval(nil)
		// The first printing may spell a number such as 1e30 another way.
		e, err = Parse(e.String())
		require.NoError(t, err)
		again, err := Parse(e.String())
		require.NoError(t, err)
		require.Equal(t, e.String(), again.String())
	})
}
