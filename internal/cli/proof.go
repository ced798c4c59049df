package cli

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/eval/repairs"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/verify"
	"github.com/tracebench/tracebench/internal/world/worlds"
	"github.com/tracebench/tracebench/trace"
)

// proofFlags choose a policy, and how workflows are verified against it.
type proofFlags struct {
	policyFlag
	bound  int
	solver solverFlags
}

// add adds --policy, whose help starts with usage and must hold `P`.
func (f *proofFlags) add(cmd *cobra.Command, usage string) {
	f.bound = verify.DefaultBound
	f.policyFlag.add(cmd, usage)
	cmd.Flags().Var(bounded{&f.bound, 1, verify.MaxBound}, "bound", "length of the lists that are searched first for a counterexample")
	f.solver.add(cmd)
}

// check refuses flags that would be ignored.
func (f *proofFlags) check(cmd *cobra.Command) error {
	for _, name := range []string{"bound", "solver", "dump-smt", "solver-timeout"} {
		if f.spec == "" && cmd.Flags().Changed(name) {
			return usageError(cmd, fmt.Errorf("got --%s without --policy, want both or neither", name))
		}
	}
	return nil
}

// world returns the world of a built-in policy, and nothing for a file.
func (f *proofFlags) world() string {
	if slices.Contains(worlds.Names(), f.spec) {
		return f.spec
	}
	return ""
}

// A prover is a policy with a solver, which the caller closes.
type prover struct {
	repairs.Cache
	digest string
}

// open loads the policy, finds the solver, and records both in r. Tools describe
// what a repair may call.
func (f *proofFlags) open(cmd *cobra.Command, r *harness.Result, tools []trace.Tool) (p *prover, err error) {
	p = &prover{}
	if p.Model, err = f.load(cmd); err != nil {
		return nil, err
	}
	text, err := policy.Marshal(p.Model)
	if err != nil {
		return nil, err
	}
	p.digest, p.Bound = fmt.Sprintf("%x", sha256.Sum256(text)), f.bound
	if f.world() != "" {
		if _, p.Tools, err = worlds.Tools(cmd.Context(), f.world(), worlds.Options{}); err != nil {
			return nil, err
		}
	}
	p.Tools = slices.Concat(p.Tools, tools)
	if r.Provenance.Parameters == nil {
		r.Provenance.Parameters = map[string]string{}
	}
	params := r.Provenance.Parameters
	params["policy"], params["policy_digest"], params["bound"] = p.Model.Name, p.digest[:16], strconv.Itoa(f.bound)
	p.Solver, err = f.solver.open()
	return p, err
}
