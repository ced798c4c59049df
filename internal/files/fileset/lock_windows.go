package fileset

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// newLock locks a file that stands for the folder, since Windows locks only files.
func newLock(dir string) *flock.Flock {
	key := Digest([]byte(strings.ToLower(Resolve(dir))))
	return flock.New(filepath.Join(os.TempDir(), Prefix+key))
}
