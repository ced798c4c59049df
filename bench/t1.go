package bench

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/harness"
)

// The paper's census of T1's training split.
const (
	t1Files       = 225
	t1Dialogues   = 3375
	t1Plans       = 14250
	t1Occurrences = 22850
	t1Edges       = 15775
)

var t1Published = map[string]figures{
	"adjacency":        {0.584, 0.908, 0.711},
	"all-pairs":        {0.231, 0.998, 0.376},
	"recurring-pairs":  {0.253, 0.945, 0.399},
	"directly-follows": {0.617, 0.842, 0.712},
	"most-recent":      {0.928, 0.943, 0.936},
	"unique":           {1.000, 0.071, 0.133},
	"random":           {0.403, 0.440, 0.420},
	"second-recent":    {0.220, 0.214, 0.217},
	"earliest":         {0.146, 0.073, 0.097},
	"all-survivors":    {0.365, 1.000, 0.535},
}

var (
	orderMethods    = []string{"adjacency", "all-pairs", "recurring-pairs", "directly-follows"}
	survivorMethods = []string{"most-recent", "unique", "random", "second-recent", "earliest", "all-survivors"}
	compilerMethods = []string{"compiler", "compiler-hard"}
)

// t1Comparison sets methods beside the T1 figures, and notes in e why the
// corpus is not the complete training split, if it is not.
func (r *run) t1Comparison(c *corpus, e *harness.Experiment, methods []string) comparison {
	table := comparison{methods: methods, published: t1Published}
	if c.absent() {
		return table
	}
	counts := c.data.Counts
	switch split := cmp.Or(c.data.Parameters["split"], r.opts.Data.Split, "train"); {
	case split != "train":
		e.Notes = append(e.Notes, fmt.Sprintf("This is the %s split, and the published figures are for the training split.", split))
	case counts["files"] != counts["files_expected"] || len(c.records) != t1Dialogues:
		e.Notes = append(e.Notes, fmt.Sprintf("This is not the complete training split: it has %d of %d files and %d dialogues, not %d. Run: tracebench fetch t1",
			counts["files"], t1Files, len(c.records), t1Dialogues))
	default:
		table.papersData = true
	}
	return table
}

func t1Tables(r *run, c *corpus, e harness.Experiment) ([]harness.Experiment, error) {
	table := r.t1Comparison(c, &e, slices.Concat(orderMethods, []string{"most-recent", "schema-match"}, compilerMethods))
	if err := r.compare(c, &e, table); err != nil {
		return nil, err
	}
	e.Notes = append(e.Notes, "most-recent is the paper's rule. The compiler rows and schema-match have no published counterpart, so they get no verdict; the paper's LLM skill scored 0.992 and 0.992 on 250 edges, and is not run here.")
	census, err := r.t1Census(c, table.papersData)
	return []harness.Experiment{e, census}, err
}

func t1Ablation(r *run, c *corpus, e harness.Experiment) ([]harness.Experiment, error) {
	err := r.compare(c, &e, r.t1Comparison(c, &e, survivorMethods))
	return []harness.Experiment{e}, err
}

// t1Census shows whether we read the same thing from T1 as the paper did.
func (r *run) t1Census(c *corpus, papersData bool) (harness.Experiment, error) {
	e := harness.Experiment{Name: "t1-census", Title: "Census of T1", Dataset: c.name, Data: c.kind(), Heading: "item"}
	var counts map[string]int
	edges := map[harness.Unit]int{}
	if !c.absent() {
		counts = c.data.Counts
		for _, unit := range []harness.Unit{harness.ByCall, harness.ByTool} {
			res, err := r.evaluate(c, []string{"adjacency"}, unit)
			if err != nil {
				return e, err
			}
			edges[unit] = res.Scores[0].TP + res.Scores[0].FN
		}
		e.Notes = []string{
			"A count is reproduced when it equals the published one. The paper does not say whether an edge joins calls or tool names, so either may match.",
			fmt.Sprintf("Plans that could not be parsed: %d.", counts["unparsed_plans"]),
		}
	}
	count := func(name string, published, got int) harness.Measure {
		m := harness.Measure{Name: name, Kind: harness.NumberMeasure, Published: new(float64(published))}
		if !c.absent() {
			m.Value = new(float64(got))
		}
		return m
	}
	row := func(label string, published, got int) harness.Row {
		return c.row(label, papersData, got == published, count("count", published, got))
	}
	byCall, byTool := edges[harness.ByCall], edges[harness.ByTool]
	e.Rows = []harness.Row{
		row("dialogues", t1Dialogues, counts["dialogues"]),
		row("plans", t1Plans, counts["plans"]),
		row("def-use occurrences", t1Occurrences, counts["occurrences"]),
		c.row("distinct edges (count is by call)", papersData, byCall == t1Edges || byTool == t1Edges,
			count("count", t1Edges, byCall), count("by tool name", t1Edges, byTool)),
	}
	return e, nil
}
