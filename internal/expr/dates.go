package expr

import "github.com/tracebench/tracebench/internal/text/dates"

// These stand until their callers import package dates.
var (
	ParseDate = dates.Parse
	DateIn    = dates.In
)
