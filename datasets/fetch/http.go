package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	attempts = 4
	// longestPause is the longest Retry-After that is waited out.
	longestPause = 5 * time.Minute
	// noticeablePause is long enough for the user to wonder.
	noticeablePause = 10 * time.Second
)

// A statusError is an answer other than 200.
type statusError struct {
	code       int
	retryAfter time.Duration
}

func (e *statusError) Error() string {
	return fmt.Sprintf("got HTTP %d %s, want 200", e.code, http.StatusText(e.code))
}

// Unwrap passes on the wait that the server asks for.
func (e *statusError) Unwrap() error {
	if e.retryAfter <= 0 {
		return nil
	}
	return &backoff.RetryAfterError{Duration: e.retryAfter}
}

// passing reports whether another attempt, soon enough, may succeed.
func (e *statusError) passing() bool {
	busy := e.code == http.StatusTooManyRequests || e.code == http.StatusRequestTimeout
	return (busy || e.code >= http.StatusInternalServerError) && e.retryAfter <= longestPause
}

// get hands the body at address to read, and starts again, with a growing
// pause, if either fails in a way that may pass.
func (f *fetcher) get(ctx context.Context, address string, read func(io.Reader) error) error {
	tries := 0
	attempt := func() (struct{}, error) {
		tries++
		err := f.try(ctx, address, read)
		status, refused := errors.AsType[*statusError](err)
		dns, unresolved := errors.AsType[*net.DNSError](err)
		if refused && !status.passing() || unresolved && dns.IsNotFound {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}
	announce := func(err error, pause time.Duration) {
		if pause >= noticeablePause {
			fmt.Fprintf(f.Log, "%v; waiting %s as the server asks\n", err, pause)
		}
	}
	pauses := &backoff.ExponentialBackOff{InitialInterval: f.pause, Multiplier: 2, MaxInterval: longestPause}
	_, err := backoff.Retry(ctx, attempt, backoff.WithBackOff(pauses), backoff.WithNotify(announce),
		backoff.WithMaxTries(attempts), backoff.WithMaxElapsedTime(0))
	if err != nil {
		return explain(address, tries, err)
	}
	return nil
}

// explain adds the cure to a failure.
func explain(address string, tries int, err error) error {
	if u, ok := errors.AsType[*url.Error](err); ok {
		err = u.Err
	}
	if tries > 1 {
		err = fmt.Errorf("%w (tried %d times)", err, tries)
	}
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("cannot reach %s: %w; check the network and HTTPS_PROXY, or give --mirror", address, err)
	}
	return fmt.Errorf("%s: %w", address, err)
}

func (f *fetcher) try(ctx context.Context, address string, read func(io.Reader) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(f.stall, func() { cancel(fmt.Errorf("stalled: no data for %s", f.stall)) })
	defer watchdog.Stop()

	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	client := http.Client{Transport: bearer{f.hub, f.Token}}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
		return &statusError{resp.StatusCode, time.Duration(seconds) * time.Second}
	}
	return read(watched{resp.Body, func() { watchdog.Reset(f.stall) }})
}

// watched reports every sign of life, so that slow is not taken for stalled.
type watched struct {
	io.Reader
	alive func()
}

func (w watched) Read(p []byte) (int, error) {
	w.alive()
	return w.Reader.Read(p)
}

// bearer adds the token to requests for exactly one scheme and host. A header
// on the first request would follow redirects to subdomains.
type bearer struct{ base, token string }

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	if b.token != "" && req.URL.Scheme+"://"+req.URL.Host == b.base {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+b.token)
	}
	return http.DefaultTransport.RoundTrip(req)
}
