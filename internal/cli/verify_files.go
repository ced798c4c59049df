package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tracebench/tracebench/internal/files/fileset"
	"github.com/tracebench/tracebench/internal/policy/repair"
	"github.com/tracebench/tracebench/internal/text/textfile"
	"github.com/tracebench/tracebench/internal/workflow"
)

// A workflowFile is a workflow with the text that it was read from.
type workflowFile struct {
	path     string
	text     []byte
	workflow *workflow.Workflow
	// repaired is the text to save, if any.
	repaired []byte
}

// loadWorkflows loads each file once, and reports all that are at fault.
func loadWorkflows(args []string) ([]*workflowFile, error) {
	var files []*workflowFile
	add := func(path string) (err error) {
		if slices.ContainsFunc(files, func(f *workflowFile) bool { return f.path == path }) {
			return nil
		}
		f := &workflowFile{path: path}
		files = append(files, f)
		f.text, err = workflowText(path)
		if err != nil {
			return err
		}
		f.workflow, err = workflow.Parse(path, f.text)
		return err
	}
	var errs []error
	for _, arg := range args {
		if info, err := os.Stat(arg); err != nil || !info.IsDir() {
			errs = append(errs, add(filepath.Clean(arg)))
			continue
		}
		err := fileset.Read(arg, func() error {
			paths, err := workflow.Files(arg)
			for _, path := range paths {
				err = errors.Join(err, add(path))
			}
			return err
		})
		errs = append(errs, err)
	}
	return files, errors.Join(errs...)
}

// workflowText reads one byte past the limit, so that parsing reports it.
func workflowText(path string) ([]byte, error) {
	return textfile.Read(path, workflow.MaxFileSize)
}

// rewrite words a repair with the file's comments, if the result loads.
func (f *workflowFile) rewrite(repaired *workflow.Workflow) (err error) {
	f.repaired, err = repair.Rewrite(string(f.text), repaired)
	if err != nil {
		return err
	}
	_, err = workflow.Parse("the repair", f.repaired)
	return err
}

// saveRepairs saves those of each folder as one change, unless a file is no
// longer the one that was repaired.
func saveRepairs(files []*workflowFile) error {
	folders := map[string][]*workflowFile{}
	for _, f := range files {
		if f.repaired != nil {
			dir := filepath.Dir(fileset.Resolve(f.path))
			folders[dir] = append(folders[dir], f)
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(folders)) {
		err := fileset.Update(dir, func() (fileset.Change, error) {
			change := fileset.Change{}
			for _, f := range folders[dir] {
				now, err := workflowText(f.path)
				if err != nil {
					return nil, err
				}
				if !slices.Equal(now, f.text) {
					return nil, fmt.Errorf("%s changed while it was being repaired: run the command again", f.path)
				}
				change[filepath.Base(fileset.Resolve(f.path))] = f.repaired
			}
			return change, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
