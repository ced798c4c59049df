package toolio

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatEveryRecordingSaid(t *testing.T) {
	for _, c := range []struct{ read, first, second, good, bad string }{
		{`null`, `{"id":1,"status":"paid"}`, `{"id":2,"status":"paid"}`, `{"id":3,"status":"PAID"}`, `{"id":3,"status":"declined"}`},
		{`null`, `{"a":{"sent":true}}`, `{"a":{"sent":true}}`, `{"a":{"sent":true}}`, `{"a":{"sent":false}}`},
		{`null`, `"Refund sent."`, `"Refund sent."`, `"Refund sent.\n"`, `"Card declined."`},
		// What varies, or repeats an argument, is free.
		{`null`, `{"s":"ok","by":"air"}`, `{"s":"ok","by":"sea"}`, `{"s":"ok","by":"rail"}`, `{"s":"no","by":"air"}`},
		{`null`, `{"s":"ok","in":"EUR"}`, `{"s":"ok","in":"EUR"}`, `{"s":"ok","in":"USD"}`, `{"s":"no","in":"EUR"}`},
		// So is what the record had before.
		{
			`{"id":"W1","s":"open","to":{"land":"USA"}}`,
			`{"id":"W1","s":"shut","to":{"land":"USA"}}`, `{"id":"W1","s":"shut","to":{"land":"USA"}}`,
			`{"id":"W2","s":"shut","to":{"land":"Peru"}}`, `{"id":"W2","s":"open","to":{"land":"USA"}}`,
		},
		// A word that reads say too is no part of the record.
		{
			`{"s":"ok","data":{"id":"W1","n":1}}`, `{"s":"ok","data":{"id":"W1","n":2}}`, `{"s":"ok","data":{"id":"W1","n":3}}`,
			`{"s":"ok","data":{"id":"W2"}}`, `{"s":"declined","data":{"id":"W2"}}`,
		},
	} {
		recorded := func(output string) []Recording {
			args := map[string]any{"id": "W1", "currency": "eur"}
			return []Recording{{Args: args, Output: decode(t, output), Earlier: []any{decode(t, c.read)}}}
		}
		public := func(string) bool { return true }
		shape := Shapes(map[string][]Recording{"a": recorded(c.first), "b": recorded(c.second)}, public)[0]
		assert.Empty(t, shape.Unlike(decode(t, c.good)), c.good)
		assert.NotEmpty(t, shape.Unlike(decode(t, c.bad)), c.bad)

		alone := Shapes(map[string][]Recording{"a": recorded(c.first)}, public)[0]
		assert.Empty(t, alone.Unlike(decode(t, c.bad)), "one task's values may be its user's")
	}
}
