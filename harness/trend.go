package harness

import (
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/internal/stats"
)

// leastTrend is the fewest results that show more than one difference does.
const leastTrend = 3

// A TrendStep is the change from one result of a method to the next.
type TrendStep struct {
	Base Side `json:"base"`
	New  Side `json:"new"`
	// Items counts those that were paired, of which some are Broken or Fixed.
	Items  int `json:"items"`
	Broken int `json:"broken"`
	Fixed  int `json:"fixed"`
	// Metrics have PHolm adjusted for every rate that changed in any step of the result.
	Metrics []Change `json:"metrics"`
}

// CompareInOrder is [Compare] with no baseline. Given three or more results, it
// also follows each method through them: see [Comparison.Trend].
func CompareInOrder(inputs []Input, seed uint64) (*Result, error) {
	r, err := Compare(inputs, "", seed)
	if err != nil || len(inputs) < leastTrend {
		return r, err
	}
	var steps []*Result
	for i := 1; i < len(inputs); i++ {
		step, err := Compare(inputs[i-1:i+1], "", seed)
		if err != nil {
			r.Warn(fmt.Sprintf("there is no trend, because %s and %s cannot be paired: %v", inputs[i-1].Name, inputs[i].Name, err))
			return r, nil
		}
		steps = append(steps, step)
	}
	last := inputs[len(inputs)-1].Name
	for i, c := range r.Comparisons {
		if c.New.Result != last {
			continue
		}
		r.Comparisons[i].Trend = trendTo(c, steps)
		if r.Comparisons[i].Trend == nil {
			r.Warn(fmt.Sprintf("%s: %s has no trend, because not every result has it under that name", c.Dataset, c.New.Method))
		}
	}
	r.adjustTrends()
	return r, nil
}

// trendTo walks back from the new side of c to the first result. It returns nil
// if the method is missing on the way.
func trendTo(c Comparison, steps []*Result) []TrendStep {
	trend := make([]TrendStep, len(steps))
	method := c.New.Method
	data := steps[len(steps)-1].datasetNamed(c.Dataset)
	for i, step := range slices.Backward(steps) {
		link := step.linkTo(method, c.Item, data)
		if link == nil {
			return nil
		}
		trend[i] = TrendStep{
			Base: link.Base, New: link.New, Metrics: slices.Clone(link.Metrics),
			Items: link.Items, Broken: len(link.Broken), Fixed: len(link.Fixed),
		}
		method = link.Base.Method
		data = step.datasetNamed(link.Dataset)
	}
	return trend
}

func (r *Result) datasetNamed(name string) DatasetInfo {
	for _, d := range r.Provenance.Datasets {
		if d.Name == name {
			return d
		}
	}
	return DatasetInfo{Name: name}
}

// linkTo finds the comparison that leads to a method from its last revision:
// one of the same name or, between results of one method each, of any name.
func (r *Result) linkTo(method, item string, data DatasetInfo) *Comparison {
	alone := !slices.ContainsFunc(r.Comparisons, func(c Comparison) bool { return c.New.Method != method })
	var renamed *Comparison
	for i, c := range r.Comparisons {
		switch {
		case c.Item != item, c.New.Method != method, c.Base.Method != method && !alone:
		case c.Dataset == data.Name:
			return &r.Comparisons[i]
		case r.datasetNamed(c.Dataset).Digest == data.Digest:
			renamed = &r.Comparisons[i]
		}
	}
	return renamed
}

// adjustTrends corrects for all steps at once: the longer a history, the more
// of its steps stand out by chance.
func (r *Result) adjustTrends() {
	var changes []*Change
	var ps []float64
	for _, c := range r.Comparisons {
		for _, step := range c.Trend {
			for i, m := range step.Metrics {
				if m.P != nil && m.Difference != nil && *m.Difference != (Rate{}) {
					changes = append(changes, &step.Metrics[i])
					ps = append(ps, *m.P)
				}
			}
		}
	}
	for i, p := range stats.Holm(ps) {
		changes[i].PHolm = new(p)
	}
}
