package llm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	longestBackoff    = 30 * time.Second
	longestRetryAfter = 5 * time.Minute
	maxResponse       = 64 << 20
	// jitter is the share by which a pause varies, so that workers do not return together.
	jitter = 0.25
)

// A failure is a request that got no usable response.
type failure struct {
	text string
	// passing failures are retried. A general one, if it lasts, would befall
	// every request.
	passing, general bool
	retryAfter       time.Duration
	// quota is a rate limit that names its wait. The others say what the
	// server disliked, where the client can do something about it.
	quota, tooLong, noMaxTokens bool
}

func (f *failure) Error() string { return f.text }

// httpClient follows no redirect, which would take traces to another host.
var httpClient = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// send posts body until accept takes a response, or the retries are used up.
// An error of accept counts as a passing failure of the server.
func (c *Client) send(ctx context.Context, path string, body []byte, accept func([]byte) error) error {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	tries := 0
	attempt := func() (struct{}, error) {
		tries++
		return struct{}{}, c.try(ctx, path, body, accept)
	}
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: c.cfg.Pause, Multiplier: 2, MaxInterval: longestBackoff, RandomizationFactor: jitter,
	}
	_, err := backoff.Retry(ctx, attempt, backoff.WithBackOff(pauses),
		backoff.WithMaxTries(uint(max(c.cfg.Retries, 0))+1), backoff.WithMaxElapsedTime(0))
	f, failed := errors.AsType[*failure](err)
	if !failed {
		return err
	}
	if tries > 1 {
		f.text += fmt.Sprintf(" (tried %d times)", tries)
	}
	switch {
	case f.general:
		return c.stop(errors.New(f.text))
	case f.quota && tries > 1:
		return c.stop(errors.New(f.text + "; the quota outlasted the waits that it named: run again later"))
	case f.passing:
		return OutageError{f.text}
	}
	return f
}

// try posts, and marks an error as permanent if no retry can help. Losing a
// quota to other workers costs no retry, since the run is getting on.
func (c *Client) try(ctx context.Context, path string, body []byte, accept func([]byte) error) error {
	for {
		answered := c.answered.Load()
		if err := c.await(ctx); err != nil {
			return backoff.Permanent(err)
		}
		f := c.post(ctx, path, body, accept)
		switch {
		case f == nil:
			c.answered.Add(1)
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case f.retryAfter > longestRetryAfter:
			err := fmt.Errorf("%s; it asks for a wait of %s: run again later", f.text, f.retryAfter.Round(time.Second))
			return backoff.Permanent(c.stop(err))
		case !f.passing:
			return backoff.Permanent(f)
		}
		c.holdBack(f.retryAfter)
		if !f.quota || c.answered.Load() == answered {
			return f
		}
	}
}

// holdBack delays every worker, since a rate limit is on the account.
func (c *Client) holdBack(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := c.now().Add(d); t.After(c.notBefore) {
		c.notBefore = t
	}
}

// await returns once the wait that the server asked for is over.
func (c *Client) await(ctx context.Context) error {
	for {
		c.mu.Lock()
		wait := c.notBefore.Sub(c.now())
		stopped := c.stopped
		c.mu.Unlock()
		if stopped != nil || wait <= 0 {
			return stopped
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-c.after(wait):
		}
	}
}

func (c *Client) post(ctx context.Context, path string, body []byte, accept func([]byte) error) *failure {
	ctx, cancel := context.WithTimeout(ctx, c.cfg.Timeout)
	defer cancel()
	address := c.endpoint.url.JoinPath(path).String()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return &failure{text: "OPENAI_BASE_URL does not make a valid request", general: true}
	}
	req.Header.Set("Content-Type", "application/json")
	if c.endpoint.key != "" {
		req.Header.Set("Authorization", "Bearer "+c.endpoint.key)
	}
	resp, err := httpClient.Do(req)
	if err != nil {
		return c.broken(ctx, err)
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxResponse))
	if err != nil {
		return c.broken(ctx, err)
	}
	if resp.StatusCode != http.StatusOK {
		return c.refused(resp.StatusCode, resp.Header, data)
	}
	if err := accept(data); err != nil {
		// A gateway that has already sent 200 gives the real status in the body.
		if status, _ := readComplaint(data).Code.(float64); status >= http.StatusBadRequest {
			return c.refused(int(status), resp.Header, data)
		}
		text := fmt.Sprintf("the model endpoint sent %q, %v", c.endpoint.quote(string(data)), err)
		return &failure{text: text, passing: true}
	}
	return nil
}

// broken explains a request that got no whole response.
func (c *Client) broken(ctx context.Context, err error) *failure {
	if ctx.Err() != nil {
		text := fmt.Sprintf("the model gave no answer within %s: raise --timeout", c.cfg.Timeout)
		return &failure{text: text, passing: true}
	}
	op, isOp := errors.AsType[*net.OpError](err)
	// Only the innermost error is shown: the outer ones hold the address.
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	cause := c.endpoint.quote(err.Error())
	if isOp && (op.Op == "read" || op.Op == "write") || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return &failure{text: "the model endpoint broke the connection: " + cause, passing: true}
	}
	text := "cannot reach the model endpoint: " + cause + "; check OPENAI_BASE_URL"
	return &failure{text: text, passing: true, general: true}
}
