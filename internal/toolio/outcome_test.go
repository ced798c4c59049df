package toolio

import (
	"fmt"
	"testing"

	"github.com/tracebench/tracebench/internal/jsonval"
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
		assert.Empty(t, shape.Unlike(nil, decode(t, c.good)), c.good)
		assert.NotEmpty(t, shape.Unlike(nil, decode(t, c.bad)), c.bad)

		alone := Shapes(map[string][]Recording{"a": recorded(c.first)}, public)[0]
		assert.Empty(t, alone.Unlike(nil, decode(t, c.bad)), "one task's values may be its user's")
	}
}

func TestANumberThatAlwaysCameBackMustComeBack(t *testing.T) {
	shapeOf := func(amounts ...int) Shape {
		byTask := map[string][]Recording{}
		for i, n := range amounts {
			args := map[string]any{"amount": jsonval.Int(n)}
			output := map[string]any{"refunded": jsonval.Int(n), "left": jsonval.Int(i)}
			byTask[fmt.Sprint(i)] = []Recording{{Args: args, Output: output}}
		}
		return Shapes(byTask, func(string) bool { return true })[0]
	}
	sent := map[string]any{"amount": jsonval.Int(36)}
	assert.Empty(t, shapeOf(5, 6, 7).Unlike(sent, decode(t, `{"refunded": 36.0, "left": 0}`)))
	assert.Empty(t, shapeOf(5, 6, 7).Unlike(sent, decode(t, `{"refunded": "36.00", "left": 0}`)))
	assert.Contains(t, shapeOf(5, 6, 7).Unlike(sent, decode(t, `{"refunded": 0, "left": 0}`)), "refunded is 0")
	assert.Empty(t, shapeOf(5, 5, 7).Echoes)
}
