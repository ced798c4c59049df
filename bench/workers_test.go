package bench_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/cli"
	"github.com/tracebench/tracebench/internal/testenv"
	"github.com/tracebench/tracebench/trace"
)

func TestWorkersChangeNoByte(t *testing.T) {
	testenv.Long(t)
	t.Chdir(t.TempDir())
	var masked bytes.Buffer
	for n := range 40 {
		require.NoError(t, trace.Encode(&masked, longRecord(n, 4+n, true)))
	}
	require.NoError(t, os.WriteFile("masked.jsonl", masked.Bytes(), 0o600))
	require.NoError(t, os.WriteFile("runs.jsonl", []byte(command(t, "convert sandbox --size 90")), 0o600))

	for _, line := range []string{
		"eval runs.jsonl masked.jsonl --method compiler --method random --method recurring-pairs --mistakes",
		"compile runs.jsonl --out out",
		"loo runs.jsonl --world sandbox",
		"grade runs.jsonl --policy sandbox",
	} {
		name, _, _ := strings.Cut(line, " ")
		t.Run(name, func(t *testing.T) {
			with := func(workers int) map[string]string {
				// Readers, and grade, take their number of workers from the runtime.
				defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(workers))
				flags := " --format json"
				if name != "grade" {
					flags += " --workers " + strconv.Itoa(workers)
				}
				written := map[string]string{"stdout": command(t, line+flags)}
				files, err := fs.Glob(os.DirFS("."), "out/*")
				require.NoError(t, err)
				for _, file := range files {
					data, err := os.ReadFile(filepath.FromSlash(file))
					require.NoError(t, err)
					written[file] = string(data)
				}
				require.Equal(t, name == "compile", len(files) > 0)
				require.NoError(t, os.RemoveAll("out"))
				return written
			}
			assert.Equal(t, with(1), with(7))
		})
	}
}

// command returns the output of a command that did its job.
func command(t *testing.T, line string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	require.Less(t, cli.Run(t.Context(), strings.Fields(line), nil, &stdout, &stderr), 2, "%s: %s", line, &stderr)
	require.NotZero(t, stdout.Len(), line)
	return stdout.String()
}
