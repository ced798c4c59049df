package fileset

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// maxShown is how many files a refusal names, so that it fits a screen.
const maxShown = 10

// A Set is all the files that a command writes in a folder.
type Set struct {
	Kind  Kind
	Files map[string][]byte
	// Guards gives, for a file, the rules of Policy that it was repaired to keep.
	Guards map[string][]string
	Policy string
	// Former lists the files of the set before, for a folder with no manifest.
	// They are removed only by force.
	Former []string
}

// Options say what a new set may replace.
type Options struct {
	// Force gives up edits, repairs and files of the same name.
	Force bool
	// Spare, if set, returns an error for a file that even force must not change.
	Spare func(path string) error
}

// Plan returns the change that puts s in place of the set before it, or an error
// if work would be lost. Call it within [Update].
func (s Set) Plan(dir string, opts Options) (Change, error) {
	old, err := readManifest(dir, s.Kind)
	if err != nil {
		return nil, err
	}
	names := slices.Collect(maps.Keys(s.Files))
	names = slices.AppendSeq(names, maps.Keys(old.Files))
	if old.Files == nil && opts.Force {
		names = append(names, s.Former...)
	}
	slices.Sort(names)
	change := Change{}
	var losses []string
	for _, name := range slices.Compact(names) {
		path := filepath.Join(dir, name)
		now, err := DigestOf(path)
		if err != nil {
			return nil, err
		}
		if now == s.digest(name) {
			continue
		}
		change[name] = s.Files[name]
		if now == "" {
			continue
		}
		if opts.Spare != nil {
			if err := opts.Spare(path); err != nil {
				return nil, err
			}
		}
		if loss := s.loss(old, name, now); loss != "" {
			losses = append(losses, path+" "+loss)
		}
	}
	if len(losses) > 0 && !opts.Force {
		return nil, refusal(losses)
	}
	change[s.Kind.manifestName()], err = s.manifest()
	return change, err
}

// Edited returns the error that [Set.Plan] is likely to, before a new set is
// paid for: it names the files that have changed since they were written.
func Edited(dir string, kind Kind, present []string) error {
	old, err := readManifest(dir, kind)
	if err != nil {
		return err
	}
	var losses []string
	for _, name := range present {
		if old.Files != nil && old.Files[name].Digest == "" {
			continue // A person's own file stays.
		}
		path := filepath.Join(dir, name)
		now, err := DigestOf(path)
		if err != nil {
			return err
		}
		if loss := (Set{}).loss(old, name, now); loss != "" {
			losses = append(losses, path+" "+loss)
		}
	}
	if len(losses) > 0 {
		return refusal(losses)
	}
	return nil
}

// digest returns that of a file of s, or "" if s has none of the name.
func (s Set) digest(name string) string {
	if s.Files[name] == nil {
		return ""
	}
	return Digest(s.Files[name])
}

// loss says what work is in a file, whose digest is now, that s does not keep.
func (s Set) loss(old manifest, name, now string) string {
	was, listed := old.Files[name]
	switch {
	case !listed:
		return "is not on record as written by this command"
	case was.Digest != now:
		return "was edited or repaired after it was written"
	}
	lost := slices.Clone(was.Guards)
	if s.Policy == old.Policy {
		// A workflow that is gone needs no guard, if the policy still holds for the rest.
		lost = slices.DeleteFunc(lost, func(rule string) bool {
			return s.Files[name] == nil || slices.Contains(s.Guards[name], rule)
		})
	}
	if len(lost) == 0 {
		return ""
	}
	return fmt.Sprintf("has guards from the policy %s that would be lost (%s)", old.Policy, strings.Join(lost, ", "))
}

func (s Set) manifest() ([]byte, error) {
	m := manifest{Format: manifestFormat, Version: manifestVersion, Policy: s.Policy, Files: map[string]entry{}}
	for name := range s.Files {
		m.Files[name] = entry{Digest: s.digest(name), Guards: s.Guards[name]}
	}
	data, err := json.MarshalIndent(m, "", "  ")
	return append(data, '\n'), err
}

func refusal(losses []string) error {
	if more := len(losses) - maxShown; more > 0 {
		losses = append(losses[:maxShown], fmt.Sprintf("and %d more", more))
	}
	const cure = "nothing was written: choose another --out, or pass --force to give this up"
	return errors.New(strings.Join(append(losses, cure), "\n"))
}
