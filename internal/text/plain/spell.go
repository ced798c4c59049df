package plain

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate that name most resembles, ignoring case, or ""
// if it would take changing half of name.
func Nearest(name string, candidates []string) string {
	best, least := "", (len(name)+1)/2
	for _, c := range candidates {
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(c)); d < least {
			best, least = c, d
		}
	}
	return best
}
