package source

import (
	"fmt"
	"io"

	"github.com/tracebench/tracebench/internal/files/scratch"
)

// Spool copies a stream to a private temporary file, so that it can be read
// more than once. The system removes that file once the result is no longer
// used, or when the process ends in any way.
func Spool(name string, r io.Reader) (File, error) {
	f := File{Path: name}
	spool, err := scratch.Create()
	if err != nil {
		return f, fmt.Errorf("%s: cannot keep it in a temporary file (%w): set TMPDIR", name, err)
	}
	size, err := io.Copy(spool, io.LimitReader(r, MaxUnpacked+1))
	switch {
	case err != nil:
		err = fmt.Errorf("%s: cannot copy it to a temporary file: %w", name, err)
	case size > MaxUnpacked:
		err = f.Error(ErrStream)
	default:
		f.spool = io.NewSectionReader(spool, 0, size)
		return f, nil
	}
	spool.Close()
	return f, err
}

// HasPath reports whether Path is where the file lies, and not only its name.
func (f File) HasPath() bool { return f.Data == nil && f.spool == nil }

// Size returns the number of bytes that are stored, or 0 if it cannot tell.
func (f File) Size() int64 {
	stored, done, err := f.stored()
	if err != nil {
		return 0
	}
	defer done()
	return stored.Size()
}
