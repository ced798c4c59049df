// Package workflow is the format of compiled workflows, and its meaning.
// The compiler writes workflows, the runtime runs them and policy verifies them.
//
// It may import trace and the shared packages, but none of those three and
// nothing of the harness.
//
// To read and validate a workflow, and print it again:
//
//	w, err := workflow.Load("workflows/refund.yaml")
//	...
//	data, err := workflow.Marshal(w)
package workflow
