package cli

import (
	"errors"
	"fmt"
	"maps"
	"math"

	"github.com/spf13/cobra"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/eval/endtoend"
	"github.com/tracebench/tracebench/internal/eval/loo"
	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/runtime/resolve"
)

// minFolds leaves something to learn from.
const minFolds = 2

type endToEndFlags struct {
	on    bool
	folds int
	agent string
}

func (f *endToEndFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.on, "end-to-end", false, "test every task, from its request alone")
	flags.Var(bounded{&f.folds, minFolds, math.MaxInt32}, "folds", "with --end-to-end, hold the tasks out in `K` parts (default each by itself)")
	flags.StringVar(&f.agent, "agent", "", "with --end-to-end, learn only from the traces whose ids start with `NAME`/")
}

// checkEndToEnd refuses flags that would be ignored.
func (f *looFlags) checkEndToEnd(cmd *cobra.Command) error {
	switch changed := cmd.Flags().Changed; {
	case !f.endToEnd.on && (changed("folds") || changed("agent")):
		return usageError(cmd, errors.New("got --folds or --agent without --end-to-end, want that too"))
	case f.endToEnd.on && f.world.spec == recordedWorld:
		return usageError(cmd, errors.New("got --end-to-end with --world recorded, want a world that can be reset"))
	case f.endToEnd.on && changed("resolver") && f.resolver == "recorded":
		return usageError(cmd, fmt.Errorf("got --end-to-end with --resolver %s, want none or llm", f.resolver))
	case f.endToEnd.on && f.resolver == "none" && f.model.Model != "":
		return usageError(cmd, errors.New("got --resolver none with --model, want only one of them"))
	}
	return nil
}

func (f *looFlags) runEndToEnd(cmd *cobra.Command, r *harness.Result, sets []*datasets.Dataset, shared loo.Options) error {
	opts := endtoend.Options{
		World: shared.World, Compiler: shared.Compiler, Workflows: shared.Workflows, Amend: shared.Amend,
		Controls: shared.Controls, Seed: shared.Seed, Folds: f.endToEnd.folds, Agent: f.endToEnd.agent,
	}
	r.Provenance.Parameters["resolver"] = "none"
	if f.model.Model != "" {
		client, err := f.model.client()
		if err != nil {
			return err
		}
		opts.Model = func(request string) execute.Resolver { return resolve.Model(client, request) }
		r.Provenance.Parameters["resolver"] = "llm"
		r.Provenance.Parameters["model"] = f.model.Model
	}
	maps.Copy(r.Provenance.Parameters, opts.Parameters())
	return endtoend.Run(cmd.Context(), r, sets, opts)
}
