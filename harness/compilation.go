package harness

// An Intent is a kind of job found in the traces, and what became of it.
type Intent struct {
	Name string `json:"name"`
	// Traces, Tasks and Jobs count the whole cluster. A trace may hold several jobs.
	Traces int `json:"traces"`
	Tasks  int `json:"tasks"`
	Jobs   int `json:"jobs"`
	// Supported counts the jobs that the workflow is consistent with.
	Supported int          `json:"supported"`
	Status    IntentStatus `json:"status"`
	// Rare marks a refusal for being under the support floor.
	Rare bool `json:"rare,omitempty"`
	// Cause is the kind of Reason, and Conflicts the ids of the traces at fault.
	Cause     string   `json:"cause,omitempty"`
	Reason    string   `json:"reason"`
	Conflicts []string `json:"conflicts,omitempty"`
	// File is the workflow's path, and empty for a refusal.
	File  string `json:"file"`
	Calls *Calls `json:"calls,omitempty"`
	// Bindings counts the workflow's arguments by class.
	Bindings map[string]int `json:"bindings,omitempty"`
}

// An IntentStatus says whether an intent has a workflow.
type IntentStatus string

// The statuses of an intent.
const (
	Compiled IntentStatus = "compiled"
	Refused  IntentStatus = "refused"
)

// Calls are means over the jobs that support a workflow.
type Calls struct {
	// Before is recorded. A run's calls and turns are shared evenly among its jobs.
	Before Cost `json:"before"`
	// Cold and Warm are estimates, from playing the workflow against each
	// recording. Warm leaves out the calls that only fetch credentials.
	Cold Cost `json:"cold"`
	Warm Cost `json:"warm"`
	// Imputed counts the jobs whose recording does not show how often some node
	// would run, so that the mean of the other jobs stands in.
	Imputed int `json:"imputed"`
}

// A Cost is what one job takes.
type Cost struct {
	Tool  float64 `json:"tool"`
	Model float64 `json:"model"`
}

// A WritingRun is a run that counts towards coverage.
type WritingRun struct {
	ID      string `json:"id"`
	Task    string `json:"task,omitempty"`
	Covered bool   `json:"covered"`
}

// A Compilation sums up the intents of a result.
type Compilation struct {
	// Traces counts the input. Failed runs and Idle ones, which have no
	// useful call, were left out.
	Traces int `json:"traces"`
	Failed int `json:"failed"`
	Idle   int `json:"idle"`
	// Writing counts the remaining traces that write, and Covered those of them
	// whose every job supports a workflow.
	Writing int `json:"writing"`
	Covered int `json:"covered"`
	// Runs lists those that write, so that a gate can pair them.
	Runs []WritingRun `json:"runs,omitempty"`
	// Coverage is Covered over Writing, with its interval clustered by task.
	Coverage *Rate `json:"coverage"`
	// Labels and Repeats count the calls of the runs that were not left out.
	Labels  map[string]int `json:"labels"`
	Repeats map[string]int `json:"repeats"`
	// Calls is over all workflows, and nil if there is none.
	Calls *Calls `json:"calls"`
}
