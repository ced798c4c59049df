package toolio

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/jsonval"
)

func decode(t *testing.T, text string) any {
	t.Helper()
	v, err := jsonval.Decode([]byte(text))
	require.NoError(t, err, text)
	return v
}

func TestTextMeansTheSameLoggedAndLive(t *testing.T) {
	values := map[string]string{
		`false`: `false`, "true\n": `true`, `null`: `null`, `False`: `false`, `None`: `null`,
		`101`: `101`, `"101"`: `"101"`, `1.50`: `1.50`, `1e-07`: `1e-07`,
		`1.999999999999999999`:                `1.999999999999999999`,
		`{"id": 9007199254740993}`:            `{"id":9007199254740993}`,
		`"[1]"`:                               `[1]`,
		`[{'a': None, 'b': (True, -1.10)}]`:   `[{"a":null,"b":[true,-1.10]}]`,
		`{7: Decimal('0.10'), 'b': ('x',)}`:   `{"7":0.10,"b":["x"]}`,
		`["it's", 'caf\xe9 \'"\n', 'é']`:      `["it's","café '\"\n","é"]`,
		`{"type": "text", "text": "[1]"}`:     `[1]`,
		`{"id":1,"type":"text","text":"[1]"}`: `{"id":1,"text":"[1]","type":"text"}`,
		`{"content": []}`:                     `{"content":[]}`,
	}
	for _, text := range []string{
		"", "00123", "12e45", "+4420", "-0", "1.", "42 apples", "(555)", "(555) 0100", "[INFO] up", "'a'",
		"{'a': 1} and more", "['a", "{'a'}", "[007]", "{'at': datetime.date(2030, 1, 1)}",
		strings.Repeat("(", 100_000),
	} {
		values[text] = jsonval.Text(text)
	}
	for text, want := range values {
		blocks := []any{map[string]any{"type": "text", "text": text}}
		envelope := map[string]any{"content": blocks}
		for _, got := range []Result{Content(text), Content(blocks), Content(jsonval.Text(envelope)), Envelope(envelope)} {
			assert.Equal(t, want, jsonval.Text(got.Value), text)
			assert.Equal(t, got, Value(got.Value), "reading twice changes %s", text)
		}
	}
}

func TestEnvelope(t *testing.T) {
	const blocks = `"content":[{"type":"text","text":"101"},{"type":"text","text":"102"}]`
	for envelope, want := range map[string]string{
		`{` + blocks + `}`: `[101,102]`,
		`{` + blocks + `,"structuredContent":{"result":["101","102"]}}`:                          `["101","102"]`,
		`{` + blocks + `,"structured_content":{"a":1}}`:                                          `{"a":1}`,
		`{"content":[],"structuredContent":{"result":null}}`:                                     `null`,
		`{"content":[],"structuredContent":{"result":[]}}`:                                       `[]`,
		`{"content":[],"isError":false}`:                                                         `null`,
		`{"content":[{"type":"text","text":"{}"}],"structuredContent":{"result":"{}"}}`:          `{}`,
		`{"content":[{"type":"text","text":"hi"}],"structuredContent":{"content":"hi"}}`:         `"hi"`,
		`{"content":[{"type":"text","text":"{\"result\":1}"}],"structuredContent":{"result":1}}`: `{"result":1}`,
		`{"content":[{"type":"text","text":"Error: a"},{"type":"text","text":"b"}]}`:             `"Error: a\nb"`,
	} {
		got := Content(envelope)
		assert.Equal(t, want, jsonval.Text(got.Value), envelope)
		assert.Empty(t, got.Error)
	}
	assert.Equal(t, Result{Error: "101\n102"}, Content(`{`+blocks+`,"isError":true}`))
}

func TestFailure(t *testing.T) {
	for _, text := range []string{
		"Error: no", "error: no", " ERROR: no", "Error", "[ERROR] no", "Error 404", "Error: none of them is in stock",
		"Error: 0 rows matched", "Error fetching order 7: timeout", "Failed to send",
		"Error: ValueError('x')\n Please fix your mistakes.", "Error executing tool pay: no",
		"Error invoking tool 'pay' with kwargs {} with error:\n no", "MCP error -32602: Tool pay not found",
		"An error occurred while running the tool. Please try again. Error: no",
		"\nI encountered an error while trying to use the tool. This was the error: no",
		"Call id: 1\nError:\nno" + retryAdvice, "Traceback (most recent call last):\n AuthError",
		"KeyError: 'a'", "requests.exceptions.HTTPError: 500", "[Errno 2] No such file or directory: 'a'",
		"ENOENT: no such file or directory, open 'a'", "1 validation error for payArguments",
		`{"error": "no"}`, `{'error': {'code': 402}}`, `{"error": true, "order": 1}`, `{"error": 402}`,
		`{"success": false}`, `{"ok": false}`, `{"status": "error", "message": "no"}`,
		`{"errors": [{"message": "no"}], "data": null}`,
	} {
		assert.NotEmpty(t, Failure("", nil, Content(text).Value), text)
	}
	for _, text := range []string{
		"", "ok", "false", "Errors: none.", "Errors: none. Refund sent.", "Error count: 0. Logged in.", "Error: none",
		"Error-free run", "Error handling is in chapter 2", "Error rate: 0.1%", "No error: done", "EMAIL: a@example.com",
		"Failed: 0, passed: 3", "The log says Error: no", `["Error: a", "Error: b"]`,
		`{"error": null}`, `{"error": ""}`, `{"error": false}`, `{"error": 0}`, `{"error": {}}`, `{"error": "none"}`,
		`{"error": {"code": 0, "message": ""}}`, `{"errors": []}`, `{"value": 9.8, "error": 0.1}`,
		`{"payment": 1, "status": "failed"}`, `{"job": {"error": "no"}}`, `{"errors": ["a"], "data": {"id": 1}}`,
	} {
		assert.Empty(t, Failure("", nil, Content(text).Value), text)
	}
}

func TestDeclaredTestDecidesAlone(t *testing.T) {
	const test = "output.paid == args.amount"
	require.NoError(t, CheckTest(test))
	args := map[string]any{"amount": jsonval.Int(5)}
	assert.Empty(t, Failure(test, args, decode(t, `{"paid": 5, "error": "no receipt"}`)))
	assert.Equal(t, `got {"paid":0}, want `+test, Failure(test, args, decode(t, `{"paid": 0}`)))
	assert.Contains(t, Failure(test, args, "ok"), "the test of success fails")
	assert.NotEmpty(t, Failure("output", args, "ok"))
	for _, bad := range []string{"output ==", "true", "output == result"} {
		assert.Error(t, CheckTest(bad), bad)
	}
}

func TestShapes(t *testing.T) {
	public := func(key string) bool { return key != "canary" }
	shapes := Shapes(map[string][]Recording{
		"a": {{Output: decode(t, `{"id": 1, "note": "x"}`)}, {Output: true}},
		"b": {{Output: decode(t, `{"id": "B", "note": null}`)}, {Output: jsonval.Int(7)}},
	}, public)
	assert.Equal(t, []Shape{
		{Type: "number"}, {Type: "true"}, {Type: "object", Keys: []string{"id"}, Optional: []string{"note"}},
	}, shapes)
	for text, want := range map[string]bool{
		`{"id": 2}`: true, `{"id": 2, "note": 1}`: true, `true`: true, `"007"`: true, `1.5`: true,
		`{"id": null}`: false, `{"id": 2, "reason": "no"}`: false, `{}`: false, `false`: false, `"no"`: false,
		`null`: false, `[]`: false,
	} {
		v := decode(t, text)
		assert.Equal(t, want, shapes[0].Fits(v) || shapes[1].Fits(v) || shapes[2].Fits(v), text)
	}

	data := Shapes(map[string][]Recording{
		"a": {{Output: decode(t, `{"id": 1, "W1234": 1, "canary": 1, "maria": 1}`)}},
		"b": {{Output: decode(t, `{"id": 2, "W1234": 1, "canary": 1}`)}},
	}, public)
	assert.Equal(t, "{id, ...}", data[0].String())
}

func TestHandsOver(t *testing.T) {
	for name, want := range map[string]bool{
		"transfer_to_human_agents": true, "transferToBilling": true, "support.hand-off": true, "ask_human": true,
		"escalate_ticket": true, "list_transfers": false, "get_person": false, "get_contact_person": false,
		"get_transfer_total": false, "get_task_personnel": false,
	} {
		assert.Equal(t, want, HandsOver(name), name)
	}
}

func TestErrorTextBesideStructuredContentIsAFailure(t *testing.T) {
	const envelope = `{"content":[{"type":"text","text":"%s"}],"structuredContent":{"id":7,"status":"paid"}}`
	assert.Equal(t, Result{Error: "Error: declined"}, Content(fmt.Sprintf(envelope, "Error: declined")))
	for _, text := range []string{"Paid.", "Error: none."} {
		assert.Empty(t, Content(fmt.Sprintf(envelope, text)).Error, text)
	}
}

func TestRecordMayHoldAnErrorMessage(t *testing.T) {
	for output, fails := range map[string]bool{
		`{"id":7,"host":"db1","error_message":"disk full"}`:                   false,
		`{"ticketId":"T-1","title":"Crash","errorMessage":"disk full"}`:       false,
		`{"error_message":"disk full"}`:                                       true,
		`{"id":7,"error_message":"not found"}`:                                true,
		`{"id":null,"host":"db1","error_message":"not found"}`:                true,
		`{"id":7,"host":"db1","error_message":"disk full","status":"failed"}`: true,
		`{"id":7,"host":"db1","error_message":"disk full","success":false}`:   true,
		`{"id":7,"host":"db1","error_message":"disk full","error_code":28}`:   true,
		`{"requestId":"r1","errorType":"KeyError","errorMessage":"no","a":1}`: true,
	} {
		assert.Equal(t, fails, Failure("", nil, decode(t, output)) != "", output)
	}
}
