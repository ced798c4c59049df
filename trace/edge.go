package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// An Edge says that one call used a value which an earlier call returned.
// Both ends count calls only, from 0. Its JSON form is [producer, consumer].
type Edge struct {
	Producer int
	Consumer int
}

// Compare orders edges by consumer, then by producer.
func (e Edge) Compare(o Edge) int {
	return cmp.Or(cmp.Compare(e.Consumer, o.Consumer), cmp.Compare(e.Producer, o.Producer))
}

// Check returns an error unless the edge runs forward between two of a
// trace's calls.
func (e Edge) Check(calls int) error {
	switch {
	case e.Producer < 0 || e.Consumer < 0 || e.Producer >= calls || e.Consumer >= calls:
		return fmt.Errorf("edge [%d, %d] is out of range: the trace has %d calls, counted from 0", e.Producer, e.Consumer, calls)
	case e.Producer >= e.Consumer:
		return fmt.Errorf("edge [%d, %d] does not run forward: want the producer before the consumer", e.Producer, e.Consumer)
	}
	return nil
}

// MarshalJSON writes [producer, consumer].
func (e Edge) MarshalJSON() ([]byte, error) { return e.appendJSON(nil), nil }

func (e Edge) appendJSON(text []byte) []byte {
	return fmt.Appendf(text, "[%d,%d]", e.Producer, e.Consumer)
}

// UnmarshalJSON reads [producer, consumer].
func (e *Edge) UnmarshalJSON(data []byte) error {
	inside, opens := strings.CutPrefix(strings.TrimSpace(string(data)), "[")
	first, second, _ := strings.Cut(strings.TrimSuffix(inside, "]"), ",")
	producer, firstErr := strconv.Atoi(strings.TrimSpace(first))
	consumer, secondErr := strconv.Atoi(strings.TrimSpace(second))
	if !opens || firstErr != nil || secondErr != nil {
		return fmt.Errorf("got edge %.40s, want [producer, consumer], each a whole number", data)
	}
	*e = Edge{producer, consumer}
	return nil
}

// SortEdges sorts edges in place and drops repeats.
func SortEdges(edges []Edge) []Edge {
	slices.SortFunc(edges, Edge.Compare)
	return slices.Compact(edges)
}

// A Link is an edge that a method predicts, with its reasons if it has any.
// Several links may share an edge, one for each value that travels along it.
type Link struct {
	Edge     Edge      `json:"edge"`
	Evidence *Evidence `json:"evidence,omitempty"`
}

// Evidence says why a value is believed to come from a link's producer.
type Evidence struct {
	// Arg is the path to the value in the consumer's arguments.
	Arg string `json:"arg"`
	// Value is for display: it is shortened, and a secret is withheld.
	Value string `json:"value"`
	// Path locates the value in the producer's output, where that is known.
	Path string `json:"path,omitempty"`
	// Hard is set when every other origin is excluded.
	Hard bool `json:"hard"`
	// Excluded lists the other origins that were ruled out, and Rivals those
	// that were not.
	Excluded []string `json:"excluded,omitempty"`
	Rivals   []string `json:"rivals,omitempty"`
}
