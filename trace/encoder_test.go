package trace

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnEncoderWritesTheSameBytes(t *testing.T) {
	tools := []Tool{{Name: "a<b", InputSchema: map[string]any{"type": "object"}}, {Name: "c"}}
	var e Encoder
	for _, list := range [][]Tool{tools, tools, tools[:1], tools[1:], nil} {
		r := &Record{Trace: Trace{Context: `x,"events":y`, Tools: list, Events: []Event{{Role: User, Text: "hi"}}}}
		var got, want strings.Builder
		require.NoError(t, e.Encode(&got, r))
		require.NoError(t, Encode(&want, r))
		assert.Equal(t, want.String(), got.String())
	}
}

// Stored digests depend on this.
func TestValuesAreWrittenAsEncodingJSONWritesThem(t *testing.T) {
	values := []any{
		nil, true, 1.5, []string{"a"}, []any(nil), map[string]any(nil), []any{}, map[string]any{},
		"<a&b> \"\\ \b\f\n\r\t\x00\x1f\x7f é ’ 😀", "a\u2028b", "\u2029", "half \xed\xa0\x80 \xff", "\ufffd",
		map[string]any{"b": json.Number("1"), "a": []any{"x", nil}, "é": "", "\u2028": "", "B": map[string]any{}},
	}
	for _, n := range []json.Number{"", "0", "0.50", "-1", "1e9", "007", "1.", ".5", "1.2.3", "1x2", "NaN"} {
		values = append(values, n)
	}
	for _, v := range values {
		var want strings.Builder
		enc := json.NewEncoder(&want)
		enc.SetEscapeHTML(false)
		err := enc.Encode(v)
		var l line
		l.value(v)
		assert.Equal(t, err != nil, l.err != nil, "%#v", v)
		assert.Equal(t, strings.TrimSuffix(want.String(), "\n"), string(l.text))
	}
}

func TestEveryFieldIsWrittenAndReadAgain(t *testing.T) {
	const text = `{"version":1,"id":"a","task":"b","time":"2026-01-02T03:04:05+01:00","success":false,"outage":"c",` +
		`"incomplete":"d","usage":{"requests":1,"dollars":0.5},"context":"e","tools":[{"name":"f"}],"events":[` +
		`{"role":"system","text":"","orphan":true},{"call":"f","args":{},"output":null},` +
		`{"call":"f","args":{"g":1},"error":"h","raw_args":"i","unanswered":true,"parallel":true,"agent":"j"}],` +
		`"user_calls":[{"call":"k","args":{}}],"edges":[[0,1]],"intent":"l","actions":[],"state_ok":true,` +
		`"synthetic":true}` + "\n"
	r, err := Decode([]byte(text))
	require.NoError(t, err)
	var got strings.Builder
	require.NoError(t, Encode(&got, r))
	assert.Equal(t, text, got.String())
}
