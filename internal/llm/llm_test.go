package llm

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/llm/llmtest"
)

const testKey = "plum-orchard-4471"

var good = llmtest.Reply{Content: `{"n":1}`}

func question() Request {
	return Request{
		Messages: []Message{User("count")}, Name: "count",
		Schema: []byte(`{"type":"object","required":["n"],"properties":{"n":{"type":"integer"}}}`),
		Validate: func(answer []byte) error {
			if strings.Contains(string(answer), "-") {
				return errors.New("n is negative")
			}
			return nil
		},
	}
}

func config(t *testing.T, s *llmtest.Server) Config {
	return Config{BaseURL: s.URL, Key: testKey, Model: "m", CacheDir: t.TempDir(), Retries: 2, Pause: time.Millisecond}
}

func open(t *testing.T, cfg Config) *Client {
	c, err := New(cfg)
	require.NoError(t, err)
	return c
}

func ask(t *testing.T, cfg Config, r Request) error {
	_, _, err := open(t, cfg).Structured(t.Context(), r)
	return err
}

func TestPassingFaultsAreRetriedWithinBounds(t *testing.T) {
	for want, fault := range map[string]llmtest.Reply{
		"HTTP 429":        {Status: 429},
		"HTTP 500":        {Status: 500},
		"within 300ms":    {Hang: true},
		"truncated":       {Content: good.Content, Truncated: true},
		"not valid JSON":  {Content: `{"n":`},
		"fit the schema":  {Content: `{"n":"one"}`},
		"n is negative":   {Content: `{"n":-1}`},
		"chat completion": {Status: 200},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			cfg := config(t, llmtest.New(t, llmtest.Script(fault, good)))
			cfg.Timeout = 300 * time.Millisecond
			answer, _, err := open(t, cfg).Structured(t.Context(), question())
			require.NoError(t, err)
			assert.JSONEq(t, good.Content, string(answer))

			s := llmtest.New(t, llmtest.Script(fault))
			cfg.BaseURL = s.URL
			err = ask(t, cfg, question())
			require.ErrorContains(t, err, want)
			assert.False(t, Fatal(err))
			assert.Len(t, s.Requests(), 3)
		})
	}
}

func TestTheModelIsToldItsMistakeAndAReplayCostsTheSame(t *testing.T) {
	s := llmtest.New(t, llmtest.Script(llmtest.Reply{Content: `{"n":-1}`}, good))
	cfg := config(t, s)
	cfg.Temperature = new(0.0)
	for range 2 {
		_, used, err := open(t, cfg).Structured(t.Context(), question())
		require.NoError(t, err)
		assert.Equal(t, Usage{2, 2 * llmtest.InputTokens, 2 * llmtest.OutputTokens}, used)
		cfg.Offline, cfg.Key = true, ""
	}
	require.Len(t, s.Requests(), 2)
	retry := s.Requests()[1]
	assert.Contains(t, retry.Messages[2].Content, "n is negative")
	assert.Contains(t, retry.Body, `"temperature":0`)
	assert.Equal(t, "Bearer "+testKey, retry.Header.Get("Authorization"))
}

func TestABadKeyOrModelStopsTheClientAndShowsNoCredential(t *testing.T) {
	for status, said := range map[int]string{401: "bad key", 404: "", 400: "The model m does not exist"} {
		s := llmtest.New(t, llmtest.Script(llmtest.Reply{Status: status, Content: said + " " + testKey + " hunter22 fig-7788"}))
		cfg := config(t, s)
		cfg.BaseURL = strings.Replace(s.URL, "//", "//kim:hunter22@", 1) + "?key=fig-7788"
		c := open(t, cfg)
		for range 2 {
			_, _, err := c.Structured(t.Context(), question())
			require.True(t, Fatal(err), err)
			assert.Contains(t, err.Error(), "[secret] [secret] [secret]")
		}
		assert.Len(t, s.Requests(), 1)
	}
}

func TestEverythingThatAffectsAnAnswerMissesTheCache(t *testing.T) {
	s := llmtest.New(t, llmtest.Script(good))
	base := config(t, s)
	require.NoError(t, ask(t, base, question()))
	base.Offline = true
	require.NoError(t, ask(t, base, question()))
	for name, change := range map[string]func(*Config, *Request){
		"endpoint":    func(c *Config, _ *Request) { c.BaseURL += "/other" },
		"model":       func(c *Config, _ *Request) { c.Model = "other" },
		"temperature": func(c *Config, _ *Request) { c.Temperature = new(0.0) },
		"max tokens":  func(c *Config, _ *Request) { c.MaxTokens = 9 },
		"input":       func(_ *Config, r *Request) { r.Messages[0].Content = "other" },
		"schema":      func(_ *Config, r *Request) { r.Schema = []byte("{}") },
		"salt":        func(_ *Config, r *Request) { r.Salt = "other" },
		"repeat":      func(_ *Config, r *Request) { r.Repeat = 1 },
	} {
		cfg, r := base, question()
		change(&cfg, &r)
		assert.ErrorIs(t, ask(t, cfg, r), ErrNotCached, name)
	}
	assert.Len(t, s.Requests(), 1)
}

func TestACorruptEntryIsAMiss(t *testing.T) {
	s := llmtest.New(t, llmtest.Script(llmtest.Reply{Content: `{"n":1,"echo":"` + testKey + `"}`}))
	cfg := config(t, s)
	require.NoError(t, ask(t, cfg, question()))
	files, _ := filepath.Glob(filepath.Join(cfg.CacheDir, "*", "*"))
	require.Len(t, files, 1)
	data, err := os.ReadFile(files[0])
	require.NoError(t, err)
	assert.NotContains(t, string(data), testKey)

	offline := cfg
	offline.Offline = true
	for _, damaged := range []string{string(data[:20]), strings.Replace(string(data), "echo", "ecko", 1)} {
		require.NoError(t, os.WriteFile(files[0], []byte(damaged), 0o600))
		assert.ErrorContains(t, ask(t, offline, question()), "corrupt")
		assert.NoError(t, ask(t, cfg, question()))
		assert.NoError(t, ask(t, offline, question()))
	}
	assert.Len(t, s.Requests(), 3)
}

func TestConcurrencyIsBoundedAndEqualRequestsAreSentOnce(t *testing.T) {
	var inFlight atomic.Int32
	s := llmtest.New(t, func(llmtest.Request) llmtest.Reply {
		assert.LessOrEqual(t, inFlight.Add(1), int32(2))
		defer inFlight.Add(-1)
		time.Sleep(5 * time.Millisecond)
		return good
	})
	cfg := config(t, s)
	cfg.Concurrency = 2
	c := open(t, cfg)
	var wg sync.WaitGroup
	for i := range 16 {
		wg.Go(func() {
			r := question()
			r.Repeat = i / 2
			_, _, err := c.Structured(t.Context(), r)
			assert.NoError(t, err)
		})
	}
	wg.Wait()
	assert.Len(t, s.Requests(), 8)
}

func TestNoEndpointIsAssumed(t *testing.T) {
	_, err := New(Config{Model: "m"})
	assert.ErrorContains(t, err, "OPENAI_BASE_URL")
}

// raw answers with each body in turn, then with the last for ever.
func raw(t *testing.T, status int, bodies ...string) Config {
	var n atomic.Int32
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, bodies[min(int(n.Add(1)), len(bodies))-1])
	}))
	t.Cleanup(s.Close)
	return Config{BaseURL: s.URL, Model: "m", CacheDir: t.TempDir(), Retries: 2, Pause: time.Millisecond}
}

func TestAnOutageBehindStatus200IsNotCached(t *testing.T) {
	down := `{"choices":[{"message":{"content":""},"finish_reason":"error"}]}`
	cfg := raw(t, 200, down, down, down, `{"choices":[{"message":{"content":"{\"n\":1}"},"finish_reason":"stop"}]}`)
	require.Error(t, ask(t, cfg, question()))
	assert.NoError(t, ask(t, cfg, question()))
}

func TestOneLongRequestDoesNotStopTheClient(t *testing.T) {
	err := ask(t, raw(t, 400, `{"error":{"message":"Too many tokens, counting the response_format schemas.","code":"context_length_exceeded"}}`), question())
	require.ErrorContains(t, err, "HTTP 400")
	assert.False(t, Fatal(err))
}

func TestAKeyEscapedByJSONIsWithheld(t *testing.T) {
	cfg := raw(t, 401, `{"detail":"who is plum\/orchard4471?"}`)
	cfg.Key = "plum/orchard4471"
	err := ask(t, cfg, question())
	require.ErrorContains(t, err, "who is")
	assert.NotContains(t, err.Error(), "orchard")
}
