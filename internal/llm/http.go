package llm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"time"

	openai "github.com/sashabaranov/go-openai"
)

const (
	longestBackoff    = 30 * time.Second
	longestRetryAfter = 5 * time.Minute
	maxResponse       = 64 << 20
)

// A failure is a request that got no usable response.
type failure struct {
	text string
	// passing failures are retried. A general one, if it lasts, would befall
	// every request.
	passing, general bool
	retryAfter       time.Duration
}

// httpClient follows no redirect, which would take traces to another host.
var httpClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// send posts body until accept takes a response, or the retries are used up.
func (c *Client) send(ctx context.Context, path string, body []byte, accept func([]byte) error) error {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	var wait time.Duration
	for try, pause := 1, c.cfg.Pause; ; try, pause = try+1, min(2*pause, longestBackoff) {
		if err := c.await(ctx, time.Now().Add(wait)); err != nil {
			return err
		}
		f := c.post(ctx, path, body, accept)
		switch {
		case f == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case f.retryAfter > longestRetryAfter:
			return c.stop(fmt.Errorf("%s; it asks for a wait of %s: run again later", f.text, f.retryAfter.Round(time.Second)))
		}
		c.holdBack(f.retryAfter)
		if f.passing && try <= c.cfg.Retries {
			wait = pause + rand.N(pause/2+1) // Jitter keeps workers from returning together.
			continue
		}
		if try > 1 {
			f.text += fmt.Sprintf(" (tried %d times)", try)
		}
		if f.general {
			return c.stop(errors.New(f.text))
		}
		if f.passing {
			return OutageError{f.text}
		}
		return errors.New(f.text)
	}
}

// holdBack delays every worker, since a rate limit is on the account.
func (c *Client) holdBack(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := time.Now().Add(d); t.After(c.notBefore) {
		c.notBefore = t
	}
}

// await returns at the given time, or later if the server has asked for that.
func (c *Client) await(ctx context.Context, until time.Time) error {
	for {
		c.mu.Lock()
		wait, stopped := max(time.Until(until), time.Until(c.notBefore)), c.stopped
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
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint.url.JoinPath(path).String(), bytes.NewReader(body))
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
		return &failure{text: fmt.Sprintf("the model endpoint sent %q, %v", c.endpoint.quote(string(data)), err), passing: true}
	}
	return nil
}

// broken explains a request that got no whole response.
func (c *Client) broken(ctx context.Context, err error) *failure {
	if ctx.Err() != nil {
		return &failure{text: fmt.Sprintf("the model gave no answer within %s: raise --timeout", c.cfg.Timeout), passing: true}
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
	return &failure{text: "cannot reach the model endpoint: " + cause + "; check OPENAI_BASE_URL", passing: true, general: true}
}

// badSetting matches what servers say of a model or parameter that they lack.
var badSetting = regexp.MustCompile(`(?i)model_not_found|unsupported_(parameter|value)|(invalid|unknown|no such) model|not a valid model|model\b.{0,100}(not found|not exist)|response_format`)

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
	if said = c.endpoint.quote(said); said != "" {
		f.text += ": " + said
	}
	cure := ""
	switch {
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		cure = "check OPENAI_API_KEY"
	case code == http.StatusPaymentRequired, bytes.Contains(data, []byte("insufficient_quota")):
		cure = "check the account's credit"
	case code == http.StatusTooManyRequests, code == http.StatusRequestTimeout, code >= 500:
		f.passing, f.retryAfter = true, retryAfter(resp.Header.Get("Retry-After"))
	case code < 400, code == http.StatusNotFound, code == http.StatusMethodNotAllowed:
		cure = "check --model, and OPENAI_BASE_URL, which usually ends in /v1"
	case badSetting.Match(data) && !tooLong.Match(data):
		cure = "check --model and its settings"
	}
	if cure != "" {
		f.text, f.general = f.text+"; "+cure, true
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
