package manual

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// A Difficulty sets the size and density of samples.
type Difficulty string

// Easy samples are small and dense, and hard ones large and sparse.
const (
	Easy   Difficulty = "easy"
	Medium Difficulty = "medium"
	Hard   Difficulty = "hard"
)

// shapes gives the chunks in a sample, and whether a chunk with many edges
// into it is sought (1) or avoided (-1).
var shapes = map[Difficulty]struct{ size, density int }{
	Easy: {size: 2, density: 1}, Medium: {size: 4}, Hard: {size: 7, density: -1},
}

// A Sample is a part of the graph.
type Sample struct {
	ID string
	// Chunks are indexes, in the manual's order.
	Chunks []int
	// Edges counts the pairs of them that are linked.
	Edges int
}

// Sample draws samples until every chunk is in one or, if count is not 0, that
// many. Each starts at a chunk that is least covered and grows along edges. A
// larger count only adds samples, so the answers cached for the others hold.
func (m *Manual) Sample(d Difficulty, count int, seed uint64) ([]Sample, error) {
	shape, ok := shapes[d]
	if !ok {
		return nil, fmt.Errorf("difficulty: got %q, want %s, %s or %s", d, Easy, Medium, Hard)
	}
	near := m.neighbours()
	rng := rand.New(rand.NewPCG(seed, 0))
	covered := make([]int, len(m.Chunks))
	var samples []Sample
	for len(samples) < count || count == 0 && slices.Contains(covered, 0) {
		s := Sample{ID: fmt.Sprintf("s%02d", len(samples)+1)}
		links := make([]int, len(m.Chunks))
		for len(s.Chunks) < min(shape.size, len(m.Chunks)) {
			next, ties := -1, 0
			var best []int
			for c := range m.Chunks {
				if slices.Contains(s.Chunks, c) {
					continue
				}
				rank := []int{-min(links[c], 1), covered[c], -shape.density * links[c]}
				switch order := slices.Compare(rank, best); {
				case next < 0 || order < 0:
					next, best, ties = c, rank, 1
				case order == 0:
					ties++
					if rng.IntN(ties) == 0 {
						next = c
					}
				}
			}
			s.Chunks = append(s.Chunks, next)
			s.Edges = s.Edges + links[next]
			covered[next]++
			for _, c := range near[next] {
				links[c]++
			}
		}
		slices.Sort(s.Chunks)
		samples = append(samples, s)
	}
	return samples, nil
}

func (m *Manual) neighbours() [][]int {
	near := make([][]int, len(m.Chunks))
	for _, e := range m.Edges {
		near[e.From] = append(near[e.From], e.To)
		near[e.To] = append(near[e.To], e.From)
	}
	for i := range near {
		slices.Sort(near[i])
		near[i] = slices.Compact(near[i])
	}
	return near
}
