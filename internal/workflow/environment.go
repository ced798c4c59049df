package workflow

import (
	"regexp"
	"strings"
)

var notInVariable = regexp.MustCompile(`[^A-Z0-9]+`)

// Variable names the environment variable that supplies a secret input. The
// prefix keeps a workflow from reading what was not meant for it, and its name
// keeps one workflow's key from going to another's server.
func (w *Workflow) Variable(in Input) string {
	return "TRACEBENCH_SECRET_" + notInVariable.ReplaceAllString(strings.ToUpper(w.Name+"_"+in.Name), "_")
}
