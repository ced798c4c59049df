package plain

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestClip(t *testing.T) {
	for text, want := range map[string]string{"": "", "τ-be": "τ-be", "τ-bench": "τ-b…", "注文番号です": "注文番…"} {
		assert.Equal(t, want, Clip(text, 4))
	}
}
