// Package fileset keeps a folder's files as one set. The set changes under a
// lock, from one whole to the next even if the process is killed, and a manifest
// tells the files that a command wrote from a person's work.
//
// A name is a file's path within the folder, with slashes.
package fileset

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Prefix starts the name of every file that this package keeps for itself.
const Prefix = ".tracebench-"

// Read calls load while dir holds one whole set. It writes nothing, unless a
// change was cut short: that is finished first. Load must not change dir.
func Read(dir string, load func() error) error {
	lock := newLock(dir)
	if err := lock.RLock(); err != nil {
		return err
	}
	if !unfinished(dir) {
		return errors.Join(load(), lock.Unlock())
	}
	if err := lock.Unlock(); err != nil {
		return err
	}
	return alone(dir, load)
}

// Settle finishes any change of dir that was cut short, for a caller that reads
// only one of its files.
func Settle(dir string) error {
	if !unfinished(dir) {
		return nil
	}
	return alone(dir, func() error { return nil })
}

// alone calls work while dir holds one whole set that nobody else reads or changes.
func alone(dir string, work func() error) error {
	lock := newLock(dir)
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if err := finish(dir); err != nil {
		return fmt.Errorf("%s: a change of this folder was cut short, and cannot be finished: %w", dir, err)
	}
	return work()
}

func unfinished(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, journalName))
	return err == nil
}
