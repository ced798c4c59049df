package generate

// A Report is the plan for a suite made from a manual, and how it went.
type Report struct {
	Manual string `json:"manual"`
	// Planned is set if the work stopped at the plan.
	Planned bool     `json:"planned"`
	Chunks  []Chunk  `json:"chunks"`
	Samples []Sample `json:"samples"`
	// Sampled counts the chunks in some sample, and Generated those in a sample
	// that gave scenarios.
	Sampled   int `json:"sampled"`
	Generated int `json:"generated"`
	Scenarios int `json:"scenarios"`
	// Failed counts the samples with a failure.
	Failed int `json:"failed"`
}

// A Chunk is a node of a manual's graph, with the edges that leave it.
type Chunk struct {
	ID         string   `json:"id"`
	Section    string   `json:"section"`
	FirstLine  int      `json:"first_line"`
	LastLine   int      `json:"last_line"`
	Words      int      `json:"words"`
	Parent     string   `json:"parent,omitempty"`
	References []string `json:"references,omitempty"`
	// Samples counts the samples that hold the chunk.
	Samples int `json:"samples"`
}

// A Sample is a set of chunks, and what was written about them.
type Sample struct {
	ID     string   `json:"id"`
	Chunks []string `json:"chunks"`
	// Edges counts the pairs of its chunks that are linked.
	Edges int `json:"edges"`
	// Status is planned, generated, partial, failed, or no_tools if the model
	// found none that the text governs.
	Status    string   `json:"status"`
	Tools     []string `json:"tools,omitempty"`
	Scenarios []string `json:"scenarios,omitempty"`
	// Failures each start with the step that got no usable answer.
	Failures []string `json:"failures,omitempty"`
}
