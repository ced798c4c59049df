package denoise

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tracebench/tracebench/internal/compiler/deps"
	"github.com/tracebench/tracebench/internal/testenv/tracetest"
	"github.com/tracebench/tracebench/trace"
)

func TestLabels(t *testing.T) {
	calls := [][2]string{
		{"exploratory", `{"call":"docs","args":{"api":"shop.cancel"},"output":"Cancels."}`},
		{"recovery retry", `{"call":"login","args":{"password":"wrong"},"error":"no"}`},
		{"essential", `{"call":"login","args":{"password":"right"},"output":{"token":"tok-111"}}`},
		{"essential pagination", `{"call":"list","args":{"page":1},"output":["W-100"]}`},
		{"essential pagination", `{"call":"list","args":{"page":2},"output":["W-200"]}`},
		{"redundant", `{"call":"list","args":{"page":2},"output":["W-200"]}`},
		{"dead_output fan_out", `{"call":"get","args":{"id":"W-100"},"output":"sent"}`},
		{"policy_required fan_out", `{"call":"get","args":{"id":"W-200"},"output":"open"}`},
		{"recovery retry", `{"call":"search","args":{"q":"red shoes"},"output":[]}`},
		{"dead_output retry", `{"call":"search","args":{"q":"shoes"},"output":["boot"]}`},
		{"recovery", `{"call":"login","args":{"password":"right"},"output":{"token":"tok-222"}}`},
		{"unknown", `{"call":"mystery","output":7}`},
		{"essential", `{"call":"shop.cancel","args":{"id":"W-200","token":"tok-222"},"output":"ok"}`},
	}
	var events []string
	for _, c := range calls {
		events = append(events, c[1])
	}
	tr := tracetest.Events(t, events...)
	tr.Tools = []trace.Tool{{Name: "shop.cancel", Effect: trace.Irreversible}}
	for _, name := range []string{"docs", "login", "list", "get", "search"} {
		tr.Tools = append(tr.Tools, trace.Tool{Name: name, Effect: trace.Read})
	}
	run := Clean(tr, new(deps.Model).Links(tr), Catalog{})
	for i, s := range run.Calls {
		assert.Equal(t, calls[i][0], strings.TrimSpace(string(s.Label)+" "+string(s.Repeat)), calls[i][1])
	}
	assert.Equal(t, "tok-111", run.Calls[12].Args["token"], "a renewed token reads as the first")
	assert.Equal(t, "tok-222", tr.Calls()[12].Args["token"], "the trace itself is untouched")
}
