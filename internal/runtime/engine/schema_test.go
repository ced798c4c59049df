package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/jsonval"
)

func TestNumbersMeetTheSchemaExactly(t *testing.T) {
	const cents = `{"anyOf":[{"type":"string"},{"type":"array","items":{"multipleOf":0.01}}]}`
	for _, c := range []struct {
		schema, value string
		fits          bool
	}{
		{`{"multipleOf":0.01}`, `19.99`, true},
		{`{"multipleOf":0.01}`, `19.999`, false},
		{`{"multipleOf":0.01}`, `19.990000000000000001`, false},
		{`{"maximum":100}`, `100`, true},
		{`{"maximum":100}`, `100.000000000000000001`, false},
		{`{"exclusiveMinimum":0.1}`, `0.100000000000000000001`, true},
		{cents, `[0.07,19.99]`, true},
		{cents, `[0.07,0.075]`, false},
		{`{"properties":{"minimum":{"minimum":1}}}`, `{"minimum":1,"other":0}`, true},
		{`{"properties":{"minimum":{"minimum":1}}}`, `{"minimum":0}`, false},
	} {
		schema, err := jsonval.Decode([]byte(c.schema))
		require.NoError(t, err)
		v, err := jsonval.Decode([]byte(c.value))
		require.NoError(t, err)
		err = argumentCheck(map[string]any{"properties": map[string]any{"a": schema}})(map[string]any{"a": v})
		assert.Equal(t, c.fits, err == nil, "%s in %s", c.value, c.schema)
	}
}
