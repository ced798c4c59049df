package cli

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tracebench/tracebench/harness"
)

func newCompare() *cobra.Command {
	var f pairedFlags
	var baseline string
	cmd := &cobra.Command{
		Use:   "compare RESULT RESULT...",
		Short: "Show paired differences between results, or between methods in one",
		Long: `Set each later result against the first, in one table for each data set: each
rate, its difference with a paired interval clustered by task, a permutation
p-value before and after Holm's correction, the least drop that the data could
detect, and how many traces were broken and fixed.

Three or more results, oldest first, also give each method's trend. The format
html plots it.

A difference is not a finding: to fail on one, use gate.`,
		Example: `  tracebench compare old.json new.json
  tracebench compare v1.json v2.json v3.json --format html > trend.html
  tracebench compare result.json --baseline most-recent`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || len(args) == 1 && baseline == "" {
				return usageError(cmd, errors.New("want two or more results, or one and --baseline METHOD"))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, paths []string) error {
			return f.run(cmd, paths, func(inputs []harness.Input) (*harness.Result, error) {
				if baseline == "" {
					return harness.CompareInOrder(inputs, f.seed)
				}
				return harness.Compare(inputs, baseline, f.seed)
			})
		},
	}
	f.add(cmd)
	cmd.Flags().StringVar(&baseline, "baseline", "", "set every other row against this `METHOD` of the first result")
	return cmd
}

// pairedFlags are those that compare and gate share.
type pairedFlags struct {
	out  outputFlags
	seed uint64
}

func (f *pairedFlags) add(cmd *cobra.Command) {
	f.out.add(cmd)
	cmd.Flags().Uint64Var(&f.seed, "seed", 0, "the seed of the permutations")
}

// run emits a result even if the job cannot be done, so that CI shows why in
// place of an empty or a stale report.
func (f *pairedFlags) run(cmd *cobra.Command, paths []string, job func([]harness.Input) (*harness.Result, error)) error {
	var r *harness.Result
	inputs, err := readInputs(paths)
	if err == nil {
		r, err = job(inputs)
	}
	if err != nil {
		r = harness.NewResult(cmd.Name(), f.seed)
		r.Error = err.Error()
	}
	return f.out.emit(cmd, r)
}

// readInputs names each result after its file, without the folder, which would
// make a report differ between machines.
func readInputs(paths []string) ([]harness.Input, error) {
	uses := map[string]int{}
	for _, path := range paths {
		uses[filepath.Base(path)]++
	}
	inputs := make([]harness.Input, len(paths))
	for i, path := range paths {
		r, err := harness.ReadResult(path)
		if err != nil {
			return nil, err
		}
		inputs[i] = harness.Input{Name: filepath.Base(path), Result: r}
		if uses[inputs[i].Name] > 1 {
			inputs[i].Name += fmt.Sprintf(" (%d)", i+1)
		}
	}
	return inputs, nil
}
