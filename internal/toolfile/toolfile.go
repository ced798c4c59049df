// Package toolfile is the old name of package toolio.
package toolfile

import "github.com/tracebench/tracebench/internal/toolio"

// Read is [toolio.Read].
var Read = toolio.Read
