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
)

const (
	attempts = 4
	// longestPause is the longest Retry-After that is waited out.
	longestPause = 5 * time.Minute
)

// A statusError is an answer other than 200.
type statusError struct {
	code       int
	retryAfter time.Duration
}

func (e *statusError) Error() string {
	return fmt.Sprintf("got HTTP %d %s, want 200", e.code, http.StatusText(e.code))
}

func (e *statusError) passing() bool {
	return e.code >= 500 || e.code == http.StatusTooManyRequests || e.code == http.StatusRequestTimeout
}

// get hands the body at address to read, and starts again, with a growing
// pause, if either fails in a way that may pass.
func (f *fetcher) get(ctx context.Context, address string, read func(io.Reader) error) error {
	pause := f.pause
	for n := 1; ; n++ {
		err := f.try(ctx, address, read)
		if err == nil {
			return nil
		}
		again := n < attempts
		if status, ok := errors.AsType[*statusError](err); ok {
			pause = max(pause, status.retryAfter)
			again = again && status.passing() && pause <= longestPause
		}
		if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound {
			again = false
		}
		if !again {
			return f.explain(address, n, err)
		}
		if pause >= 10*time.Second {
			fmt.Fprintf(f.Log, "%v; waiting %s as the server asks\n", err, pause)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
		pause *= 2
	}
}

// explain adds the cure to a failure.
func (f *fetcher) explain(address string, tries int, err error) error {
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
