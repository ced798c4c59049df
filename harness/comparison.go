package harness

// An Input is a result to compare, with the name that reports give it.
type Input struct {
	Name   string
	Result *Result
}

// A Comparison sets two methods, or two runs of one, side by side on one data
// set.
type Comparison struct {
	Dataset   string `json:"dataset"`
	Synthetic bool   `json:"synthetic"`
	Base      Side   `json:"base"`
	New       Side   `json:"new"`
	// Item says what was paired, such as "trace".
	Item  string `json:"item"`
	Items int    `json:"items"`
	Tasks int    `json:"tasks"`
	// Level is that of the differences' intervals, such as 0.95.
	Level   float64  `json:"level"`
	Metrics []Change `json:"metrics"`
	// Broken items have more mistakes than before and Fixed ones fewer. The
	// largest change comes first.
	Broken []ItemChange `json:"broken"`
	Fixed  []ItemChange `json:"fixed"`
	// Trend holds the steps from Base to New through the results between them.
	// Only [CompareInOrder] sets it, on the comparisons with the last result.
	Trend []TrendStep `json:"trend,omitempty"`
}

// A Side is one half of a comparison.
type Side struct {
	// Result is the name of the [Input].
	Result     string `json:"result"`
	Method     string `json:"method"`
	Unanswered int    `json:"unanswered"`
	// Resolver is that of a leave-one-out result.
	Resolver string `json:"resolver,omitempty"`
}

// A Change is one metric before and after.
type Change struct {
	Metric string `json:"metric"`
	// Kind is [RateMeasure], or [NumberMeasure] for a count that must not rise.
	Kind MeasureKind `json:"kind"`
	// Base and New are nil for a rate whose denominator is 0.
	Base *float64 `json:"base"`
	New  *float64 `json:"new"`
	// Difference is New less Base, with its paired interval clustered by task. It
	// is nil unless both are rates, and then so are the next three.
	Difference *Rate `json:"difference"`
	// P is from a two-sided paired permutation test. PHolm is adjusted for every
	// rate in the result that changed on some task.
	P     *float64 `json:"p"`
	PHolm *float64 `json:"p_holm"`
	// Detectable is about the least drop that this data would confirm four times
	// in five. It is nil if there are too few tasks to confirm any.
	Detectable *float64 `json:"detectable"`
	// Verdict and Reason are given by a gate.
	Verdict Verdict `json:"verdict,omitempty"`
	Reason  string  `json:"reason,omitempty"`
}

// An ItemChange is an item whose counts, such as "tp", differ between two sides.
type ItemChange struct {
	ID   string         `json:"id"`
	Task string         `json:"task,omitempty"`
	Base map[string]int `json:"base"`
	New  map[string]int `json:"new"`
	// Error says why the item is unanswered on the side where it fared worse.
	Error string `json:"error,omitempty"`
}

// A Verdict is what a gate decided.
type Verdict string

// The verdicts.
const (
	OK Verdict = "ok"
	// Inconclusive is a drop beyond the tolerance that the data cannot confirm.
	Inconclusive Verdict = "inconclusive"
	Regressed    Verdict = "regressed"
)
