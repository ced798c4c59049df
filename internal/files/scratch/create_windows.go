package scratch

import (
	"crypto/rand"
	"os"
	"path/filepath"
)

// deleteOnClose is FILE_FLAG_DELETE_ON_CLOSE. Windows cannot remove an open file.
const deleteOnClose = 0x04000000

func create() (*os.File, error) {
	path := filepath.Join(os.TempDir(), "tracebench-"+rand.Text())
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|deleteOnClose, 0o600)
}
