package fileset

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// A change lists its steps in a draft, and writes each new file beside the one
// that it replaces. Renaming the draft to the journal commits it: whoever next
// holds the lock undoes a draft, and finishes a journal.
const (
	draftName      = Prefix + "draft"
	journalName    = Prefix + "journal"
	journalVersion = 1
)

// beforeStep is where tests end the process.
var beforeStep = func() {}

// A Change gives the new bytes of files by their names. Nil removes a file.
type Change map[string][]byte

type journal struct {
	Version int    `json:"version"`
	Steps   []step `json:"steps"`
}

type step struct {
	Name string `json:"name"`
	// Was is the digest of the file before the change, or "" if it is new.
	Was    string `json:"was,omitempty"`
	Remove bool   `json:"remove,omitempty"`
}

// places returns the file that a step replaces, and where its new bytes wait. A
// link is followed, since a rename over it would detach it.
func (s step) places(dir string) (target, staged string) {
	target = Resolve(filepath.Join(dir, s.Name))
	return target, filepath.Join(filepath.Dir(target), Prefix+Digest([]byte(s.Name)))
}

// Update makes the change that plan returns, whole or not at all. The folder is
// created if need be, and is locked from before plan is called.
func Update(dir string, plan func() (Change, error)) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return alone(dir, func() error {
		if err := undo(dir); err != nil {
			return err
		}
		change, err := plan()
		if err != nil || len(change) == 0 {
			return err
		}
		if err := commit(dir, change); err != nil {
			return errors.Join(err, undo(dir))
		}
		return finish(dir)
	})
}

func commit(dir string, change Change) error {
	steps, err := stepsOf(dir, change)
	if err != nil {
		return err
	}
	text, err := json.Marshal(journal{Version: journalVersion, Steps: steps})
	if err != nil {
		return err
	}
	draft := filepath.Join(dir, draftName)
	if err := stage(dir, draft, text); err != nil {
		return err
	}
	for _, s := range steps {
		if s.Remove {
			continue
		}
		target, staged := s.places(dir)
		if err := stage(filepath.Join(dir, s.Name), staged, change[s.Name]); err != nil {
			return err
		}
		if info, err := os.Stat(target); err == nil {
			if err := os.Chmod(staged, info.Mode().Perm()); err != nil {
				return err
			}
		}
	}
	beforeStep()
	return os.Rename(draft, filepath.Join(dir, journalName))
}

// stepsOf refuses what could be committed but never finished.
func stepsOf(dir string, change Change) ([]step, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var steps []step
	names := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(change)) {
		if !filepath.IsLocal(name) {
			return nil, fmt.Errorf("%s: got the name %q, want one inside the folder", dir, name)
		}
		s := step{Name: name, Remove: change[name] == nil}
		s.Was, err = DigestOf(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		target, _ := s.places(dir)
		if other := names[target]; other != "" {
			return nil, fmt.Errorf("%s: %s and %s are links to one file, want two files", dir, other, name)
		}
		names[target] = name
		if s.Remove {
			if _, err := root.Lstat(name); err != nil {
				return nil, fmt.Errorf("%s: cannot remove %s: %w", dir, name, err)
			}
		}
		steps = append(steps, s)
	}
	return steps, nil
}

// stage writes a new file to the disk. An error names shown, which the user knows.
func stage(shown, path string, data []byte) error {
	beforeStep()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := removeAny(path); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err == nil {
		beforeStep()
		_, err = f.Write(data)
		err = errors.Join(err, f.Sync(), f.Close())
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("write %s: %w", shown, failed.Err)
	}
	return err
}

// undo removes what a change left that was never committed.
func undo(dir string) error {
	draft := filepath.Join(dir, draftName)
	// Nothing was staged if the draft is absent or half written.
	steps, _ := readSteps(draft)
	for _, s := range steps {
		_, staged := s.places(dir)
		if err := removeAny(staged); err != nil {
			return err
		}
	}
	return removeAny(draft)
}

// finish makes the steps of the journal, if there is one. It can be repeated.
func finish(dir string) error {
	if !unfinished(dir) {
		return nil
	}
	path := filepath.Join(dir, journalName)
	steps, err := readSteps(path)
	if err != nil {
		return err
	}
	// A folder may come from anyone, so its journal removes nothing outside it.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, s := range steps {
		beforeStep()
		if err := s.apply(root); err != nil {
			return err
		}
	}
	beforeStep()
	return os.Remove(path)
}

func (s step) apply(root *os.Root) error {
	target, staged := s.places(root.Name())
	now, err := DigestOf(target)
	if err != nil {
		return err
	}
	switch {
	case now != s.Was && now != "":
		// The step was made, or a person has edited the file since.
		return removeAny(staged)
	case s.Remove && now == "":
		return nil
	case s.Remove:
		return root.Remove(s.Name)
	}
	err = os.Rename(staged, target)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // The step was made.
	}
	return err
}

func readSteps(path string) ([]step, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var j journal
	if err := json.Unmarshal(data, &j); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if j.Version != journalVersion {
		return nil, fmt.Errorf("%s: got version %d, want %d", path, j.Version, journalVersion)
	}
	for _, s := range j.Steps {
		if !filepath.IsLocal(s.Name) {
			return nil, fmt.Errorf("%s: got the name %q, want one inside the folder", path, s.Name)
		}
	}
	return j.Steps, nil
}

func removeAny(path string) error {
	err := os.Remove(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
