package baselines_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tracebench/tracebench/baselines"
	"github.com/tracebench/tracebench/internal/testenv/tracetest"
)

func TestLastOutput(t *testing.T) {
	const (
		find = `{"call":"find","output":{"id":"W-1042"}}`
		use  = `{"call":"use","args":{"ids":["W-1042"]}}`
		user = `{"role":"user","text":"It is w-1042."}`
	)
	for _, c := range []struct {
		name   string
		events []string
		want   string
	}{
		{"the last of two", []string{find, find, use}, "[{1 2}]"},
		{"an echo", []string{find, `{"call":"get","args":{"id":"W-1042"},"output":"W-1042"}`, use}, "[{0 1} {0 2}]"},
		{"a failed call", []string{find, `{"call":"get","output":"W-1042","error":"no"}`, use}, "[{0 2}]"},
		{"the user gave it", []string{user, find, use}, "[]"},
		{"the user repeats it", []string{find, user, use}, "[{0 1}]"},
		{"in a text", []string{`{"call":"find","output":"Found W-1042 today"}`, use}, "[{0 1}]"},
		{"as a key", []string{`{"call":"find","output":{"W-1042":{}}}`, use}, "[{0 1}]"},
		{"part of another code", []string{`{"call":"find","output":"W-10425"}`, use}, "[]"},
		{"a number", []string{`{"call":"a","output":[12.0]}`, `{"call":"b","args":{"n":12}}`}, "[{0 1}]"},
		{"a flag", []string{`{"call":"a","output":[true,""]}`, `{"call":"b","args":{"x":true,"y":""}}`}, "[]"},
	} {
		edges := predict(t, "last-output", baselines.Options{}, tracetest.Events(t, c.events...))
		assert.Equal(t, c.want, fmt.Sprint(edges), c.name)
	}
}

func TestSchemaMatch(t *testing.T) {
	const tools = `[
		{"name":"find","output_schema":{"items":{"properties":{"orderId":{},"copy":{"properties":{"order_id":{}}}}}}},
		{"name":"count","output_schema":{"properties":{"n":{"type":"integer"}}}},
		{"name":"quote","output_schema":{"properties":{"total":{"description":"the price to pay"}}}},
		{"name":"use","input_schema":{"properties":{"amount":{"description":"a price"},"size":{"type":"integer"}}}}]`
	const (
		find  = `{"call":"find"}`
		quote = `{"call":"quote"}`
		other = `{"call":"other"}`

		vagueAndExact = `{"call":"use","args":{"id":{"$masked":"a"},"order_id":{"$masked":"b"}}}`
	)
	use := func(argument, token string) string {
		return fmt.Sprintf(`{"call":"use","args":{%q:[{"$masked":%q}]}}`, argument, token)
	}
	for _, c := range []struct {
		name   string
		events []string
		want   string
	}{
		{"by name", []string{find, quote, use("order_id", "a")}, "[{0 2}]"},
		{"by description", []string{quote, find, use("amount", "a")}, "[{0 2}]"},
		{"else the latest", []string{find, other, use("colour", "a")}, "[{1 2}]"},
		{"one field, one value", []string{find, find, use("order_id", "a"), use("order_id", "b")}, "[{1 2} {0 3}]"},
		{"one value, one producer", []string{find, use("order_id", "a"), find, use("order_id", "a")}, "[{0 1} {0 3}]"},
		{"the earlier call first", []string{find, other, use("id", "a"), use("order_id", "b")}, "[{0 2} {2 3}]"},
		{"the closer name first", []string{find, find, other, vagueAndExact, use("x", "b")}, "[{0 3} {1 3} {1 4}]"},
		{"by type", []string{`{"call":"count"}`, other, use("size", "a")}, "[{0 2}]"},
		{"a failed call", []string{find, `{"call":"find","error":"no"}`, use("order_id", "a")}, "[{0 2}]"},
		{"no earlier call", []string{use("order_id", "a")}, "[]"},
	} {
		text := fmt.Sprintf(`{"tools":%s,"events":[%s]}`, tools, strings.Join(c.events, ","))
		edges := predict(t, "schema-match", baselines.Options{}, tracetest.Parse(t, text))
		assert.Equal(t, c.want, fmt.Sprint(edges), c.name)
	}
}

// A rival that weakens would flatter the compiler.
func TestRivalsStayStrong(t *testing.T) {
	for _, c := range []struct {
		method, corpus string
		leastF1        float64
	}{
		{"schema-match", "nestools", 0.995},
		{"schema-match", "nestful", 0.945},
		{"schema-match", "t1-sample", 0.94},
		{"last-output", "sandbox", 0.94},
	} {
		t.Run(c.corpus, func(t *testing.T) {
			var correct, predicted, actual int
			for _, r := range tracetest.Corpus(t, c.corpus) {
				edges := predict(t, c.method, baselines.Options{}, &r.Trace)
				predicted += len(edges)
				actual += len(r.Key.Edges)
				for _, e := range edges {
					if slices.Contains(r.Key.Edges, e) {
						correct++
					}
				}
			}
			f1 := 2 * float64(correct) / float64(predicted+actual)
			t.Logf("%s: %d correct of %d predicted and %d actual, F1 %.4f", c.method, correct, predicted, actual, f1)
			assert.GreaterOrEqual(t, f1, c.leastF1)
		})
	}
}
