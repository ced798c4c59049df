// Package llm is the one client for OpenAI-compatible endpoints. Every request
// passes through one cache, one limit on concurrency and one back-off. It may
// import the shared packages, and neither the product nor the harness.
//
//	c, err := llm.New(llm.Config{BaseURL: address, Model: name})
//	vectors, err := c.Embed(ctx, []string{"cancel my order"})
package llm

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// The defaults of a [Config].
const (
	DefaultConcurrency = 4
	DefaultTimeout     = 2 * time.Minute
	DefaultRetries     = 4
)

// A Config says which model to ask, and how.
type Config struct {
	// BaseURL is OpenAI's if empty, in which case Key is required.
	BaseURL, Key, Model string
	// Temperature and MaxTokens are left to the server when nil and 0.
	Temperature *float64
	MaxTokens   int
	// CacheDir is where answers are kept. Empty means nowhere.
	CacheDir string
	// Offline answers from the cache alone.
	Offline     bool
	Concurrency int
	// Timeout bounds one HTTP request.
	Timeout time.Duration
	// Retries is how often a request is sent again after a passing failure,
	// and Pause the first wait, which doubles.
	Retries int
	Pause   time.Duration
}

// Usage counts answered requests, and the tokens the server declared for them.
type Usage struct {
	Requests     int `json:"requests"`
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
}

// Add adds o to u.
func (u *Usage) Add(o Usage) {
	u.Requests += o.Requests
	u.InputTokens += o.InputTokens
	u.OutputTokens += o.OutputTokens
}

// A Client may be used from several goroutines.
type Client struct {
	cfg      Config
	endpoint endpoint
	slots    chan struct{}
	// locks holds a mutex for each cache key, so that equal requests made at
	// once get the one answer that a replay will give them.
	locks sync.Map
	// answered counts the endpoint's usable responses.
	answered atomic.Int64
	// noMaxTokens is set once the endpoint has refused that parameter.
	noMaxTokens atomic.Bool
	// now and after are the clock, which tests replace.
	now   func() time.Time
	after func(time.Duration) <-chan time.Time

	mu           sync.Mutex
	paid, cached Usage
	notBefore    time.Time
	stopped      error
}

// New checks the configuration. It makes no request.
func New(cfg Config) (*Client, error) {
	switch {
	case cfg.Model == "":
		return nil, errors.New("got no model, want --model NAME")
	case cfg.Offline && cfg.CacheDir == "":
		return nil, errors.New("--offline answers from the cache: leave out --no-cache")
	case !cfg.Offline && cfg.BaseURL == "" && cfg.Key == "":
		return nil, errors.New("got no model endpoint: set OPENAI_BASE_URL or OPENAI_API_KEY, or replay a cache with --offline")
	}
	e, err := parseEndpoint(cfg.BaseURL, cfg.Key)
	if err != nil {
		return nil, err
	}
	cfg.Concurrency = cmp.Or(cfg.Concurrency, DefaultConcurrency)
	cfg.Timeout = cmp.Or(cfg.Timeout, DefaultTimeout)
	cfg.Pause = cmp.Or(cfg.Pause, 500*time.Millisecond)
	c := &Client{cfg: cfg, endpoint: e, slots: make(chan struct{}, cfg.Concurrency), now: time.Now, after: time.After}
	return c, c.prepareCache()
}

// Concurrency is the most requests that are in flight at once.
func (c *Client) Concurrency() int { return c.cfg.Concurrency }

// Parameters are the settings to record beside a result. The endpoint is left
// out, since it may be private.
func (c *Client) Parameters() map[string]string {
	p := map[string]string{"model": c.cfg.Model}
	if t := c.cfg.Temperature; t != nil {
		p["temperature"] = fmt.Sprint(*t)
	}
	if c.cfg.MaxTokens > 0 {
		p["max_tokens"] = strconv.Itoa(c.cfg.MaxTokens)
	}
	return p
}

// Spent tells what the endpoint has answered so far from what the cache has.
func (c *Client) Spent() (paid, cached Usage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.paid, c.cached
}

type fatalError struct{ error }

// Fatal reports whether every other request would fail too, as with a wrong
// key. After such an error the client sends nothing more.
func Fatal(err error) bool {
	_, ok := errors.AsType[fatalError](err)
	return ok
}

func (c *Client) stop(err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped == nil {
		c.stopped = fatalError{err}
	}
	return c.stopped
}

// A call is one request to any path of the API.
type call[T any] struct {
	path string
	// body is the request as the cache knows it.
	body []byte
	// salt and repeat tell apart calls whose bodies are equal.
	salt   string
	repeat int
	// fetch gets what matters of the endpoint's answer.
	fetch func() (T, Usage, error)
}

// do answers a call from the cache, or else from the endpoint.
func do[T any](c *Client, k call[T]) (T, Usage, error) {
	e := entry[T]{Version: cacheVersion, Key: cacheKey(c.endpoint.identity, k.path, k.salt, k.repeat, k.body)}
	lock, _ := c.locks.LoadOrStore(e.Key, new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()

	total := &c.cached
	if err := e.load(c.cfg.CacheDir); err != nil {
		if c.cfg.Offline {
			return e.Reply, Usage{}, err
		}
		total = &c.paid
		e.Reply, e.Usage, err = k.fetch()
		if err != nil {
			return e.Reply, Usage{}, err
		}
		if err := e.save(c.cfg.CacheDir); err != nil {
			return e.Reply, e.Usage, c.stop(fmt.Errorf("cannot keep the model's answer: %w", err))
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	total.Add(e.Usage)
	return e.Reply, e.Usage, nil
}
