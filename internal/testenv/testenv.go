// Package testenv finds what some tests need from the machine.
package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// Long marks a test that takes too long for the quick loop: -short skips it.
func Long(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("a long test: run without -short")
	}
}

// Size returns full, or short under -short. It is for a count of rounds or cases.
func Size(full, short int) int {
	if testing.Short() {
		return short
	}
	return full
}

// Data returns the folder of real corpora. Under -short or without TRACEBENCH_DATA the
// test is skipped. Otherwise a missing corpus is a failure, so CI cannot pass by skipping.
func Data(t testing.TB, corpora ...string) string {
	t.Helper()
	Long(t)
	dir := os.Getenv("TRACEBENCH_DATA")
	if dir == "" {
		t.Skip("needs real data: run `tracebench fetch --data DIR` and set TRACEBENCH_DATA=DIR")
	}
	for _, name := range corpora {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			t.Fatalf("TRACEBENCH_DATA is set, but: %v", err)
		}
	}
	return dir
}

// Samples returns the folder of public log samples, which lies beside the corpora.
func Samples(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(Data(t), "..", "samples")
	if _, err := os.Stat(dir); err != nil {
		t.Skip("no samples folder beside the corpora")
	}
	return dir
}
