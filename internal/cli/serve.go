package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tracebench/tracebench/internal/world/mcp"
	"github.com/tracebench/tracebench/internal/world/worlds"
)

type serveFlags struct{ data, listen string }

func newServe() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve [WORLD]",
		Short: "Serve a built-in world as an MCP server",
		Long: `Serve sandbox (the default), retail, airline or workbench over MCP, on stdin and
stdout or on loopback HTTP. Changes are kept in memory and end with the server.`,
		Example: `  tracebench serve
  tracebench serve retail --listen localhost:8000`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 || len(args) == 1 && !slices.Contains(worlds.Names(), args[0]) {
				return usageError(cmd, fmt.Errorf("got %.60q, want one of %s", strings.Join(args, " "), strings.Join(worlds.Names(), ", ")))
			}
			return nil
		},
		RunE: f.run,
	}
	cmd.Flags().Var(pathValue{&f.data}, "data", "`DIR` that holds the databases of the built-in worlds (default $TRACEBENCH_DATA, else the user's cache folder)")
	cmd.Flags().StringVar(&f.listen, "listen", "", "serve HTTP at the loopback address `HOST:PORT`; port 0 picks a free one")
	return cmd
}

func (f *serveFlags) run(cmd *cobra.Command, args []string) error {
	w := worldFlag{spec: "sandbox"}
	if len(args) == 1 {
		w.spec = args[0]
	}
	source, err := w.open(cmd, f.data)
	if err != nil {
		return err
	}
	defer source.Close()
	if !cmd.Flags().Changed("listen") {
		if tty := terminal(cmd); tty != nil {
			fmt.Fprintf(tty, "serving %s on stdin and stdout\n", source.Name)
		}
		return mcp.Serve(cmd.Context(), source.New(), cmd.InOrStdin(), cmd.OutOrStdout())
	}
	l, err := mcp.Listen(cmd.Context(), f.listen)
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "serving %s at http://%s/mcp\n", source.Name, l.Addr())
	return mcp.ServeHTTP(cmd.Context(), source.New(), l)
}
