package suite

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tracebench/tracebench/internal/files/fileset"
	"github.com/tracebench/tracebench/internal/policy"
)

// Replaceable returns the reason, if any, why a suite that is yet to be made
// could not be written to dir without force.
func Replaceable(dir string) error {
	err := fileset.Read(dir, func() error {
		names, err := present(dir)
		if err != nil {
			return err
		}
		return fileset.Edited(dir, fileset.Suite, names)
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Write puts a new suite in place of the one that was written to dir before. It
// returns a warning for each scenario that it found there and left.
func (s *Suite) Write(dir string, opts fileset.Options) (warnings []string, err error) {
	set := fileset.Set{Kind: fileset.Suite}
	set.Files, err = s.files(dir)
	if err != nil {
		return nil, err
	}
	err = fileset.Update(dir, func() (fileset.Change, error) {
		names, err := present(dir)
		if err != nil {
			return nil, err
		}
		if slices.Contains(names, headName) {
			set.Former = names
		}
		change, err := set.Plan(dir, opts)
		if err != nil {
			return nil, err
		}
		left := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			_, changed := change[name]
			return changed || set.Files[name] != nil
		})
		for _, name := range left {
			warnings = append(warnings, filepath.Join(dir, name)+" was not made by this run; it stays in the suite")
		}
		if err := s.admit(dir, left); err != nil {
			return nil, fmt.Errorf("%w\nnothing was written, as that file would not load in the new suite: move it", err)
		}
		return change, nil
	})
	return warnings, err
}

// admit checks that the named files of dir, models first, load together with s.
func (s *Suite) admit(dir string, names []string) error {
	joined := *s
	joined.Models = maps.Clone(s.Models)
	for _, name := range names {
		path := filepath.Join(dir, name)
		var err error
		switch filepath.Dir(name) {
		case modelsDir:
			joined.Models[stem(path)], err = policy.Load(path)
		case scenariosDir:
			_, err = joined.loadScenario(path)
		default:
			err = joined.loadTools(dir)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Save writes back a suite that was loaded from dir and edited, and removes the
// models and scenarios that it dropped. A file is replaced only if its meaning
// changed, so that comments survive elsewhere. It writes nothing if Load would
// refuse the result, or if the folder has changed since it was loaded.
func (s *Suite) Save(dir string) error {
	files, err := s.files(dir)
	if err != nil {
		return err
	}
	var saved map[string]string
	err = fileset.Update(dir, func() (fileset.Change, error) {
		saved, err = digests(dir)
		if err != nil {
			return nil, err
		}
		if len(saved) > 0 && !maps.Equal(saved, s.seen) {
			return nil, fmt.Errorf("%s changed while this command ran, so nothing was saved: run it again", dir)
		}
		change := fileset.Change{}
		for name := range s.seen {
			if saved[name] != "" && files[name] == nil {
				change[name] = nil
				delete(saved, name)
			}
		}
		for name, data := range files {
			if !s.holds(filepath.Join(dir, name), name == headName, data) {
				change[name] = data
				saved[name] = fileset.Digest(data)
			}
		}
		return change, nil
	})
	if err != nil {
		return err
	}
	s.seen = saved
	return nil
}

// present lists the names of the suite's files in dir, in the order of loading.
func present(dir string) ([]string, error) {
	var names []string
	for _, name := range []string{headName, toolsName} {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			names = append(names, name)
		}
	}
	for _, sub := range []string{modelsDir, scenariosDir} {
		paths, err := members(dir, sub)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			names = append(names, sub+"/"+filepath.Base(path))
		}
	}
	return names, nil
}

// digests maps the name of each of the suite's files in dir to its digest.
func digests(dir string) (map[string]string, error) {
	names, err := present(dir)
	if err != nil {
		return nil, err
	}
	found := map[string]string{}
	for _, name := range names {
		found[name], err = fileset.DigestOf(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}
