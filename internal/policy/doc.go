// Package policy holds world models: the state that a procedure manual talks
// about, and what each tool requires, reveals and changes. It reads and writes
// them, and evaluates them on concrete calls. The packages under it grade runs,
// and verify and repair workflows.
//
// It may import the shared packages, such as expr, but nothing of the harness.
//
// To learn which preconditions a first call meets:
//
//	m, err := policy.Load("retail")
//	...
//	outcomes := m.Start(nil).Step(policy.Call{Tool: "cancel_pending_order", Args: args})
package policy
