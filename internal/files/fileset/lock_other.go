//go:build !windows

package fileset

import (
	"os"

	"github.com/gofrs/flock"
)

// newLock locks the folder itself, which works where nothing can be written.
func newLock(dir string) *flock.Flock {
	return flock.New(dir, flock.SetFlag(os.O_RDONLY))
}
