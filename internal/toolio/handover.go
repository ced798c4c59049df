package toolio

import "regexp"

// handOver matches names in snake case, each word between underscores.
var handOver = regexp.MustCompile(`(?i)_(hand_?(off|over)|escalate|transfer_to|` +
	`(transfer|connect|forward|route|contact|ask|call|request)_(\w+_)?(humans?|operator|live_agent)|to_(a_)?person)_`)

var (
	separator = regexp.MustCompile(`\W`)
	hump      = regexp.MustCompile(`([a-z])([A-Z])`)
)

// HandsOver reports whether a tool's name says that it passes the conversation
// on. Such a tool changes no record, so lists call it a read, yet it cannot be
// taken back.
func HandsOver(name string) bool {
	name = hump.ReplaceAllString(name, "${1}_$2")
	return handOver.MatchString("_" + separator.ReplaceAllString(name, "_") + "_")
}
