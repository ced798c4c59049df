package atomicfile

import (
	"errors"
	"os"
)

// Probe returns the reason, if any, why no file can be written in dir, so that
// a long job can fail before it starts.
func Probe(dir string) error {
	f, err := os.CreateTemp(dir, ".partial-*")
	if path, ok := errors.AsType[*os.PathError](err); ok {
		return path.Err // The made-up name would only puzzle.
	} else if err != nil {
		return err
	}
	return errors.Join(f.Close(), os.Remove(f.Name()))
}
