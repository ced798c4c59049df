package compiler

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/workflow"
)

func sending(args string) func(int) string {
	return always(`{"role":"user","text":"Bitte sende W@77.\nDanke,\nCanaryson"},{"call":"send","args":{` + args + `},"output":"ok"}`)
}

func TestOpaqueConstantsBecomeInputs(t *testing.T) {
	const key = "Zebra7CANARY"
	for _, c := range []struct{ args, held, expr string }{
		{`"v":"Zebra7CANARY"`, key, `inputs.v`},
		{`"v":["eu","Zebra7CANARY"]`, key, `["eu", inputs.v]`},
		{`"v":["go","--password","canary"]`, "canary", `["go", "--password", inputs.v]`},
		{`"v":["go","-pcanarysecret","shop"]`, "canarysecret", `["go", ("-p" + inputs.v), "shop"]`},
		{`"id":"W@77","v":"go W@77 -pcanary shop"`, "canary", `"go " + inputs.id + (" -p" + inputs.v + " shop")`},
		{`"v":{"h":{"X-Clave":"Zebra7CANARY"}}`, key, `{"h": {"X-Clave": inputs.v}}`},
		{`"v":{"Zebra7CANARYZebra7CANARY":1}`, key + key, `{inputs.v: 1}`},
		{`"id":"W@77","v":"go -k Zebra7CANARY W@77"`, key, `("go -k " + inputs.v + " ") + inputs.id`},
		{`"id":"W@77","v":"/o/W@77?token=canary"`, "canary", `"/o/" + inputs.id + ("?token=" + inputs.v)`},
		{`"id":"W@77","v":"W@77 von Canaryson"`, "Canaryson", `inputs.id + (" von " + inputs.v)`},
		{`"v":"go -k Zebra7CANARY W@77"`, key, `("go -k " + inputs.v_2 + " ") + inputs.v`},
	} {
		traces := runs(t, sending(c.args))
		o := only(t, traces)
		require.NotNil(t, o.Workflow, c.args)
		assert.NotContains(t, strings.ToLower(text(t, o.Workflow)), "canary", c.args)
		assert.Equal(t, []string{c.held}, slices.Collect(maps.Values(o.Held)), c.args)
		assert.Equal(t, c.expr, o.Workflow.Node("send").Args["v"].Expr)
	}
}

func TestAnObjectWithACredentialKeepsItsOtherFields(t *testing.T) {
	o := only(t, runs(t, sending(`"v":{"order":"W@77","api_key":"canary"}`)))
	assert.Equal(t, `{"api_key": inputs.api_key, "order": inputs.order}`, o.Workflow.Node("send").Args["v"].Expr)
}

func TestWhatMayBeStored(t *testing.T) {
	compile := func(value, schema string, allowed ...string) workflow.Binding {
		traces := runs(t, sending(`"id":"W@77","v":"`+value+`"`))
		opts := effects(traces)
		opts.Constants = allowed
		decoded, err := jsonval.Decode([]byte(`{"properties":{"v":` + schema + `}}`))
		require.NoError(t, err)
		for i := range opts.Tools {
			opts.Tools[i].InputSchema = decoded.(map[string]any)
		}
		return compileAll(t, prepare(t, traces, opts))["send"].Workflow.Node("send").Args["v"]
	}
	for _, plain := range []string{"EUR", "no longer needed", "https://api.example.com/v2/orders", "/srv/out/report2024.csv"} {
		assert.Equal(t, `"`+plain+`"`, compile(plain, `{}`).Expr)
	}
	assert.Equal(t, `inputs.v`, compile("Zx81kkQp", `{"examples":["Zx81kkQp"]}`).Expr)
	assert.Equal(t, `"Zx81kkQp"`, compile("Zx81kkQp", `{"anyOf":[{"const":"Zx81kkQp"}]}`).Expr)
	assert.Equal(t, `"Zx81kkQp"`, compile("Zx81kkQp", `{"enum":["Zx81kkQp"]}`).Expr)
	assert.Equal(t, `"use Zx81kkQp"`, compile("use Zx81kkQp", `{}`, "Zx81kkQp").Expr)
	assert.Equal(t, `inputs.v`, compile("tulips", `{"format":"password"}`).Expr)
}

func TestOneUsersNameLeavesAConstantAlone(t *testing.T) {
	o := only(t, runs(t, always(`{"role":"user","text":"Send W@77.\nThanks,\nNAME"},
		{"call":"send","args":{"id":"W@77","v":"built with Ada"},"output":"ok"}`)))
	assert.Equal(t, `"built with Ada"`, o.Workflow.Node("send").Args["v"].Expr)
}

func TestALookedUpKeyIsNoStaticContext(t *testing.T) {
	o := only(t, runs(t, always(`{"role":"user","text":"Send W@77"},{"call":"get_setup","output":{"clave":"kQzXvRtCANARYmLpYsD"}},
		{"call":"send","args":{"id":"W@77","v":"kQzXvRtCANARYmLpYsD"},"output":"ok"}`)))
	require.NotNil(t, o.Workflow, o.Reason)
	assert.NotContains(t, text(t, o.Workflow), "CANARY")
}

func TestAConstantThatNoInputCanReplaceIsRefused(t *testing.T) {
	for _, source := range []string{`captures(get, r"Zebra7CANARY (\d+)")`, `get.Zebra7CANARY + "Zebra7CANARY"`} {
		w := &workflow.Workflow{Nodes: []workflow.Node{{ID: "n", Kind: workflow.TransformNode, Expr: source}}}
		clean, err := newCensor(nil, nil, &nameCache{}).clean(w)
		require.NoError(t, err)
		assert.False(t, clean, source)
	}
}

func TestLongNumbersBecomeInputs(t *testing.T) {
	for value, want := range map[string]string{
		`4111111111111111`:              `number(inputs.v)`,
		`-1001234567890`:                `number(inputs.v)`,
		`[7,4111111111111111]`:          `[7, number(inputs.v)]`,
		`"4111 1111 1111 1111"`:         `inputs.v`,
		`"DE89 3704 0044 0532 0130 00"`: `inputs.v`,
		`20240514`:                      `20240514`,
		`0.333333333333`:                `0.333333333333`,
	} {
		o := only(t, runs(t, sending(`"id":"W@77","v":`+value)))
		require.NotNil(t, o.Workflow, value)
		assert.Equal(t, want, o.Workflow.Node("send").Args["v"].Expr)
	}
}

func TestOneCustomersDetailsLeaveAText(t *testing.T) {
	const later = `"},{"role":"assistant","text":"Who?"},{"role":"user","text":"`
	for said, detail := range map[string]string{
		"send W@77 to Canary Lopez today":              "Canary Lopez",
		"send W@77" + later + "it is for Canary Lopez": "Canary Lopez",
		"send W@77 and ring +49 171 5550123":           "+49 171 5550123",
	} {
		o := only(t, runs(t, always(`{"role":"user","text":"`+said+`"},
			{"call":"send","args":{"id":"W@77","v":"W@77 for `+detail+`"},"output":{"to":"Canary","state":"sent"}}`)))
		require.NotNil(t, o.Workflow, said)
		assert.Equal(t, `inputs.id + (" for " + inputs.v)`, o.Workflow.Node("send").Args["v"].Expr)
		assert.Equal(t, map[string]string{"v": detail}, o.Held)
		assert.NotContains(t, text(t, o.Workflow), strings.Fields(detail)[0])
		assert.Equal(t, "sent", o.Workflow.Tools[0].Returns[0].Values["state"])
	}
}

func TestANameInLowerCaseLeavesAText(t *testing.T) {
	const later = `"},{"role":"assistant","text":"Who?"},{"role":"user","text":"`
	for _, c := range []struct{ said, name, output string }{
		{"send W@77 to canary lopez today", "canary lopez", `"ok"`},
		{"send W@77 to Canary Lopez today", "canary-lopez", `"ok"`},
		{"send W@77 to maria canary today", "maria canary", `"ok"`},
		{"send W@77 to maria today", "maria", `"ok"`},
		{"my name is canary and i want you to send W@77", "canary", `"ok"`},
		{"send W@77. thanks, canary", "canary", `"ok"`},
		{"canary here, send W@77", "canary", `"ok"`},
		{"send W@77" + later + "my name is canary", "canary", `"ok"`},
		{`send W@77 to canary"},{"role":"assistant","text":"It goes to Canary.`, "canary", `"ok"`},
		{"send W@77 to canary today", "canary", `{"customer":{"name":"canary"}}`},
	} {
		o := only(t, runs(t, always(`{"role":"user","text":"`+c.said+`"},
			{"call":"send","args":{"id":"W@77","v":"W@77 for `+c.name+`"},"output":`+c.output+`}`)))
		require.NotNil(t, o.Workflow, c.said)
		assert.Equal(t, map[string]string{"v": c.name}, o.Held, c.said)
		assert.NotRegexp(t, "canar|lopez|maria", text(t, o.Workflow), c.said)
	}
}

func TestANameThatNoCallRepeatsIsNoTerm(t *testing.T) {
	o := only(t, runs(t, always(`{"role":"user","text":"send W@77 to canary lopez today"},
		{"call":"send","args":{"id":"W@77"},"output":"ok"}`)))
	assert.NotRegexp(t, "canar|lopez", text(t, o.Workflow))
	assert.Contains(t, o.Workflow.Terms, "send")
}

func TestPlainWordsOfARequestStay(t *testing.T) {
	for _, said := range []string{"send W@77, its parcel has shipped", "i want to mark shipped and send W@77"} {
		o := only(t, runs(t, always(`{"role":"user","text":"`+said+`"},
			{"call":"send","args":{"id":"W@77","v":"W@77 mark shipped: parcel has shipped"},"output":"ok"}`)))
		assert.Empty(t, o.Held, said)
	}
}
