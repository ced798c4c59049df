package harness

import "github.com/tracebench/tracebench/internal/runtime/running"

// An Execution is what became of one request.
type Execution = running.Report

// RunCompleted is the status of a run that went to its end.
const RunCompleted = running.RunCompleted
