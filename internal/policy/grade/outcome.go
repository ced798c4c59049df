package grade

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/trace"
)

// lostAnswer matches the errors which say that the answer went missing, and not that the tool refused.
var lostAnswer = regexp.MustCompile(`(?i)` + strings.Join([]string{
	// Time ran out.
	`timed?[ _-]?out|deadline[ _]?exceeded|took too long|no (answer|response|reply)|(not|n't) (answer|respond|reply)`,
	`zeitüberschreitung|délai d.attente|tiempo de espera|tempo limite|超时|タイムアウト`,
	// The connection or the server broke.
	`connection ?(was )?(reset|closed|lost|aborted|dropped|error)|lost connection|disconnected|broken ?pipe`,
	`econn(reset|aborted)|\bepipe\b|\beof\b|socket hang up|network ?error|fetch failed|transport (is )?clos`,
	`internal ?(server ?)?error|server error|bad ?gateway|service ?unavailable|(^|http|status|code|error)\W{0,3}5\d\d\b`,
	// The caller gave up, or says that it does not know.
	`context cancell?ed|cancell?ederror|aborterror|(request|operation|call) (was )?(aborted|cancell?ed|interrupted)`,
	`may have been|(outcome|result) (is )?unknown|unknown (outcome|result)`,
}, "|"))

// unanswered reports whether the log holds neither a result nor an error for a call.
func unanswered(call *trace.Call) bool { return call.Unanswered && !call.Failed() }

// lost reports whether a call ended in an error although it may have been made, or
// gave a record whose status may be its own failure.
func lost(call *trace.Call) bool {
	if call.Failed() {
		return lostAnswer.MatchString(call.Error)
	}
	record, _ := call.Output.(map[string]any)
	status, _ := record["status"].(string)
	return failedStatus.MatchString(status) && call.Args["status"] != status
}

var failedStatus = regexp.MustCompile(`(?i)^(fail(ed|ure)?|error|declined|denied|rejected)$`)

// countsUnseen reports whether a call of the tool matters even if the agent never
// sees its answer: it writes, or its own rules turn on its effects, as a quota's do.
func countsUnseen(tool *policy.Tool) bool {
	counts := tool.Writes
	for _, r := range tool.Requires {
		r.That.Walk(func(e *expr.Expr) {
			sets := func(effect policy.Effect) bool { return effect.Set.Name == e.Name }
			counts = counts || isPlace(e) && slices.ContainsFunc(tool.Effects, sets)
		})
	}
	return counts
}

func isPlace(e *expr.Expr) bool { return e.Op == expr.OpVar || e.Op == expr.OpEntry }
