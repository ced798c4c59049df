package dialog

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestVerdicts(t *testing.T) {
	for label, want := range map[any]*bool{
		nil: nil, true: new(true), json.Number("1.0"): new(true), json.Number("0"): new(false), "False": new(false),
	} {
		got, err := verdict(label)
		require.NoError(t, err)
		assert.Equal(t, want, got, label)
	}
	_, err := verdict(json.Number("0.5"))
	assert.ErrorContains(t, err, "got 0.5")
}
