// Package soundness tests that a proof holds when the workflow runs.
//
// It makes seeded pairs of a policy and a workflow, repairs each, and runs those
// that are proved on the real executor against a random shop. Each run is judged
// twice: by the grader, from its log, and by the shop, which has every rule in
// plain Go and so shares no evaluator with the proof.
//
//	go test ./internal/policy/soundness -v -timeout 0 -pairs 2000
//	go test ./internal/policy/soundness -v -first 1234 -pairs 1
package soundness
