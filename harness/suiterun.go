package harness

// A SuiteRun says how an agent was put through a suite. The grades are among the
// result's Traces.
type SuiteRun struct {
	Agent string `json:"agent"`
	// Scenarios were each run Repeats times, and those UnderReview were left out.
	Scenarios   int `json:"scenarios"`
	UnderReview int `json:"under_review"`
	Repeats     int `json:"repeats"`
	// Malformed counts the calls of no known tool, or with no JSON object as arguments.
	Malformed int `json:"malformed_calls"`
	// Errors are the runs that were not finished. None of them passes, and
	// those that an outage ended count in no rate.
	Errors []StoppedRun `json:"errors,omitempty"`
	// Escalations are the runs that workflows handed back, graded on what they did.
	Escalations []StoppedRun `json:"escalations,omitempty"`
}

// A StoppedRun names a run that ended early, and says why.
type StoppedRun struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
}
