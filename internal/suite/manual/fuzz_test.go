package manual

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParse(f *testing.F) {
	f.Add([]byte("# Shop\n\nBe kind.\n\n## Refunds\n\n- Ask first. See [Returns](#returns).\n  1. Then pay.\n\nReturns\n---\n\n> Within 30 days.\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```\ncode\n```\n"))
	f.Add([]byte("\ufeff#\r\n-\r\n<p>x</p>"))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Parse("m.md", data)
		if err != nil {
			require.ErrorContains(t, err, "m.md")
			return
		}
		again, err := Parse("m.md", data)
		require.NoError(t, err)
		require.Equal(t, m, again)
	})
}
