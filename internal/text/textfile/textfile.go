// Package textfile turns text, as editors and shells save it, into UTF-8.
package textfile

import (
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NoLimit makes [Read] return the whole file.
const NoLimit = 1 << 62

// NewReader drops a byte order mark, and decodes UTF-16 if the mark says so.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Read returns a file's text. It stops one byte past the limit, so that the
// caller can tell a file that is too long.
func Read(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(NewReader(f), limit+1))
}
