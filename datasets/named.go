package datasets

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/tracebench/tracebench/datasets/internal/appworld"
	"github.com/tracebench/tracebench/datasets/internal/nest"
	"github.com/tracebench/tracebench/datasets/internal/source"
	"github.com/tracebench/tracebench/datasets/internal/statebench"
	"github.com/tracebench/tracebench/datasets/internal/t1"
	"github.com/tracebench/tracebench/datasets/internal/taubench"
	"github.com/tracebench/tracebench/datasets/internal/telecom"
	"github.com/tracebench/tracebench/datasets/internal/workbench"
	"github.com/tracebench/tracebench/internal/world/sandbox"
	"github.com/tracebench/tracebench/trace"
)

// A namedCorpus lives in DIR/NAME, unless it is generated.
type namedCorpus struct {
	name     string
	generate func(Options) (*Dataset, error)
	pick     func(paths []string, opts Options) ([]source.File, error)
	read     func(...source.File) (*source.Result, error)
	// traces is the size of the published corpus, where that is fixed.
	traces int
	// remedy gets a corpus that cannot be fetched. Its %q is the folder.
	remedy string
}

var namedCorpora = []namedCorpus{
	{name: "sandbox", generate: generateSandbox},
	{name: "t1", pick: pickT1Release, read: t1.Read},
	{name: "t1-sample", pick: pickSuffix("dialogues.csv"), read: t1.Read, traces: 225},
	{name: "nestools", pick: pickSuffix("test_data.jsonl"), read: readNesTools, traces: 1000},
	{name: "nestful", pick: pickSuffix(nest.DataSuffix), read: nest.Nestful, traces: 300},
	{name: "tau-retail", pick: pickTauRuns, read: taubench.Read, traces: 345},
	{name: "tau-airline", pick: pickTauRuns, read: taubench.Read, traces: 300},
	{name: "workbench", pick: pickWorkBenchRuns, read: workbench.Read, traces: 4880},
	{name: "workbench-crm", pick: pickWorkBenchRuns, read: workbench.Read, traces: 640},
	{name: "tau-telecom", pick: pickTauRuns, read: telecom.Read, traces: 40},
	{name: "state-travel", pick: pickTauRuns, read: statebench.Travel, traces: 100},
	{name: "state-shopping", pick: pickTauRuns, read: statebench.Shopping, traces: 100},
	{name: "appworld", pick: pickSuffix(appworld.LogName), read: appworld.Read, remedy: "ln -s YOUR_APPWORLD_RUN %q"},
}

// Names lists the corpora that [Open] knows by name.
func Names() []string {
	names := make([]string, len(namedCorpora))
	for i, c := range namedCorpora {
		names[i] = c.name
	}
	return names
}

// DataDir returns the folder that holds the corpora: flag if it is set, else
// $TRACEBENCH_DATA, else a folder in the user's cache.
func DataDir(flag string) string {
	if dir := cmp.Or(flag, os.Getenv("TRACEBENCH_DATA")); dir != "" {
		return dir
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return ".tracebench"
	}
	return filepath.Join(cache, "tracebench")
}

// A MissingError says that a named corpus is not on this machine.
type MissingError struct {
	Corpus string
	// Dir is the folder in which its files were looked for.
	Dir string
	// Remedy is the command that gets the corpus.
	Remedy string
}

func (e *MissingError) Error() string {
	return fmt.Sprintf("corpus %s is not in %s; to get it: %s", e.Corpus, e.Dir, e.Remedy)
}

func (c namedCorpus) load(opts Options) (*Dataset, error) {
	if c.generate != nil {
		return c.generate(opts)
	}
	dir := filepath.Join(DataDir(opts.Dir), c.name)
	paths, err := listFiles(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	files, err := c.pick(paths, opts)
	if err != nil && !errors.Is(err, errNoSplit) {
		return nil, err
	}
	if len(files) == 0 {
		return nil, &MissingError{Corpus: c.name, Dir: dir, Remedy: c.command(opts)}
	}
	d, err := loadWith(c.read)(c.name, files)
	if err != nil {
		return nil, err
	}
	// A file cut at the end of a line is still well formed: only its size tells.
	if records, _ := d.All(); c.traces != 0 && len(records) != c.traces {
		d.Warnings = append(d.Warnings, fmt.Sprintf("got %d traces, want the %d of the published corpus: run `%s`",
			len(records), c.traces, c.command(opts)))
	}
	return d, nil
}

func (c namedCorpus) command(opts Options) string {
	if c.name == "t1" && opts.Split != "" && opts.Split != "train" {
		return "tracebench fetch t1 --split " + opts.Split
	}
	if c.remedy != "" {
		return fmt.Sprintf(c.remedy, filepath.Join(DataDir(opts.Dir), c.name))
	}
	return "tracebench fetch " + c.name
}

func generateSandbox(opts Options) (*Dataset, error) {
	if opts.Size < 0 {
		return nil, fmt.Errorf("got a sandbox size of %d, want a positive number", opts.Size)
	}
	size := cmp.Or(opts.Size, sandbox.DefaultSize)
	d := &Dataset{
		Name: "sandbox", Synthetic: true,
		Parameters: map[string]string{"size": strconv.Itoa(size), "seed": strconv.FormatUint(opts.Seed, 10)},
	}
	if opts.ExplicitPlaylists {
		d.Parameters["explicit_playlists"] = "true"
	}
	generated := sandbox.Generate(sandbox.Options{Size: size, Seed: opts.Seed, ExplicitPlaylists: opts.ExplicitPlaylists})
	return d.fill(func(yield func(*trace.Record) bool) {
		for r := range generated {
			r.Synthetic = true
			if !yield(r) {
				return
			}
		}
	}), nil
}

func pickT1Release(paths []string, opts Options) ([]source.File, error) {
	if _, err := t1.CheckSplit(opts.Split); err != nil {
		return nil, err
	}
	return pickT1(paths, opts)
}
