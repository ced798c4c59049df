// Package scratch makes temporary files that cannot be left behind.
package scratch

import "os"

// Create opens a private file, which the system removes when it is closed or
// when the process ends in any way, as by a broken pipe.
func Create() (*os.File, error) { return create() }
