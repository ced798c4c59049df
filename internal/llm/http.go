package llm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
	openai "github.com/sashabaranov/go-openai"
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
}

func (f *failure) Error() string { return f.text }

// httpClient follows no redirect, which would take traces to another host.
var httpClient = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// send posts body until accept takes a response, or the retries are used up.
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
	case f.passing:
		return OutageError{f.text}
	}
	return f
}

// try posts once, and marks an error as permanent if no retry can help.
func (c *Client) try(ctx context.Context, path string, body []byte, accept func([]byte) error) error {
	if err := c.await(ctx); err != nil {
		return backoff.Permanent(err)
	}
	f := c.post(ctx, path, body, accept)
	switch {
	case f == nil:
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
	return f
}

// holdBack delays every worker, since a rate limit is on the account.
func (c *Client) holdBack(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := time.Now().Add(d); t.After(c.notBefore) {
		c.notBefore = t
	}
}

// await returns once the wait that the server asked for is over.
func (c *Client) await(ctx context.Context) error {
	for {
		c.mu.Lock()
		wait := time.Until(c.notBefore)
		stopped := c.stopped
		c.mu.Unlock()
		if stopped != nil || wait <= 0 {
			return stopped
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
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
		return c.refused(resp, data)
	}
	if err := accept(data); err != nil {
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

// badSetting matches what servers say of a model or parameter that they lack.
var badSetting = regexp.MustCompile(`(?i)model_not_found|unsupported_(parameter|value)|(invalid|unknown|no such) model|` +
	`not a valid model|model\b.{0,100}(not found|not exist)|response_format`)

// tooLong matches the refusal of one long request, which may name the response
// format among what it counted.
var tooLong = regexp.MustCompile(`(?i)context[_ ](length|window|size)`)

// refused explains a status other than 200.
func (c *Client) refused(resp *http.Response, data []byte) *failure {
	said := string(data)
	if r := new(openai.ErrorResponse); json.Unmarshal(data, r) == nil && r.Error != nil {
		said = r.Error.Message
	}
	code := resp.StatusCode
	f := &failure{text: fmt.Sprintf("the model endpoint answered HTTP %d %s", code, http.StatusText(code))}
	said = c.endpoint.quote(said)
	if said != "" {
		f.text += ": " + said
	}
	cure := ""
	switch {
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		cure = "check OPENAI_API_KEY"
	case code == http.StatusPaymentRequired, bytes.Contains(data, []byte("insufficient_quota")):
		cure = "check the account's credit"
	case code == http.StatusTooManyRequests, code == http.StatusRequestTimeout, code >= 500:
		f.passing = true
		f.retryAfter = retryAfter(resp.Header.Get("Retry-After"))
	case code < 400, code == http.StatusNotFound, code == http.StatusMethodNotAllowed:
		cure = "check --model, and OPENAI_BASE_URL, which usually ends in /v1"
	case badSetting.Match(data) && !tooLong.Match(data):
		cure = "check --model and its settings"
	}
	if cure != "" {
		f.text += "; " + cure
		f.general = true
	}
	return f
}

// retryAfter reads a number of seconds or a date.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	if t, err := http.ParseTime(header); err == nil {
		return max(time.Until(t), 0)
	}
	return 0
}
