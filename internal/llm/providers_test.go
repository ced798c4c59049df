package llm

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/llm/llmtest"
)

// saying is a response that holds a message and the reason for its end.
func saying(message, finish string) llmtest.Reply {
	return llmtest.Reply{Body: fmt.Sprintf(`{"choices":[{"message":%s,"finish_reason":%q}]}`, message, finish)}
}

func TestToolNamesSuitAStrictServerAndComeBack(t *testing.T) {
	long := strings.Repeat("x", 70)
	names := []string{"mail.send", "mail/send", "mail_send", "mail_send_2", long + "a", long + "b", "注文", "取消"}
	s := llmtest.New(t, func(r llmtest.Request) (reply llmtest.Reply) {
		for _, tool := range r.Tools {
			assert.Regexp(t, `^[a-zA-Z0-9_-]{1,64}$`, tool.Function.Name)
			reply.Calls = append(reply.Calls, [2]string{tool.Function.Name, ""})
		}
		return reply
	})
	var tools []Tool
	for _, name := range names {
		tools = append(tools, Tool{Name: name})
	}
	c := open(t, config(t, s))
	said, _, err := c.Turn(t.Context(), []Message{User("go")}, tools, 0)
	require.NoError(t, err)
	_, _, err = c.Turn(t.Context(), []Message{User("go"), said}, tools, 0)
	require.NoError(t, err)
	second := s.Requests()[1]
	assert.Equal(t, "mail_send", second.Tools[2].Function.Name)
	for i, name := range names {
		assert.Equal(t, name, said.ToolCalls[i].Function.Name)
		sent := second.Messages[1].ToolCalls[i].Function
		assert.Equal(t, second.Tools[i].Function.Name, sent.Name)
		assert.Equal(t, "{}", sent.Arguments)
	}
}

func choice(t *testing.T, choices []string) Request {
	list, err := json.Marshal(choices)
	require.NoError(t, err)
	schema := fmt.Appendf(nil, `{"type":"string","enum":%s}`, list)
	return Request{Name: "pick", Messages: []Message{User("pick")}, Schema: schema}
}

func TestCandidatesSuitAStrictServerAndComeBack(t *testing.T) {
	choices := []string{`Monitor 27"`, "Monitor 27%22", "two\nlines", `C:\tmp`, `{"a":["b"]}`, "<Mouse>"}
	s := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		var schema struct{ Enum []string }
		data, _ := json.Marshal(r.ResponseFormat.JSONSchema.Schema)
		assert.NoError(t, json.Unmarshal(data, &schema))
		assert.NotRegexp(t, `["\\\n]`, strings.Join(schema.Enum, ""))
		picked, _ := json.Marshal(schema.Enum[r.Number])
		return llmtest.Reply{Content: string(picked)}
	})
	c := open(t, config(t, s))
	for i, want := range choices {
		r := choice(t, choices)
		r.Repeat = i
		answer, _, err := c.Structured(t.Context(), r)
		require.NoError(t, err)
		var got string
		require.NoError(t, json.Unmarshal(answer, &got))
		assert.Equal(t, want, got)
	}
}

func TestTooManyCandidatesAreCheckedHere(t *testing.T) {
	var choices []string
	for i := range mostChoices + 1 {
		choices = append(choices, fmt.Sprint("c", i))
	}
	s := llmtest.New(t, llmtest.Script(llmtest.Reply{Content: `"other"`}, llmtest.Reply{Content: `"c7"`}))
	answer, _, err := open(t, config(t, s)).Structured(t.Context(), choice(t, choices))
	require.NoError(t, err)
	assert.JSONEq(t, `"c7"`, string(answer))
	assert.NotContains(t, s.Requests()[0].Body, "enum")
}

func TestAMessageGoesBackAsItCame(t *testing.T) {
	const call = `"id":"c1","type":"function","function":{"name":"look","arguments":"{}"}`
	const signature = `{"google":{"thought_signature":"Zq8Lm3Xv9Rt2Kp7Wn4Yb6Hd1"}}`
	const thinking = `{"type":"thinking","thinking":[{"type":"text","text":"hm"}]}`
	for name, message := range map[string]string{
		"signature":       `"tool_calls":[{` + call + `,"extra_content":` + signature + `}]`,
		"reasoning":       `"reasoning_content":"use [secret-1] <now>","tool_calls":[{` + call + `}]`,
		"empty reasoning": `"reasoning_content":"","tool_calls":[{` + call + `}]`,
		"parts":           `"content":[` + thinking + `,{"type":"text","text":"Hi"}]`,
	} {
		message = `{"role":"assistant",` + message + `}`
		s := llmtest.New(t, llmtest.Script(saying(message, "stop")))
		cfg := config(t, s)
		// The second client has the first answer from the cache.
		for _, next := range []string{"fresh", "cached"} {
			c := open(t, cfg)
			history := []Message{User("my password is Zebra7CANARY")}
			said, _, err := c.Turn(t.Context(), history, nil, 0)
			require.NoError(t, err)
			_, _, err = c.Turn(t.Context(), append(history, said, User(next)), nil, 0)
			require.NoError(t, err)
		}
		require.Len(t, s.Requests(), 3, name)
		for _, r := range s.Requests()[1:] {
			var sent struct{ Messages []json.RawMessage }
			require.NoError(t, json.Unmarshal([]byte(r.Body), &sent))
			assert.JSONEq(t, message, string(sent.Messages[1]), name)
			assert.NotContains(t, r.Body, "CANARY")
		}
	}
}

func TestReasoningHoldsNoCredential(t *testing.T) {
	s := llmtest.New(t, llmtest.Script(saying(`{"content":"Hi","reasoning":"try marmalade or `+testKey+`"}`, "stop")))
	c := open(t, config(t, s))
	said, _, err := c.Turn(t.Context(), []Message{User("hello")}, nil, 0)
	require.NoError(t, err)
	_, _, err = c.Turn(t.Context(), []Message{User("hello"), said, User(`{"password":"marmalade"}`)}, nil, 0)
	require.NoError(t, err)
	assert.Contains(t, s.Requests()[1].Body, "try [secret-1] or [secret]")
}

func TestContentInPartsIsRead(t *testing.T) {
	parts := `[{"type":"thinking","text":"hm"},{"type":"text","text":"{\"n\":"},{"type":"text","text":"1}"}]`
	s := llmtest.New(t, llmtest.Script(saying(`{"content":`+parts+`}`, "stop")))
	answer, _, err := open(t, config(t, s)).Structured(t.Context(), question())
	require.NoError(t, err)
	assert.JSONEq(t, good.Content, string(answer))
}

func TestAFilteredAnswerIsAnErrorAlsoFromTheCache(t *testing.T) {
	s := llmtest.New(t, llmtest.Script(saying(`{"content":"{\"n\":1}"}`, "content_filter")))
	cfg := config(t, s)
	for range 2 {
		require.ErrorIs(t, ask(t, cfg, question()), errFiltered)
		_, _, err := open(t, cfg).Turn(t.Context(), []Message{User("go")}, nil, 0)
		require.ErrorIs(t, err, errFiltered)
	}
	assert.Len(t, s.Requests(), 2)
}

func TestWhoseFailureItIs(t *testing.T) {
	echo := "1 validation error: " + strings.Repeat("field ", 30) + "input: Invalid API key"
	for _, c := range []struct {
		status  int
		body    string
		account bool
	}{
		{403, `{"error":{"code":403,"message":"model requires moderation. Your input was flagged"}}`, false},
		{200, `{"error":{"code":403,"message":"model requires moderation. Your input was flagged"}}`, false},
		{400, `{"error":{"code":"content_filter","message":"The response was filtered"}}`, false},
		{400, `{"error":{"message":"` + echo + `"}}`, false},
		{403, `{"error":{"message":"This project may not use the model"}}`, true},
		{400, `[{"error":{"code":400,"message":"API key not valid. Please pass a valid API key."}}]`, true},
		{400, `{"error":{"message":"Your credit balance is too low to access the API.","code":null}}`, true},
		{200, `{"error":{"code":402,"message":"Pay first"}}`, true},
		{429, `{"error":{"message":"Over quota","type":"insufficient_quota"}}`, true},
		{429, `[{"error":{"message":"Over quota","details":[{"violations":[{"quotaId":"RequestsPerDay"}]}]}}]`, true},
	} {
		s := llmtest.New(t, llmtest.Script(llmtest.Reply{Status: c.status, Body: c.body}, good))
		client := open(t, config(t, s))
		_, _, err := client.Structured(t.Context(), question())
		require.Error(t, err, c.body)
		assert.Equal(t, c.account, Fatal(err), c.body)
		assert.NotErrorAs(t, err, new(OutageError))
		_, _, err = client.Structured(t.Context(), question())
		assert.Equal(t, c.account, err != nil, c.body)
	}
}

// stopClock makes a client's waits take no time, and returns their sum.
func stopClock(c *Client) *time.Duration {
	waited := new(time.Duration)
	c.now = func() time.Time { return time.Unix(0, 0).Add(*waited) }
	c.after = func(d time.Duration) <-chan time.Time {
		*waited += d
		return time.After(0)
	}
	return waited
}

func TestAQuotaIsWaitedOutAsTheServerSays(t *testing.T) {
	for want, limit := range map[time.Duration]llmtest.Reply{
		20 * time.Second:         {Header: http.Header{"Retry-After": {"20"}}},
		40 * time.Second:         {Body: `[{"error":{"message":"Check your billing.","details":[{"retryDelay":"40s"}]}}]`},
		62500 * time.Millisecond: {Content: "Rate limit reached. Please try again in 1m2.5s."},
	} {
		limit.Status = http.StatusTooManyRequests
		c := open(t, config(t, llmtest.New(t, llmtest.Script(limit, limit, good, limit))))
		waited := stopClock(c)
		_, _, err := c.Structured(t.Context(), question())
		require.NoError(t, err)
		assert.Equal(t, 2*want, *waited)

		_, _, err = c.Turn(t.Context(), []Message{User("go")}, nil, 0)
		assert.True(t, Fatal(err), "a quota that never ends is the account's")
	}
	tomorrow := http.Header{"Retry-After": {time.Now().Add(24 * time.Hour).UTC().Format(http.TimeFormat)}}
	s := llmtest.New(t, llmtest.Script(llmtest.Reply{Status: 429, Header: tomorrow}, good))
	assert.True(t, Fatal(ask(t, config(t, s), question())))
}

func TestLosingAQuotaToOtherWorkersCostsNoRetry(t *testing.T) {
	const losses = 10
	var c *Client
	c = open(t, config(t, llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		if r.Number == losses {
			return good
		}
		c.answered.Add(1)
		return llmtest.Reply{Status: 429, Content: "Please retry in 40s."}
	})))
	stopClock(c)
	_, _, err := c.Structured(t.Context(), question())
	assert.NoError(t, err)
}

func TestTheTokenLimitReachesEitherKindOfServer(t *testing.T) {
	for _, refuses := range []bool{false, true} {
		s := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
			if refuses && strings.Contains(r.Body, `"max_tokens"`) {
				said := "Unsupported parameter: 'max_tokens' is not supported with this model."
				return llmtest.Reply{Status: 400, Content: said}
			}
			return good
		})
		cfg := config(t, s)
		cfg.MaxTokens = 9
		cfg.Retries = 0
		c := open(t, cfg)
		for repeat := range 2 {
			_, _, err := c.Turn(t.Context(), []Message{User("go")}, nil, repeat)
			require.NoError(t, err)
		}
		if refuses {
			require.Len(t, s.Requests(), 3)
			assert.Contains(t, s.Requests()[2].Body, `"max_completion_tokens":9`)
		} else {
			require.Len(t, s.Requests(), 2)
			assert.Contains(t, s.Requests()[1].Body, `"max_tokens":9`)
		}
	}
}

func TestALongTextIsEmbeddedInPieces(t *testing.T) {
	const limit = 1000
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Input []string }
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&asked))
		var data []map[string]any
		for i, text := range asked.Input {
			if len(text) > limit {
				http.Error(w, "This model's maximum context length is 250 tokens", http.StatusBadRequest)
				return
			}
			assert.NotContains(t, text, string(utf8.RuneError))
			vector := []int{min(strings.Count(text, "語"), 1), min(strings.Count(text, "z"), 1)}
			data = append(data, map[string]any{"index": i, "embedding": vector})
		}
		assert.NoError(t, json.NewEncoder(w).Encode(map[string]any{"data": data}))
	}))
	defer s.Close()
	cfg := Config{BaseURL: s.URL, Model: "m", CacheDir: t.TempDir()}
	texts := []string{"z", strings.Repeat("語 ", 1001) + strings.Repeat("z ", 1001), "語"}
	for _, offline := range []bool{false, true} {
		cfg.Offline = offline
		vectors, err := open(t, cfg).Embed(t.Context(), texts)
		require.NoError(t, err)
		assert.Equal(t, [][]float64{{0, 1}, {0.5, 0.5}, {1, 0}}, vectors)
	}
}

// Version 1 keyed an answer on these bytes, which it also sent.
func TestSpellingForAServerKeepsTheCacheKey(t *testing.T) {
	const body = `{"model":"m","messages":[{"role":"user","content":"go"},{"role":"assistant","tool_calls":[{"id":"c",` +
		`"type":"function","function":{"name":"a.b","arguments":"{}"}}]},{"role":"tool","content":"1","tool_call_id":"c"}],` +
		`"max_completion_tokens":9,"tools":[{"function":{"name":"a.b","parameters":null},"type":"function"}]}`
	s := llmtest.New(t, llmtest.Script(good))
	cfg := config(t, s)
	cfg.MaxTokens = 9
	c := open(t, cfg)
	call := ToolCall{ID: "c", Type: "function"}
	call.Function.Name = "a.b"
	call.Function.Arguments = "{}"
	history := []Message{User("go"), {Role: "assistant", ToolCalls: []ToolCall{call}}, ToolResult("c", "1")}
	_, _, err := c.Turn(t.Context(), history, []Tool{{Name: "a.b"}}, 0)
	require.NoError(t, err)
	e := entry[reply]{Key: cacheKey(c.endpoint.identity, "chat/completions", "", 0, []byte(body))}
	assert.NoError(t, e.load(cfg.CacheDir))
}
