package mcp

import (
	"bytes"
	"io"
	"regexp"
	"sync"
)

// maxStray bounds what is kept of a line: enough to hold a credential whole, so
// that it can be recognised and withheld.
const maxStray = 4096

// messageStart matches the start of a JSON-RPC message or batch, or a blank line.
var messageStart = regexp.MustCompile(`^\s*(\[\s*)?(\{\s*("|$)|$)`)

// watched is a server's stdout. It remembers the first line that is no message,
// such as a banner, which the SDK reports only as an invalid character.
type watched struct {
	io.ReadCloser
	mu sync.Mutex
	// line is the start of the current line, or the stray one once that has ended.
	line  []byte
	found bool
}

func (w *watched) Read(b []byte) (int, error) {
	n, err := w.ReadCloser.Read(b)
	w.mu.Lock()
	defer w.mu.Unlock()
	for part := range bytes.Lines(b[:n]) {
		if w.found {
			break
		}
		w.line = append(w.line, part[:min(len(part), maxStray-len(w.line))]...)
		if !bytes.HasSuffix(part, []byte("\n")) {
			break
		}
		w.found = !messageStart.Match(w.line)
		if !w.found {
			w.line = w.line[:0]
		}
	}
	return n, err
}

// stray returns that line, or "".
func (w *watched) stray() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if messageStart.Match(w.line) {
		return ""
	}
	return string(bytes.TrimSpace(w.line))
}
