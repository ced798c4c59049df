// Package atomicfile writes files that are either whole or absent.
package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Write replaces path with what fill writes, creating its folder if needed. If
// anything fails, the old file is left as it was.
func Write(path string, fill func(io.Writer) error) error {
	var b Batch
	defer b.Discard()
	if err := b.stage(path, fill); err != nil {
		return err
	}
	return b.Commit()
}

// WriteBytes replaces path with data.
func WriteBytes(path string, data []byte) error { return Write(path, writing(data)) }

func writing(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// A Batch replaces files that belong together. None changes until all are on
// the disk, so that a full disk cannot leave half of a folder new.
type Batch struct{ staged []staged }

type staged struct{ temporary, path string }

// Add writes data beside path, to replace it at Commit.
func (b *Batch) Add(path string, data []byte) error { return b.stage(path, writing(data)) }

// Commit puts the files in place, in the order in which they were added.
func (b *Batch) Commit() error {
	for ; len(b.staged) > 0; b.staged = b.staged[1:] {
		if err := os.Rename(b.staged[0].temporary, b.staged[0].path); err != nil {
			return fmt.Errorf("write %s: %w", b.staged[0].path, err)
		}
	}
	return nil
}

// Discard removes what was not committed.
func (b *Batch) Discard() {
	for _, s := range b.staged {
		_ = os.Remove(s.temporary)
	}
	b.staged = nil
}

func (b *Batch) stage(path string, fill func(io.Writer) error) error {
	mode := os.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() {
			return stream(path, fill)
		}
		// Renaming over a link would detach it from its target.
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
		mode = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".partial-*")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	w := bufio.NewWriter(f)
	if err = fill(w); err == nil {
		err = errors.Join(w.Flush(), f.Chmod(mode), f.Sync())
	}
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(f.Name())
		// The temporary file's name would mean nothing to the user.
		if failed, ok := errors.AsType[*os.PathError](err); ok && failed.Path == f.Name() {
			err = failed.Err
		}
		return fmt.Errorf("write %s: %w", path, err)
	}
	b.staged = append(b.staged, staged{f.Name(), path})
	return nil
}

// stream writes to a pipe or device, which a rename would destroy.
func stream(path string, fill func(io.Writer) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(fill(f), f.Close())
}
