package datasets

import (
	"github.com/tracebench/tracebench/datasets/internal/source"
	"github.com/tracebench/tracebench/datasets/internal/workbench"
)

func pickWorkBenchRuns(paths []string, _ Options) ([]source.File, error) {
	return pickFunc(paths, workbench.IsRuns), nil
}
