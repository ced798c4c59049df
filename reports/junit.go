package reports

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/text/plain"
)

// suites lay out the parts of a result as tests. A failure is something that was
// measured and found wanting; an error is something that could not be measured.
var suites = []func(*harness.Result) []testSuite{
	errorSuites,
	comparisonSuites,
	trendSuites,
	experimentSuites,
	intentSuites,
	executionSuites,
	replaySuites,
	holdoutSuites,
	verificationSuites,
	validationSuites,
	generationSuites,
	complianceSuites,
	scoreSuites,
}

type tally struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type testSuite struct {
	Name string `xml:"name,attr"`
	tally
	Cases []testCase `xml:"testcase"`
	Out   string     `xml:"system-out,omitempty"`
	Err   string     `xml:"system-err,omitempty"`
}

type testCase struct {
	Name    string   `xml:"name,attr"`
	Class   string   `xml:"classname,attr"`
	Failure *outcome `xml:"failure"`
	Error   *outcome `xml:"error"`
	Skipped *outcome `xml:"skipped"`
	Out     string   `xml:"system-out,omitempty"`
}

type outcome struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// because repeats the message in the body, which is all that some viewers show.
func because(message string, details ...string) *outcome {
	return &outcome{plain.Line(message), plainLines(append([]string{message}, details...))}
}

func plainLines(lines []string) string {
	safe := make([]string, len(lines))
	for i, line := range lines {
		safe[i] = plain.Line(line)
	}
	return strings.Join(safe, "\n")
}

func (t *tally) add(c testCase) {
	t.Tests++
	switch {
	case c.Failure != nil:
		t.Failures++
	case c.Error != nil:
		t.Errors++
	case c.Skipped != nil:
		t.Skipped++
	}
}

func writeJUnit(b *bytes.Buffer, r *harness.Result) error {
	doc := struct {
		XMLName xml.Name `xml:"testsuites"`
		Name    string   `xml:"name,attr"`
		tally
		Suites []testSuite `xml:"testsuite"`
	}{Name: "tracebench " + r.Provenance.Command}
	for _, section := range suites {
		for _, s := range section(r) {
			s.Name = plain.Line(s.Name)
			for i, c := range s.Cases {
				s.Cases[i].Name, s.Cases[i].Class, s.Cases[i].Out = plain.Line(c.Name), s.Name, plain.Line(c.Out)
				s.add(c)
				doc.add(c)
			}
			doc.Suites = append(doc.Suites, s)
		}
	}
	if len(doc.Suites) > 0 {
		doc.Suites[0].Err = plainLines(r.Warnings)
	}
	b.WriteString(xml.Header)
	enc := xml.NewEncoder(b)
	enc.Indent("", "  ")
	if err := enc.Encode(doc); err != nil {
		return err
	}
	return b.WriteByte('\n')
}

func errorSuites(r *harness.Result) []testSuite {
	if r.Error == "" {
		return nil
	}
	lines := strings.Split(r.Error, "\n")
	return []testSuite{{Name: r.Provenance.Command, Cases: []testCase{{Name: "inputs", Error: because(lines[0], lines[1:]...)}}}}
}

// comparisonSuites has a test for each metric. Its name holds no file name, so
// that a CI server can follow it from run to run.
func comparisonSuites(r *harness.Result) []testSuite {
	strict := r.Thresholds != nil && r.Thresholds.Strict
	var all []testSuite
	for at, c := range r.Comparisons {
		s := testSuite{Name: labelled(c.Dataset, c.Synthetic) + ": " + c.New.Method}
		if r.Verdict == "" {
			s.Name = labelled(c.Dataset, c.Synthetic) + ": " + sides(c)
		}
		broken := []string{count(len(c.Broken), "broken "+c.Item)}
		for _, it := range c.Broken[:min(len(c.Broken), mostBroken)] {
			broken = append(broken, fmt.Sprintf("%s: %s → %s%s", clip(it.ID), pairs(it.Base), pairs(it.New), after("; unanswered: ", clip(it.Error))))
		}
		figures := changeTable(r, c)
		for i, m := range c.Metrics {
			row := figures.rows[i]
			tc := testCase{Name: m.Metric, Out: row[1] + " → " + row[2] + after(", difference ", row[3]) + after(", Holm p ", row[4])}
			switch {
			case m.Verdict == harness.Regressed, m.Verdict == harness.Inconclusive && strict, blocks(r, at, m.Metric):
				tc.Failure = because(string(m.Verdict)+": "+m.Reason, broken...)
			case m.Verdict == harness.Inconclusive:
				tc.Skipped = because(string(m.Verdict)+": "+m.Reason, broken...)
			case m.Base == nil || m.New == nil:
				tc.Skipped = because("not compared: a denominator is 0")
			}
			s.Cases = append(s.Cases, tc)
		}
		all = append(all, s)
	}
	return all
}

// experimentSuites passes only a row that reproduces the published one.
func experimentSuites(r *harness.Result) []testSuite {
	var all []testSuite
	for _, e := range r.Experiments {
		s := testSuite{Name: labelled(e.Title, e.Data == harness.SyntheticData), Out: plainLines(e.Notes)}
		for _, row := range e.Rows {
			var figures []string
			for _, m := range row.Measures {
				figures = append(figures, m.Name+after(" measured ", number(m.Kind, m.Value)+m.Text)+after(" published ", number(m.Kind, m.Published)))
			}
			tc := testCase{Name: row.Label, Out: strings.Join(figures, "; ")}
			if row.Status == harness.Differs {
				tc.Failure = because("differs from the published figures", figures...)
			} else if row.Status != harness.Reproduced {
				tc.Skipped = because(string(row.Status) + after(": ", row.Remedy))
			}
			s.Cases = append(s.Cases, tc)
		}
		all = append(all, s)
	}
	return all
}

// scoreSuites has a test for each method. A score has no threshold to fail, but
// unanswered traces are an error.
func scoreSuites(r *harness.Result) []testSuite {
	var all []testSuite
	for _, s := range r.Scores {
		tc := testCase{Name: s.Method, Out: fmt.Sprintf("precision %s, recall %s, F1 %s", rate(s.Precision), rate(s.Recall), rate(s.F1))}
		if s.Unanswered > 0 {
			var why []string
			for _, t := range s.PerTrace {
				if t.Error != "" && len(why) < mostBroken {
					why = append(why, clip(t.ID)+": "+clip(t.Error))
				}
			}
			tc.Error = because(fmt.Sprintf("%d of %s unanswered", s.Unanswered, count(s.Traces, "trace")), why...)
		} else if len(r.Experiments) > 0 {
			continue
		}
		if name := labelled(s.Dataset, s.Synthetic); len(all) == 0 || all[len(all)-1].Name != name {
			all = append(all, testSuite{Name: name})
		}
		last := &all[len(all)-1]
		last.Cases = append(last.Cases, tc)
	}
	return all
}
