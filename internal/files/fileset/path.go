package fileset

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// maxLinks ends a cycle of links, at the number where Linux gives up.
const maxLinks = 40

// Resolve returns the absolute place that a write to path reaches, through every
// link. The end of the path need not exist.
func Resolve(path string) string {
	const separator = string(filepath.Separator)
	if !filepath.IsAbs(path) {
		// Cleaning the path, as Abs does, would misread "link/..".
		here, _ := os.Getwd()
		path = here + separator + path
	}
	rest := ""
	for links := 0; links < maxLinks; {
		if place, err := filepath.EvalSymlinks(path); err == nil {
			return filepath.Join(place, rest)
		}
		path = strings.TrimRight(path, separator)
		parent, last := filepath.Split(path)
		target, err := os.Readlink(path)
		switch {
		case parent == "":
			return filepath.Join(path, rest)
		case err != nil:
			path = parent
			rest = filepath.Join(last, rest)
		case filepath.IsAbs(target):
			path = target
			links++
		default:
			path = parent + target
			links++
		}
	}
	return filepath.Join(path, rest)
}

// Digest identifies a text. It ignores the kind of line ending, which a checkout
// may change.
func Digest(data []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))))
}

// DigestOf returns the digest of a file, or "" if there is none.
func DigestOf(path string) (string, error) {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is in the way and is not a file: move it", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	return Digest(data), nil
}
