package cli

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tracebench/tracebench/harness"
)

type gateFlags struct {
	pairedFlags
	config                          string
	strict                          bool
	allowRemoved, allowPolicyChange bool
	allowAddedFailures              bool
	tokenGrowth                     float64
	maxDrop, maxUnanswered          float64
	floors                          map[string]*float64
}

func newGate() *cobra.Command {
	defaults := harness.DefaultThresholds()
	f := gateFlags{maxDrop: defaults.MaxDrop, maxUnanswered: defaults.MaxUnanswered, floors: map[string]*float64{}}
	cmd := &cobra.Command{
		Use:   "gate BASE NEW",
		Short: "Fail if a new result is worse than a base result",
		Long: `Decide whether NEW is worse than BASE on the items that they share, beyond
run-to-run noise. Rows are paired by data set, and by method unless each result
holds only one.

  ok            status 0
  inconclusive  status 0, or 1 with --strict: a drop that the data cannot confirm;
                always 1 if it is 10 points or more, an item was removed, a failing
                one was added, or a program that was run once only got worse
  regressed     status 1: a confirmed drop, a lost item, or a floor or budget broken

The status is 2 if the results are not comparable. Flags override --config.`,
		Example: `  tracebench gate base.json new.json --min-f1 0.9
  tracebench gate base.json new.json --config gate.yaml --format markdown`,
		Args: exactly("BASE", "NEW"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			return f.run(cmd, paths, func(inputs []harness.Input) (*harness.Result, error) {
				limits, err := f.thresholds(cmd)
				if err != nil {
					return nil, err
				}
				return harness.Gate(inputs[0], inputs[1], limits, f.seed)
			})
		},
	}
	f.add(cmd)
	flags := cmd.Flags()
	flags.Var(pathValue{&f.config}, "config", "read thresholds from a YAML `FILE`")
	flags.BoolVar(&f.strict, "strict", false, "fail on an inconclusive drop too")
	flags.Var(shareValue{&f.maxDrop}, "max-drop", "how far any rate may fall")
	flags.Var(shareValue{&f.maxUnanswered}, "max-unanswered", "the share of a row's traces that may be unanswered")
	flags.Float64Var(&f.tokenGrowth, "max-token-growth", defaults.MaxGrowth["tokens"],
		"fail at this `multiple` of the base's tokens")
	flags.BoolVar(&f.allowRemoved, "allow-removed", false, "accept that items of BASE are missing or changed in NEW")
	flags.BoolVar(&f.allowPolicyChange, "allow-policy-change", false, "compare results made under different policies")
	flags.BoolVar(&f.allowAddedFailures, "allow-added-failures", false, "accept failing items that BASE lacks")
	for _, name := range harness.GatedRates() {
		f.floors[name] = new(float64)
		flags.Var(shareValue{f.floors[name]}, "min-"+name, "the least that "+name+" may be in NEW")
	}
	return cmd
}

func (f *gateFlags) thresholds(cmd *cobra.Command) (t harness.Thresholds, err error) {
	t = harness.DefaultThresholds()
	if f.config != "" {
		if t, err = harness.ReadThresholds(f.config); err != nil {
			return t, err
		}
	}
	given := cmd.Flags().Changed
	t.AllowRemoved = f.allowRemoved
	t.AllowPolicyChange = f.allowPolicyChange
	t.AllowAddedFailures = f.allowAddedFailures
	if given("max-token-growth") {
		t.MaxGrowth["tokens"] = f.tokenGrowth
	}
	if given("strict") {
		t.Strict = f.strict
	}
	if given("max-drop") {
		t.MaxDrop, t.Tolerances = f.maxDrop, nil
	}
	if given("max-unanswered") {
		t.MaxUnanswered = f.maxUnanswered
	}
	for name, floor := range f.floors {
		if given("min-" + name) {
			t.Floors[name] = *floor
		}
	}
	return t, nil
}

// A shareValue is a number from 0 to 1.
type shareValue struct{ value *float64 }

func (s shareValue) String() string { return strconv.FormatFloat(*s.value, 'g', -1, 64) }
func (shareValue) Type() string     { return "share" }

func (s shareValue) Set(text string) error {
	if v, err := strconv.ParseFloat(text, 64); err == nil && v >= 0 && v <= 1 {
		*s.value = v
		return nil
	}
	return errors.New("want a number from 0 to 1")
}
