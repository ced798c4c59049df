package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/internal/world/worlds"
)

// worldFlag names the world that a command works with.
type worldFlag struct {
	spec    string
	timeout time.Duration
	// mayBeRecorded allows recordedWorld, which the command itself must provide.
	mayBeRecorded bool
}

// recordedWorld stands for the traces' own recordings.
const recordedWorld = "recorded"

// add adds --world, whose help starts with usage and must hold `W`.
func (w *worldFlag) add(cmd *cobra.Command, usage string) {
	cmd.Flags().Func("world", usage+": "+worlds.Forms, func(s string) error {
		w.spec = s
		if w.mayBeRecorded && s == recordedWorld {
			return nil
		}
		return worlds.Check(s)
	})
	cmd.Flags().Func("world-timeout", "longest `WAIT` for an MCP server to start or answer (default 1m)", func(s string) (err error) {
		if w.timeout, err = time.ParseDuration(s); err != nil || w.timeout <= 0 {
			return errors.New("want a time such as 30s or 5m")
		}
		return nil
	})
}

// options takes the value of --data.
func (w *worldFlag) options(dataDir string) worlds.Options {
	return worlds.Options{DataDir: datasets.DataDir(dataDir), Timeout: w.timeout}
}

// open opens the world, which is required. The caller closes it.
func (w *worldFlag) open(cmd *cobra.Command, dataDir string) (*worlds.Source, error) {
	if w.spec == "" {
		return nil, usageError(cmd, errors.New("got no --world, want "+worlds.Forms))
	}
	return worlds.Open(cmd.Context(), w.spec, w.options(dataDir))
}
