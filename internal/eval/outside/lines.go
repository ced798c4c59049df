package outside

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tracebench/tracebench/internal/text/textfile"
)

const (
	maxLine  = 16 << 20
	wantLine = `want {"id": ..., "edges": [[producer, consumer], ...]} on each line`
)

// eachLine visits the lines that are not blank, until visit returns an error.
// It returns the number of the line at which it stopped.
func eachLine(r io.Reader, visit func(number int, text []byte) error) (int, error) {
	lines := bufio.NewScanner(textfile.NewReader(r))
	lines.Buffer(nil, maxLine)
	n := 1
	for ; lines.Scan(); n++ {
		if text := bytes.TrimSpace(lines.Bytes()); len(text) > 0 {
			if err := visit(n, text); err != nil {
				return n, err
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return n, fmt.Errorf("got a line of over %d MiB, %s", maxLine>>20, wantLine)
	}
	return n, lines.Err()
}

// parseAnswer fails only if the line cannot be put down to a trace. Any other
// fault leaves that trace unanswered.
func parseAnswer(number int, text []byte) (id string, a answer, err error) {
	var line struct{ ID, Edges, Error json.RawMessage }
	if json.Unmarshal(text, &line) != nil {
		if bytes.ContainsRune(text, '\r') {
			return "", a, errors.New("got lines that end in CR alone, want LF or CRLF")
		}
		return "", a, errors.New("not one JSON object, " + wantLine)
	}
	if json.Unmarshal(line.ID, &id) != nil {
		var n json.Number
		_ = json.Unmarshal(line.ID, &n) // Anything else leaves the id empty.
		id = n.String()
	}
	if id == "" {
		return "", a, errors.New("got no id, " + wantLine)
	}
	a.line = number
	switch reason := strings.Trim(string(line.Error), `"`); {
	case reason != "" && reason != "null" && reason != "false":
		a.err = errors.New(reason)
	case json.Unmarshal(line.Edges, &a.edges) != nil || a.edges == nil:
		a.err = errors.New(`"edges" is missing or malformed: want [[producer, consumer], ...], or [] for none`)
	}
	return id, a, nil
}

// strays collects lines that were ignored, and names the first few.
type strays struct {
	count int
	first []string
}

func (s *strays) add(line int, why string) {
	s.count++
	if s.count <= 3 {
		s.first = append(s.first, fmt.Sprintf("line %d: %s", line, why))
	}
}

func (s *strays) String() string {
	return fmt.Sprintf("lines ignored: %d (%s)", s.count, strings.Join(s.first, "; "))
}

func unknownID(id string) string { return fmt.Sprintf("unknown id %.80q", withhold(id)) }
