package compiling

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/files/fileset"
	"github.com/tracebench/tracebench/internal/workflow"
)

const extension = ".yaml"

// Path returns where an intent's workflow goes. It starts with dir as given.
func Path(dir, name string) string {
	const separator = string(filepath.Separator)
	return strings.TrimRight(dir, separator) + separator + name + extension
}

// Repairs say what a policy added to a build's workflows.
type Repairs struct {
	Policy   string
	Verdicts []harness.Verification
}

// Save puts b's workflows in place of those that were compiled into dir before.
// It returns a warning for each workflow that it removed, or found and left.
func (b *Build) Save(dir string, repairs Repairs, opts fileset.Options) (warnings []string, err error) {
	set, err := b.set(repairs)
	if err != nil {
		return nil, err
	}
	err = fileset.Update(dir, func() (fileset.Change, error) {
		for _, in := range b.Intents {
			if in.Workflow != nil && inTheWay(dir, in.Name) {
				const cure = "move it, or choose another --out"
				return nil, fmt.Errorf("%s is in the way and cannot be read as a workflow: %s", Path(dir, in.Name), cure)
			}
		}
		change, err := set.Plan(dir, opts)
		warnings = others(dir, set, change)
		return change, err
	})
	return warnings, err
}

func (b *Build) set(repairs Repairs) (fileset.Set, error) {
	set := fileset.Set{
		Kind:   fileset.Workflows,
		Files:  map[string][]byte{},
		Guards: map[string][]string{},
		Policy: repairs.Policy,
	}
	add := func(name string, data []byte) error {
		set.Files[name] = data
		return nil
	}
	for _, in := range b.Intents {
		if in.Workflow == nil {
			continue
		}
		if err := in.Workflow.SaveWith(add, in.Name+extension); err != nil {
			return set, err
		}
	}
	for _, verdict := range repairs.Verdicts {
		var rules []string
		for _, added := range verdict.Additions {
			rules = append(rules, added.Rule)
		}
		slices.Sort(rules)
		set.Guards[filepath.Base(verdict.File)] = slices.Compact(rules)
	}
	return set, nil
}

// others says what becomes of the workflows in dir that are not in set.
func others(dir string, set fileset.Set, change fileset.Change) []string {
	paths, _ := workflow.Files(dir) // A new folder has none.
	var warnings []string
	for _, path := range paths {
		name := filepath.Base(path)
		_, changed := change[name]
		switch {
		case set.Files[name] != nil:
		case changed:
			warnings = append(warnings, fmt.Sprintf("these traces do not compile to %s, so it was removed", path))
		case isWorkflow(path):
			warnings = append(warnings, path+" is no part of this compilation; it was left, and runs with the folder")
		}
	}
	return warnings
}

// inTheWay reports whether an intent's path holds some other kind of file.
func inTheWay(dir, name string) bool {
	path := Path(dir, name)
	_, err := os.Lstat(path)
	return err == nil && !isWorkflow(path) && !fileset.Listed(dir, name+extension)
}

// isWorkflow goes by the format's name alone, so that it also knows a workflow
// that is invalid or of another version.
func isWorkflow(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	data, err := os.ReadFile(path)
	if err != nil || !bytes.Contains(data, []byte(workflow.Format)) {
		return false
	}
	var head struct {
		Format string `yaml:"format"`
	}
	return yaml.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &head) == nil && head.Format == workflow.Format
}
