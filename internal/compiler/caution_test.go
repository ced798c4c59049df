package compiler

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/testenv/tracetest"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// declared compiles one intent, believing some tools before the usual effects.
func declared(t *testing.T, traces []*trace.Trace, tools ...trace.Tool) *workflow.Workflow {
	opts := effects(traces)
	opts.Tools = append(opts.Tools, tools...)
	outcomes := compileAll(t, prepare(t, traces, opts))
	require.Len(t, outcomes, 1)
	for _, o := range outcomes {
		require.NotNil(t, o.Workflow, o.Reason)
		return o.Workflow
	}
	return nil
}

func TestALookUpIsKeptUnlessDeclaredStatic(t *testing.T) {
	paying := func(unit func(int) string) []*trace.Trace {
		return runs(t, func(i int) string {
			return fmt.Sprintf(`{"role":"user","text":"Pay order W70@"},{"call":"get","args":{},"output":{"unit":%[1]q}},
				{"call":"pay","args":{"order":"W70@","unit":%[1]q},"output":"paid"}`, unit(i))
		})
	}
	menu := map[string]any{"properties": map[string]any{"unit": map[string]any{"enum": []any{"EUR", "JPY"}}}}
	for _, schema := range []map[string]any{nil, menu} {
		w := declared(t, paying(always("EUR")), trace.Tool{Name: "pay", Effect: trace.Write, InputSchema: schema})
		assert.Equal(t, "get.unit", w.Node("pay").Args["unit"].Expr)
	}

	static := trace.Tool{Name: "get", Effect: trace.Read, Static: "one shop"}
	w := declared(t, paying(always("EUR")), static)
	assert.Equal(t, []string{"pay"}, toolsOf(w))
	assert.Equal(t, []workflow.Static{{Name: "unit", Expr: `"EUR"`, From: "get $.unit", Scope: "one shop"}}, w.Static)

	w = declared(t, paying(func(i int) string { return []string{"EUR", "JPY"}[i%2] }), static)
	assert.Equal(t, []string{"get", "pay"}, toolsOf(w))
}

func TestOneCustomerMakesNoConstants(t *testing.T) {
	traces := runs(t, always(`{"role":"user","text":"I am NAME, settle it"},
		{"call":"list","args":{"of":"c-7"},"output":[
			{"ref":"L11","due":"2025-01-15","sum":150},{"ref":"L12","due":"2025-02-15","sum":160}]},
		{"call":"set","args":{"of":"c-7","ref":"L11","memo":"due 2025-01-15 late"},"output":"done"}`))
	for _, tr := range traces {
		tr.Context = "You are helping c-7."
	}
	file := text(t, declared(t, traces))
	for _, theirs := range []string{"c-7", "L11", "2025", "150"} {
		assert.NotContains(t, file, theirs)
	}
}

func TestTheWorkflowAsksIfTheAgentAlwaysDid(t *testing.T) {
	const (
		write    = `{"call":"set","args":{"order":"W70@"},"output":"done"}`
		unasked  = `{"role":"user","text":"Storniere W70@"},` + write
		asked    = `{"role":"user","text":"Storniere W70@"},{"role":"assistant","text":"Wirklich"},{"role":"user","text":"ja"},` + write
		informed = `{"role":"user","text":"Storniere"},{"role":"assistant","text":"Welche?"},{"role":"user","text":"W70@"},` + write
	)
	approves := func(events func(int) string) bool { return declared(t, runs(t, events)).Node("confirm_set") != nil }
	assert.True(t, approves(always(asked)))
	assert.False(t, approves(always(informed)))
	assert.False(t, approves(func(i int) string { return []string{asked, unasked}[i/7] }))
}

func TestReferencesInASchemaKeepItsEnumsAndTypes(t *testing.T) {
	with := func(schema string) *workflow.Workflow {
		traces := runs(t, func(i int) string {
			return fmt.Sprintf(`{"role":"user","text":"Open LK-@0"},
				{"call":"open","args":{"locker":"LK-@0","mode":%q},"output":"open"}`, []string{"brief", "hold"}[i%2])
		})
		tools := tracetest.Parse(t, `{"events":[],"tools":[{"name":"open","effect":"write","input_schema":`+schema+`}]}`).Tools
		return declared(t, traces, tools...)
	}
	const mode = `{"type":"string","enum":["brief","hold","service"]}`
	flat := with(`{"properties":{"mode":` + mode + `,"minutes":{"type":"integer"}}}`)
	nested := with(`{"$defs":{"Mode":` + mode + `,"Ring":{"$ref":"#/$defs/Ring"}},"$ref":"#/$defs/Ring",
		"properties":{"mode":{"$ref":"#/$defs/Mode"},"minutes":{"anyOf":[{"type":"integer"},{"type":"null"}]}}}`)
	assert.Contains(t, nested.Node("mode").Candidates, "service")
	assert.Equal(t, flat.Nodes, nested.Nodes)
	assert.Equal(t, flat.Inputs, nested.Inputs)
}

// The candidates of such a number come from no output, and a read loops over them.
func TestBrowsingUsualNumbersIsValid(t *testing.T) {
	declared(t, runs(t, func(i int) string {
		return fmt.Sprintf(`{"role":"user","text":"Fix seat SEAT-@"},
			{"call":"get","args":{"row":7},"output":{"free":"many"}},{"call":"get","args":{"row":9},"output":{"free":"few"}},
			{"call":"set","args":{"seat":"SEAT-@","row":%d},"output":"done"}`, 7+i%2*2)
	}))
}

func TestARareRepeatKeepsTheListsClosed(t *testing.T) {
	var traces []*trace.Trace
	for i := range 12 {
		writes := fmt.Sprintf(`{"call":"drop","args":{"parts":["P%d-%d"]},"output":"gone"}`, i, i%3)
		if i == 0 {
			writes = `{"call":"drop","args":{"parts":["P0-0"]},"output":"gone"},{"call":"drop","args":{"parts":["P0-1","P0-2"]},"output":"gone"}`
		}
		traces = append(traces, tracetest.Parse(t, fmt.Sprintf(`{"id":"t%[1]d","events":[{"role":"user","text":"Drop from box B10%[1]d"},
			{"call":"list","args":{"box":"B10%[1]d"},"output":["P%[1]d-0","P%[1]d-1","P%[1]d-2"]},%[2]s]}`, i, writes)))
	}
	assert.Equal(t, "the_list", declared(t, traces).Node("parts").Candidates)
}

func TestAnOpenQuestionIsShownTheValuesThatAgentsCameUpWith(t *testing.T) {
	w := declared(t, runs(t, func(i int) string {
		limit := []int{-1000, -1000, -1000, 9000, 9000, 9000, 4711, 4711}[i]
		return fmt.Sprintf(`{"role":"user","text":"Book me a room"},{"call":"get","args":{"limit":%d},"output":{"room":"R@01"}},
			{"call":"set","args":{"room":"R@01"},"output":"done"}`, limit)
	}))
	assert.Equal(t, []string{"usual_limit"}, w.Node("limit").Context)
	assert.Equal(t, "[-1000, 9000]", w.Node("usual_limit").Expr)
}

func TestASmallNumberInAnOutputByChanceAddsNoRead(t *testing.T) {
	w := declared(t, runs(t, func(i int) string {
		return fmt.Sprintf(`{"role":"user","text":"Book R@01"},{"call":"get","args":{},"output":{"unread":0}},
			{"call":"set","args":{"room":"R@01","pets":%d},"output":"done"}`, i/4)
	}))
	assert.Equal(t, []string{"set"}, toolsOf(w))
}

func TestANamedIDSparesTheLookAtTheOthers(t *testing.T) {
	moving := func(extra string) *workflow.Workflow {
		return declared(t, runs(t, func(i int) string {
			return fmt.Sprintf(`{"role":"user","text":"I am NAME"},{"call":"list","args":{"of":"NAME"},"output":["A@01","A@02"]},
				{"call":"get","args":{"id":"A@01"},"output":{"town":"T@01"}},{"call":"get","args":{"id":"A@02"},"output":{"town":"T@02"}},
				{"role":"user","text":"Move %s"},{"call":"set","args":{"id":"A@0%d"%s},"output":"done"}`,
				[]string{"A@01", "A@02", "A@01", "the other"}[i%4], i%2+1, extra)
		}))
	}
	w := moving("")
	state, err := workflow.NewState(w)
	require.NoError(t, err)
	state.Finish(w.Node("the_list"), nil, map[int]any{0: []any{"A1", "A2"}})
	for given, want := range map[any][]any{"A2": {"A2"}, "A9": {"A1", "A2"}, nil: {"A1", "A2"}} {
		state.Inputs["id"] = given
		got, err := state.Eval(w.Node(w.Node("get").ForEach).Expr, workflow.Frame{})
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	assert.Equal(t, w.Node("get").ForEach, w.Node("id").Candidates)

	// A value from a record that the user did not name needs them all.
	assert.Equal(t, "the_list", moving(`,"town":"T@02"`).Node("get").ForEach)
}
