//go:build !windows

package scratch

import "os"

func create() (*os.File, error) {
	f, err := os.CreateTemp("", "tracebench-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(f.Name()); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}
