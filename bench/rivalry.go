package bench

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/stats"
)

// headlineMethod is the method whose F1 speaks for a table.
const headlineMethod = "compiler"

// An entrant is a score with the label of its row.
type entrant struct {
	label string
	score harness.Score
}

// rivalry sets the compiler against the baseline with the highest F1, the first
// of equals. It is nil unless both have an F1.
func rivalry(provenance harness.Provenance, entrants []entrant) (*harness.Rivalry, error) {
	var own, rival *entrant
	for _, e := range entrants {
		switch {
		case e.score.F1 == nil:
		case e.score.Method == headlineMethod:
			own = &e
		case slices.Contains(compilerMethods, e.score.Method):
		case rival == nil || e.score.F1.Value > rival.score.F1.Value:
			rival = &e
		}
	}
	if own == nil || rival == nil {
		return nil, nil
	}
	difference, err := f1Difference(provenance, rival.score, own.score)
	if err != nil {
		return nil, err
	}
	return &harness.Rivalry{
		Method:     own.label,
		Rival:      rival.label,
		F1:         own.score.F1.Value,
		RivalF1:    rival.score.F1.Value,
		Difference: difference,
		Standing:   standing(difference),
	}, nil
}

// f1Difference is the F1 of next less that of base, as compare gives it.
func f1Difference(provenance harness.Provenance, base, next harness.Score) (harness.Rate, error) {
	both := &harness.Result{Provenance: provenance, Scores: []harness.Score{base, next}}
	compared, err := harness.Compare([]harness.Input{{Name: base.Dataset, Result: both}}, base.Method, provenance.Seed)
	if err != nil {
		return harness.Rate{}, err
	}
	for _, change := range compared.Comparisons[0].Metrics {
		if strings.EqualFold(change.Metric, "F1") && change.Difference != nil {
			return *change.Difference, nil
		}
	}
	return harness.Rate{}, fmt.Errorf("%s: no difference in F1 between %s and %s", base.Dataset, base.Method, next.Method)
}

func standing(difference harness.Rate) harness.Standing {
	switch {
	case difference.Low > stats.Slack:
		return harness.Ahead
	case difference.High < -stats.Slack:
		return harness.Behind
	}
	return harness.Tied
}
