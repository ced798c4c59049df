package cli

import (
	"github.com/spf13/cobra"

	"github.com/tracebench/tracebench/harness"
)

func newReport() *cobra.Command {
	var out outputFlags
	cmd := &cobra.Command{
		Use:   "report RESULT",
		Short: "Show a saved result again, in any format",
		Long: `Show a saved result again, in any format. Nothing is measured anew, and the
exit status is that of the run that saved it.`,
		Example: `  tracebench eval sandbox -o result.json
  tracebench report result.json --format latex`,
		Args: exactly("RESULT"),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := harness.ReadResult(args[0])
			if err != nil {
				return err
			}
			return out.emit(cmd, r)
		},
	}
	out.add(cmd)
	return cmd
}
