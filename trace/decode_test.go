package trace_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tracebench/tracebench/trace"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

const fullLine = `{"version":1,"id":"a","task":"t","time":"2024-02-29T09:30:00.5+01:00","success":false,"context":"c",` +
	`"tools":[{"name":"f","description":"d","effect":"read","input_schema":{"type":"object"},"output_schema":{"type":"null"}}],` +
	`"events":[{"role":"user","text":"é \"x\"\n"},{"call":"f","args":{"n":12345678901234567890123,"z":null},"output":null},` +
	`{"call":"f","args":{"k":{"$masked":"k1"}},"error":"no"}],` +
	`"edges":[[0,1]],"intent":"i","actions":[{"call":"f","args":{}}],"state_ok":true}`

func decode(t *testing.T, line string) *trace.Record {
	t.Helper()
	r, err := trace.Decode([]byte(line))
	require.NoError(t, err)
	return r
}

func TestDecodeKeepsEveryField(t *testing.T) {
	r := decode(t, fullLine)
	var b bytes.Buffer
	require.NoError(t, trace.Encode(&b, r))
	assert.Equal(t, fullLine+"\n", b.String())
	calls := r.Trace.Calls()
	assert.Equal(t, json.Number("12345678901234567890123"), calls[0].Args["n"])
	assert.True(t, calls[0].HasOutput, "null is an output")
	assert.False(t, calls[1].HasOutput)
	assert.Equal(t, []string{"k1"}, calls[1].Tokens())
}

func TestDecodeOptionalKeys(t *testing.T) {
	assert.True(t, decode(t, `{"events":[],"edges":[]}`).Key.HasEdges)
	r := decode(t, `{"id":7,"new":{"a":[1]},"edges":null,"events":[{"call":"f","args":null,"x":1},{"role":"user","text":"\ud83d!"}]}`)
	assert.Equal(t, trace.Key{}, r.Key)
	assert.Equal(t, "7", r.Trace.ID)
	assert.Equal(t, map[string]any{}, r.Trace.Events[0].Call.Args)
	assert.Equal(t, "\ufffd!", r.Trace.Events[1].Text)
}

func TestDecodeTime(t *testing.T) {
	got := decode(t, `{"time":"2023-11-30T00:00:00Z","events":[]}`).Trace.Time
	assert.Equal(t, time.Date(2023, time.November, 30, 0, 0, 0, 0, time.UTC), got)
	for _, other := range []string{`null`, `12.5`, `"noon"`, `{"total":3}`, `"2023-11-30T00:00:00+24:00"`} {
		r := decode(t, `{"time":`+other+`,"events":[]}`)
		var b bytes.Buffer
		require.NoError(t, trace.Encode(&b, r))
		assert.JSONEq(t, `{"version":1,"events":[]}`, b.String(), other)
	}
}

func TestDecodeRefuses(t *testing.T) {
	const two = `{"events":[{"call":"a"},{"call":"b"}],"edges":`
	for line, want := range map[string]string{
		`{}`:                                  `no "events"`,
		`[]`:                                  "got a list, want an object",
		`{"events":{}}`:                       "/events: got an object, want a list",
		`{"events":[],"id":[]}`:               "/id: got a list, want a string",
		`{"events":[],"tools":[{"name":1}]}`:  "/tools/0/name: got a number, want a string",
		`{"version":1.5}`:                     "/version: got a number, want a whole number",
		`{"version":2,"events":7}`:            "upgrade tracebench",
		`{"events":[]} {}`:                    "more text follows",
		`{"events":[,]}`:                      "invalid JSON at byte 12",
		`{"version":2,"events":[]}`:           "version 2, want at most 1",
		`{"events":[],"success":"yes"}`:       "/success: got a string, want true or false",
		`{"events":[{"role":"tool"}]}`:        `/events/0: got role "tool"`,
		`{"events":[{"call":"a","args":[]}]}`: "/events/0/args: got a list, want an object",
		`{"events":[],"tools":[{}]}`:          `/tools/0: got a tool with no "name"`,
		`{"events":[],"tools":[{"name":"a","effect":"edit"}]}`: `/tools/0/effect: got "edit"`,
		`{"events":[],"actions":[{"role":"user"}]}`:            "want a call",
		"{\"id\":\"\xe9\",\"events\":[]}":                      "not UTF-8",
		two + `[[0,2]]}`:                                       "out of range",
		two + `[[1,0]]}`:                                       "does not run forward",
		two + `[[0,1,1]]}`:                                     "want [producer, consumer]",
		two + `[[0,0.5]]}`:                                     "each a whole number",
	} {
		_, err := trace.Decode([]byte(line))
		assert.ErrorContains(t, err, want, line)
	}
}

func TestDecodeRefusesEveryTruncation(t *testing.T) {
	for n := range len(fullLine) {
		_, err := trace.Decode([]byte(fullLine[:n]))
		assert.Error(t, err, fullLine[:n])
	}
}

func jsonValue(depth int) *rapid.Generator[any] {
	options := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.String().AsAny(),
		rapid.Map(rapid.Float64Range(-1e30, 1e30), func(f float64) any { return json.Number(fmt.Sprint(f)) }),
	}
	if depth > 0 {
		options = append(options,
			rapid.Map(rapid.SliceOfN(jsonValue(depth-1), 0, 3), func(l []any) any { return append([]any{}, l...) }),
			rapid.MapOfN(rapid.String(), jsonValue(depth-1), 0, 3).AsAny())
	}
	return rapid.OneOf(options...)
}

func TestDecodeInvertsEncode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := &trace.Record{Trace: trace.Trace{
			ID:    rapid.String().Draw(t, "id"),
			Tools: []trace.Tool{{Name: "f", InputSchema: map[string]any{"default": jsonValue(1).Draw(t, "default")}}},
			Events: []trace.Event{{Call: &trace.Call{
				Tool: "f", Args: map[string]any{"a": jsonValue(3).Draw(t, "arg")},
				Output: jsonValue(3).Draw(t, "output"), HasOutput: true,
			}}},
		}}
		var b bytes.Buffer
		require.NoError(t, trace.Encode(&b, want))
		got, err := trace.Decode(b.Bytes())
		require.NoError(t, err)
		clear(b.Bytes()) // The record must not refer to the line.
		require.Equal(t, want, got)
	})
}

func BenchmarkDecode(b *testing.B) {
	repeat := func(item string, n int) string { return strings.TrimSuffix(strings.Repeat(item+",", n), ",") }
	events := `"events":[` + repeat(`{"call":"find","args":{"email":"kim@example.com","page":1},"output":{"orders":[{"id":"W-1042","total":19.5}]}}`, 12) + "]}"
	tools := `"tools":[` + repeat(`{"name":"find","description":"Find orders.","input_schema":{"type":"object","properties":{"email":{"type":"string"}}}}`, 20) + "],"
	for _, c := range []struct{ name, line string }{{"events", "{" + events}, {"tools", "{" + tools + events}} {
		line := []byte(c.line)
		for _, d := range []struct {
			name   string
			decode func() error
		}{
			{"Decode", func() error { _, err := trace.Decode(line); return err }},
			{"encoding-json", func() error { var v any; return json.Unmarshal(line, &v) }},
		} {
			b.Run(c.name+"/"+d.name, func(b *testing.B) {
				b.SetBytes(int64(len(line)))
				b.ReportAllocs()
				for b.Loop() {
					if err := d.decode(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
