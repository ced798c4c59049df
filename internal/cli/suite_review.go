package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/mend"
	"github.com/tracebench/tracebench/internal/suite/review"
)

type suiteReviewFlags struct {
	mendFlags
	scenario, accept, note string
	reject, drop           bool
}

func newSuiteReview() *cobra.Command {
	var f suiteReviewFlags
	cmd := &cobra.Command{
		Use:   "review DIR",
		Short: "Decide on the conflicts that repair left",
		Long: `Show each conflict with the manual's passage, the witness and the proposed
edits. Decide at a terminal, or with --scenario and one of --accept, --reject
and --drop. Decisions are logged in the suite, which is validated again after
an edit. The exit status is 1 while a scenario has a conflict.`,
		Example: `  tracebench suite review suite
  tracebench suite review suite --scenario refund --accept 1 --note "See section 4."`,
		Args: exactly("DIR"),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.scenario, "scenario", "", "review only the scenario `ID`")
	flags.StringVar(&f.accept, "accept", "", "make the proposed `EDITS`: all, or numbers with commas")
	flags.BoolVar(&f.reject, "reject", false, "reject the proposed edits, and keep the scenario under review")
	flags.BoolVar(&f.drop, "drop", false, "remove the scenario")
	flags.StringVar(&f.note, "note", "", "`TEXT` to log with the decision")
	cmd.MarkFlagsMutuallyExclusive("accept", "reject", "drop")
	f.add(cmd)
	return cmd
}

func (f *suiteReviewFlags) run(cmd *cobra.Command, dir string) error {
	given := cmd.Flags().Changed("accept") || f.reject || f.drop
	if given && f.scenario == "" {
		return usageError(cmd, errors.New("got a decision and no --scenario ID"))
	}
	s, err := suite.Load(dir)
	if err != nil {
		return err
	}
	if f.scenario != "" && s.Scenario(f.scenario) == nil {
		return fmt.Errorf("got --scenario %q, want the id of one of the suite's, such as %s", f.scenario, s.Scenarios[0].ID)
	}
	opts, err := f.options()
	if err != nil {
		return err
	}
	defer f.model.reportSpending(cmd)
	defer func() { warn(cmd, f.proposer.Warnings()...) }()
	var decide decider
	if in, ok := cmd.InOrStdin().(*os.File); given {
		decide = f.byFlags
	} else if ok && term.IsTerminal(int(in.Fd())) {
		decide = asking(cmd)
	}
	return f.review(cmd, dir, s, opts, decide)
}

// A decider returns a choice, or none to skip the case.
type decider func(review.Case) (choice string, edits []mend.Edit, err error)

var errQuit = errors.New("quit")

// review shows each case once. With a nil decider it changes nothing.
func (f *suiteReviewFlags) review(cmd *cobra.Command, dir string, s *suite.Suite, opts mend.Options, decide decider) error {
	cases, err := review.Cases(cmd.Context(), s, opts)
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	due := func(c review.Case) bool {
		return !seen[c.Scenario.ID] && cmp.Or(f.scenario, c.Scenario.ID) == c.Scenario.ID
	}
	if (f.accept != "" || f.reject || f.drop) && !slices.ContainsFunc(cases, due) {
		return fmt.Errorf("%s has no conflict, so there is nothing to decide", f.scenario)
	}
	for i := slices.IndexFunc(cases, due); i >= 0; i = slices.IndexFunc(cases, due) {
		c := cases[i]
		seen[c.Scenario.ID] = true
		fmt.Fprintln(cmd.OutOrStdout(), c.Text(s))
		if decide == nil {
			continue
		}
		choice, edits, err := decide(c)
		if errors.Is(err, errQuit) {
			break
		} else if err != nil {
			return err
		} else if choice == "" {
			continue
		}
		if err := review.Decide(cmd.Context(), s, c, choice, edits, f.note, opts); err != nil {
			return err
		}
		if err := s.Save(dir); err != nil {
			return err
		}
		status := string(c.Scenario.Status)
		switch choice {
		case review.Drop:
			cases, status = slices.Delete(cases, i, i+1), "dropped"
		case review.Accept:
			if cases, err = review.Cases(cmd.Context(), s, opts); err != nil {
				return err
			}
		}
		fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n\n", c.Scenario.ID, status)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Left for review: %d of %d.\n", len(cases), len(s.Scenarios))
	if len(cases) == 0 {
		return nil
	}
	if decide == nil {
		fmt.Fprintln(cmd.OutOrStdout(), "To decide, give --scenario ID with --accept EDITS, --reject or --drop.")
	}
	return errFinding
}

func (f *suiteReviewFlags) byFlags(c review.Case) (string, []mend.Edit, error) {
	switch {
	case f.drop:
		return review.Drop, nil, nil
	case f.reject:
		return review.Reject, nil, nil
	}
	edits, err := c.Pick(f.accept)
	return review.Accept, edits, err
}

// asking asks until it understands the answer.
func asking(cmd *cobra.Command) decider {
	lines := bufio.NewScanner(cmd.InOrStdin())
	return func(c review.Case) (string, []mend.Edit, error) {
		for {
			fmt.Fprint(cmd.ErrOrStderr(), "Edits to accept (all, or numbers with commas), reject, drop, skip or quit? ")
			typed := make(chan bool, 1)
			go func() { typed <- lines.Scan() }()
			select {
			case <-cmd.Context().Done():
				return "", nil, cmd.Context().Err()
			case ok := <-typed:
				if !ok {
					return "", nil, cmp.Or(lines.Err(), errQuit)
				}
			}
			switch answer := strings.ToLower(strings.TrimSpace(lines.Text())); answer {
			case review.Reject, review.Drop:
				return answer, nil, nil
			case "skip", "":
				return "", nil, nil
			case "quit":
				return "", nil, errQuit
			default:
				edits, err := c.Pick(answer)
				if err == nil {
					return review.Accept, edits, nil
				}
				fmt.Fprintln(cmd.ErrOrStderr(), err)
			}
		}
	}
}
