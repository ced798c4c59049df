package datasets_test

import (
	"encoding/base64"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/trace"
)

func jwt(sub string) string {
	part := func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }
	return part(`{"alg":"none"}`) + "." + part(`{"sub":"`+sub+`"}`) + ".c2ln"
}

const appLog = `{"method":"get","url":"/api_docs/api_doc","data":{"app_name":"shop"}}
{"method":"post","url":"/shop/auth/token","data":{"username":"kim","password":"wrong-guess"}}
{"method":"post","url":"/shop/auth/token","data":{"username":"kim","password":"tulip-88"}}
{"method":"post","url":"/shop/auth/token","data":{"username":"lee","password":"tulip-88"}}
{"method":"get","url":"/shop/orders/12","data":{"access_token":"KIM"}}
{"method":"get","url":"/shop/orders/open","data":{"access_token":"LEE"}}
{"method":"POST","url":"/diary/pages/7/lines?top=1","data":{"access_token":"KIM","text":"tulip-88 LEE"}}
`

func TestAppWorld(t *testing.T) {
	root := writeTree(t, map[string]string{
		"out/run/tasks/ab12_1/logs/api_calls.jsonl": strings.NewReplacer("KIM", jwt("shop+kim"), "LEE", jwt("shop+lee")).Replace(appLog),
		"out/run/tasks/ab12_2/logs/api_calls.jsonl": "",
		"data/tasks/ab12_1/specs.json":              `{"instruction":"Check my order.","supervisor":{"first_name":"Kim"}}`,
		"data/api_docs/standard/shop.json": `{
			"a":{"api_name":"show_order","method":"GET","path":"/orders/{order_id}","parameters":[{"name":"order_id","type":"integer"}]},
			"b":{"api_name":"open_orders","method":"GET","path":"/shop/orders/open"}}`,
	})
	d, records := load(t, filepath.Join(root, "out", "run"), datasets.Options{})
	require.Len(t, records, 2)
	r := records[0]
	var calls []string
	for _, c := range r.Trace.Calls() {
		calls = append(calls, c.Tool+" "+jsonval.Text(c.Args))
	}
	assert.Equal(t, []string{
		`api_docs.get_api_doc {"app_name":"shop"}`,
		`shop.login {"password":"[secret]","username":"kim"}`,
		`shop.login {"password":"[secret]","username":"kim"}`,
		`shop.login {"password":"[secret]","username":"lee"}`,
		`shop.show_order {"access_token":{"$masked":"k1"},"order_id":12}`,
		`shop.open_orders {"access_token":{"$masked":"k2"}}`,
		`diary.post_pages_id_lines {"access_token":{"$masked":"k1"},"pages_id":7,"text":"[secret] [secret]","top":"1"}`,
	}, calls)
	assert.Equal(t, []trace.Edge{{Producer: 3, Consumer: 5}}, r.Key.Edges)
	assert.Equal(t, 2, d.Counts["doubtful_edges"], "nothing says which of kim's passwords worked")
	assert.Equal(t, []string{"ab12_1", "ab12", "Check my order."}, []string{r.Trace.ID, r.Trace.Task, r.Trace.Events[0].Text})
	assert.Contains(t, r.Trace.Context, "Kim")
	assert.NotRegexp(t, "tulip|wrong-guess|eyJ", encode(t, records).String())
	assert.Contains(t, d.Warnings[0], "nearly shares the same-app rule's assumption")
	assert.Equal(t, 1, d.Counts["redacted_repeats"])
	assert.Equal(t, 1, d.Counts["empty_logs"])
}

func TestAppWorldWithMaskedTokensHasNoKey(t *testing.T) {
	d, records := load(t, "appworld", datasets.Options{Dir: writeTree(t, map[string]string{
		"appworld/tasks/ab12_1/logs/api_calls.jsonl": appLog,
		"appworld/tasks/ab12_2/logs/api_calls.jsonl": "",
	})})
	assert.False(t, records[0].Key.HasEdges)
	assert.False(t, records[1].Key.HasEdges)
	assert.Contains(t, d.Warnings[0], "no answer key")
}

func TestAppWorldKey(t *testing.T) {
	const (
		right  = `{"method":"post","url":"/shop/auth/token","data":{"username":"kim","password":"right-one"}}`
		wrong  = `{"method":"post","url":"/shop/auth/token","data":{"username":"kim","password":"wrong-one"}}`
		use    = `{"method":"get","url":"/shop/orders","data":{"access_token":"KIM"}}`
		whole  = `{"method":"get","url":"/shop/orders","data":{"access_token":{"access_token":"KIM","renew":"canary"}}}`
		nested = `{"method":"get","url":"/shop/orders","data":{"auth":[{"access_token":"KIM"}]}}`
	)
	for name, c := range map[string]struct {
		log      []string
		edges    []trace.Edge
		doubtful int
	}{
		"a login's whole answer": {[]string{right, whole}, []trace.Edge{{Producer: 0, Consumer: 1}}, 0},
		"inside an argument":     {[]string{right, nested}, []trace.Edge{{Producer: 0, Consumer: 1}}, 0},
		"the same password":      {[]string{right, right, use}, []trace.Edge{{Producer: 1, Consumer: 2}}, 0},
		"another password":       {[]string{right, wrong, use}, nil, 1},
		"one was seen to work": {
			[]string{right, use, wrong, use}, []trace.Edge{{Producer: 0, Consumer: 1}, {Producer: 0, Consumer: 3}}, 0,
		},
	} {
		log := strings.ReplaceAll(strings.Join(c.log, "\n"), "KIM", jwt("shop+kim"))
		d, records := load(t, "-", datasets.Options{Stdin: strings.NewReader(log)})
		assert.ElementsMatch(t, c.edges, records[0].Key.Edges, name)
		assert.Equal(t, c.doubtful, d.Counts["doubtful_edges"], name)
		assert.Equal(t, []string{"k1"}, records[0].Trace.Calls()[len(c.log)-1].Tokens(), name)
		assert.NotRegexp(t, "-one|canary|eyJ", encode(t, records).String(), name)
	}
}

func TestAppWorldEffectsFollowTheMethod(t *testing.T) {
	for request, want := range map[string]trace.Effect{
		"GET /shop/orders": trace.Read, "post /shop/auth/token": trace.Read, "get /api_docs/api_doc": trace.Read,
		"patch /shop/cart": trace.Write, "post /shop/orders": trace.Irreversible,
		"delete /shop/auth/token": trace.Irreversible, "brew /shop/tea": trace.Irreversible,
	} {
		method, url, _ := strings.Cut(request, " ")
		log := jsonval.Text(map[string]any{"method": method, "url": url})
		_, records := load(t, "-", datasets.Options{Stdin: strings.NewReader(log)})
		assert.Equal(t, want, records[0].Trace.Tools[0].Effect, request)
	}
}
