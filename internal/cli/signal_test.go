//go:build unix

package cli

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/testenv"
)

// The child holds a named pipe open, so the pipe ends only when the child has.
func TestASignalLeavesNoChildAndNoResult(t *testing.T) {
	testenv.Long(t)
	workflows := t.TempDir()
	require.Equal(t, exitOK, Run(t.Context(), []string{"compile", "sandbox", "--out", workflows}, nil, io.Discard, io.Discard))
	const busy = "exec 3>alive; echo >&3; sleep 60"
	for name, args := range map[string][]string{
		"method":   {"eval", "sandbox", "--method", "exec:" + busy + " & wait"},
		"server":   {"run", filepath.Join(workflows, "payments_get_balance.yaml"), "--log", "log", "--world", "mcp:" + busy + " & wait"},
		"fallback": {"run", workflows, "--world", "sandbox", "--request", "hello", "--fallback", busy + " & wait"},
		"solver":   {"verify", workflows, "--policy", "sandbox", "--repair", "--solver", "./z3"},
	} {
		for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGHUP} {
			t.Run(name+"/"+sig.String(), func(t *testing.T) {
				// Under nohup, this keeps the child from inheriting an ignored signal.
				caught := make(chan os.Signal, 1)
				signal.Notify(caught, sig)
				defer signal.Stop(caught)
				dir := t.TempDir()
				require.NoError(t, os.WriteFile(filepath.Join(dir, "z3"), []byte("#!/bin/sh\nexec 3>alive; echo >&3; exec sleep 60\n"), 0o700))
				require.NoError(t, syscall.Mkfifo(filepath.Join(dir, "alive"), 0o600))
				// Our own writer keeps the pipe from ending before the child opens it.
				alive, err := os.OpenFile(filepath.Join(dir, "alive"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
				require.NoError(t, err)
				defer alive.Close()
				own, err := os.OpenFile(alive.Name(), os.O_WRONLY, 0)
				require.NoError(t, err)
				if alive.SetReadDeadline(time.Now().Add(15*time.Second)) != nil {
					t.Skip("named pipes have no deadlines on this system")
				}

				cmd := exec.CommandContext(t.Context(), "tracebench", append(args, "-o", "result.json")...)
				// With no terminal, nothing else passes the signal on.
				cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Setsid: true}
				require.NoError(t, cmd.Start())
				_, err = alive.Read(make([]byte, 1))
				require.NoError(t, err, "the child did not start")
				require.NoError(t, own.Close())
				require.NoError(t, cmd.Process.Signal(sig))
				require.EqualError(t, cmd.Wait(), "exit status 2")
				_, err = io.ReadAll(alive)
				assert.NoError(t, err, "the child is still running")
				if name != "fallback" { // That runs once the result is saved.
					assert.NoFileExists(t, filepath.Join(dir, "result.json"))
				}
			})
		}
	}
}
