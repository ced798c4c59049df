package trace

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARepeatedListOfToolsCountsOnlyAsTheLinesOwn(t *testing.T) {
	const list = `[{"name":"a"}]`
	after := func(line string) (*Record, error) {
		_, err := Decode([]byte(`{"tools":` + list + `,"events":[]}`))
		require.NoError(t, err)
		return Decode([]byte(line))
	}
	r, err := after(`{"tools": ` + list + `,"events":[]}`)
	require.NoError(t, err)
	assert.Equal(t, []Tool{{Name: "a"}}, r.Trace.Tools)

	r, err = after(`{"events":[{"call":"c","args":{"tools":` + list + `}}]}`)
	require.NoError(t, err)
	assert.Empty(t, r.Trace.Tools)
	assert.Equal(t, []any{map[string]any{"name": "a"}}, r.Trace.Calls()[0].Args["tools"])

	r, err = after(`{"tools":` + list + `,"tools":[{"name":"b"}],"events":[]}`)
	require.NoError(t, err)
	assert.Equal(t, []Tool{{Name: "b"}}, r.Trace.Tools)

	_, err = after(`{"tools":` + list + `,?}`)
	assert.ErrorContains(t, err, "at byte 25")
}

func TestAFieldOfAnotherTypeIsNamed(t *testing.T) {
	for line, want := range map[string]string{
		`{"context":1,"events":[]}`:            "/context: got a number, want a string",
		`{"events":[{"call":"a","args":[1]}]}`: "/events/0/args: got a list, want an object",
		`{"events":{}}`:                        "/events: got an object, want a list",
		`{"events":[],"tools":7}`:              "/tools: got a number, want a list",
	} {
		_, err := Decode([]byte(line))
		assert.EqualError(t, err, want)
	}
}
