package cli

import (
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/suite/mine"
	"github.com/tracebench/tracebench/internal/world/worlds"
	"github.com/tracebench/tracebench/trace"
)

type suiteMineFlags struct {
	data   dataFlags
	out    outputFlags
	policy policyFlag
	dir    string
	force  bool
}

func newSuiteMine() *cobra.Command {
	var f suiteMineFlags
	cmd := &cobra.Command{
		Use:   "mine SOURCE... --policy P --out DIR",
		Short: "Make a suite from successful traces",
		Long: `Make a scenario for each task that has a successful run, with checks for what
those runs had in common: their calls, their order, confirmations, and no other
write. The policy's rules play no part, so they can be used to validate the checks.` + sourceHelp(),
		Example: `  tracebench suite mine tau-retail --policy retail --out retail-suite`,
		Args:    someSources,
		RunE:    f.run,
	}
	f.data.add(cmd)
	f.data.addTools(cmd)
	f.out.add(cmd)
	f.policy.add(cmd, "copy the policy `P` into the suite")
	cmd.Flags().Var(pathValue{&f.dir}, "out", "save the suite in `DIR`")
	cmd.Flags().BoolVar(&f.force, "force", false, "give up edits, repairs and review decisions in the files that are replaced")
	return cmd
}

func (f *suiteMineFlags) run(cmd *cobra.Command, sources []string) error {
	if f.dir == "" {
		return usageError(cmd, errors.New("got no --out, want a folder for the suite"))
	}
	m, err := f.policy.load(cmd)
	if err != nil {
		return err
	}
	if err := checkFolder(f.dir); err != nil {
		return err
	}
	sets, err := f.data.open(cmd, sources)
	if err != nil {
		return err
	}
	var names []string
	var records []iter.Seq2[*trace.Record, error]
	for _, set := range sets {
		names = append(names, set.Name)
		records = append(records, set.Records)
	}
	s, census, err := mine.Run(cmd.Context(), m, strings.Join(names, ", "), records...)
	if err != nil {
		return err
	}
	if slices.Contains(worlds.Names(), m.Name) {
		s.World = m.Name
	}
	others, err := s.Write(f.dir, replacing(cmd, f.force))
	if err != nil {
		return err
	}
	r := harness.NewResult("suite mine", f.data.Seed)
	r.Provenance.Parameters = map[string]string{"policy": m.Name}
	r.Warnings = slices.Concat(r.Warnings, census.Warnings, others)
	for _, set := range sets {
		r.AddDataset(set)
	}
	r.Mining = &census
	return f.out.emit(cmd, r)
}
