package running

import "github.com/tracebench/tracebench/internal/runtime/engine"

// A Report is what became of one request. It holds no secret.
type Report struct {
	// Workflow is empty if none was chosen.
	Workflow string `json:"workflow"`
	Status   Status `json:"status"`
	DryRun   bool   `json:"dry_run"`
	// Routing is nil if the workflow was named.
	Routing    *Dispatch   `json:"routing,omitempty"`
	Escalation *Escalation `json:"escalation,omitempty"`
	// Calls counts the tool calls. Done holds the writes that were or may have
	// been made, and NotDone the rest.
	Calls   int            `json:"calls"`
	Done    []engine.Write `json:"done"`
	NotDone []engine.Write `json:"not_done"`
	Outputs map[string]any `json:"outputs"`
	// Fallback is set if the request was passed to the fallback command.
	Fallback bool `json:"fallback"`
}

// A Status says how a request ended.
type Status string

// The statuses of a request.
const (
	RunCompleted Status = "completed"
	RunPlanned   Status = "planned"
	RunEscalated Status = "escalated"
	RunUnrouted  Status = "unrouted"
)

// A Dispatch is the router's decision about a request.
type Dispatch struct {
	Best       string  `json:"best"`
	RunnerUp   string  `json:"runner_up"`
	Similarity float64 `json:"similarity"`
	Margin     float64 `json:"margin"`
	Reason     string  `json:"reason"`
	// Pattern is the one that matched. Similarity and Margin are then 0.
	Pattern string `json:"pattern,omitempty"`
}

// An Escalation says why a workflow stopped.
type Escalation struct {
	engine.Escalation
	// Cure names the flag that would supply what was lacking.
	Cure string `json:"cure,omitempty"`
}
