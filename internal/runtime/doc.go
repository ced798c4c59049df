// Package runtime is the home of what runs a compiled workflow: engine decides
// what to do next, execute does it, resolve supplies inputs and answers, route
// chooses a workflow for a request, and running serves one request.
//
// These may import workflow, world and the shared packages. They import neither
// the compiler nor the harness.
//
//	jobs := []execute.Job{{Workflow: w, Resolver: resolve.None}}
//	report, err := execute.Run(ctx, sandbox.New(), jobs, execute.Options{DryRun: true})
package runtime
