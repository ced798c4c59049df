// Package generate has a language model write a compliance suite from samples
// of a manual. Checks and world models are written without sight of each
// other, so that their agreement, which a solver decides later, means something.
package generate

import (
	"github.com/tracebench/tracebench/internal/suite/manual"
)

// Plan reports a manual's graph and how far the samples cover it.
func Plan(m *manual.Manual, samples []manual.Sample) *Report {
	g := &Report{Manual: m.Name, Planned: true}
	for _, c := range m.Chunks {
		g.Chunks = append(g.Chunks, Chunk{ID: c.ID, Section: c.Section(), FirstLine: c.First, LastLine: c.Last,
			Words: c.Words()})
	}
	for _, e := range m.Edges {
		if from := &g.Chunks[e.From]; e.Kind == manual.Hierarchy {
			from.Parent = m.Chunks[e.To].ID
		} else {
			from.References = append(from.References, m.Chunks[e.To].ID)
		}
	}
	for _, s := range samples {
		planned := Sample{ID: s.ID, Edges: s.Edges, Status: "planned"}
		for _, c := range s.Chunks {
			planned.Chunks = append(planned.Chunks, m.Chunks[c].ID)
			g.Chunks[c].Samples++
			if g.Chunks[c].Samples == 1 {
				g.Sampled++
			}
		}
		g.Samples = append(g.Samples, planned)
	}
	return g
}
