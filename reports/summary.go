package reports

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/text/plain"
)

const screenWidth = 100

// summaryMethods are the columns of the summary's F1 table.
var summaryMethods = []string{"compiler", "most-recent", "adjacency", "directly-follows", "all-pairs"}

// leadRows are the labels of the rows that speak for their table. A table with
// none of them is spoken for by its first.
var leadRows = []string{"compiler", "compiled", "all", "at the end", "median"}

// Summarize writes what a reproduction found on about one screen.
func Summarize(w io.Writer, r *harness.Result) error {
	var b bytes.Buffer
	counts := map[harness.Status]int{}
	var dependency, others []harness.Experiment
	for _, e := range r.Experiments {
		for _, row := range e.Rows {
			counts[row.Status]++
		}
		switch {
		case !slices.ContainsFunc(e.Rows, func(row harness.Row) bool { return row.Status != harness.NotRun }):
		case f1Of(e, "compiler").Name != "":
			dependency = append(dependency, e)
		default:
			others = append(others, e)
		}
	}
	fmt.Fprintf(&b, "Rows: %d reproduced, %d differ, %d on different data (no verdict), %d not run.\n",
		counts[harness.Reproduced], counts[harness.Differs], counts[harness.DifferentData], counts[harness.NotRun])
	writeDiffering(&b, r)
	if err := writeF1(&b, r, dependency); err != nil {
		return err
	}
	if err := writeRivalries(&b, dependency); err != nil {
		return err
	}
	writeLeadRows(&b, others)
	writeRemedies(&b, r)
	_, err := b.WriteTo(w)
	return err
}

func writeWrapped(b *bytes.Buffer, indent, s string) {
	fmt.Fprintln(b, indent+strings.Join(wrap(plain.Line(s), screenWidth-4), "\n    "))
}

func writeDiffering(b *bytes.Buffer, r *harness.Result) {
	for _, e := range r.Experiments {
		var labels []string
		for _, row := range e.Rows {
			if row.Status == harness.Differs {
				labels = append(labels, row.Label)
			}
		}
		if len(labels) > 0 {
			writeWrapped(b, "", "Differs in "+e.Name+": "+strings.Join(labels, ", "))
		}
	}
}

// f1Of finds a method's F1, at the default threshold if it has one.
func f1Of(e harness.Experiment, method string) harness.Measure {
	for _, row := range e.Rows {
		if row.Label != method && !strings.HasPrefix(row.Label, method+" (default") {
			continue
		}
		if i := slices.IndexFunc(row.Measures, func(m harness.Measure) bool { return m.Name == "F1" }); i >= 0 {
			return row.Measures[i]
		}
	}
	return harness.Measure{}
}

// writeF1 gives the paper's figures a row of their own, since they were measured
// on one corpus and would mislead beside any other.
func writeF1(b *bytes.Buffer, r *harness.Result, measured []harness.Experiment) error {
	if len(measured) == 0 {
		return nil
	}
	t := table{columns: []column{left("Dependency F1")}}
	published := []string{"T1 (published)"}
	for _, method := range summaryMethods {
		t.columns = append(t.columns, right(method))
		var value *float64
		for _, e := range r.Experiments {
			value = cmp.Or(value, f1Of(e, method).Published)
		}
		published = append(published, number(harness.RateMeasure, value))
	}
	t.columns[1].head += " [95%]"
	if strings.Join(published[1:], "") != "" {
		t.rows = append(t.rows, published)
	}
	for _, e := range measured {
		own := f1Of(e, "compiler")
		row := []string{fmt.Sprintf("%s (%s)", e.Name, e.Data), cmp.Or(withInterval(own, own.Interval), absent)}
		for _, method := range summaryMethods[1:] {
			row = append(row, cmp.Or(number(harness.RateMeasure, f1Of(e, method).Value), absent))
		}
		t.rows = append(t.rows, row)
	}
	b.WriteByte('\n')
	return textTable(b, t)
}

// writeLeadRows gives each experiment a line: as much of one row as fits.
func writeLeadRows(b *bytes.Buffer, tables []harness.Experiment) {
	if len(tables) == 0 {
		return
	}
	b.WriteString("\nOne row of each other experiment (* synthetic data; leave-one-out passes are an upper bound)\n")
	for i, e := range tables {
		if i > 0 && tables[i-1].Name == e.Name {
			continue
		}
		row := e.Rows[max(slices.IndexFunc(e.Rows, func(row harness.Row) bool { return slices.Contains(leadRows, row.Label) }), 0)]
		name := e.Name
		if e.Data == harness.SyntheticData {
			name += "*"
		}
		line, separator := plain.Line(fmt.Sprintf("  %-22s %s:", name, row.Label)), " "
		for _, m := range row.Measures {
			more := separator + plain.Line(m.Name+" "+cmp.Or(m.Text, number(m.Kind, m.Value), absent))
			if m.Published != nil {
				more += " (published " + number(m.Kind, m.Published) + ")"
			}
			if blockWidth(line+more) > screenWidth {
				break
			}
			line, separator = line+more, "; "
		}
		fmt.Fprintln(b, line)
	}
}

// writeRemedies gives each cure once, with the experiments that wait for it.
func writeRemedies(b *bytes.Buffer, r *harness.Result) {
	var remedies []string
	waiting := map[string][]string{}
	for _, e := range r.Experiments {
		for _, row := range e.Rows {
			if row.Status != harness.NotRun || slices.Contains(waiting[row.Remedy], e.Name) {
				continue
			}
			if waiting[row.Remedy] == nil {
				remedies = append(remedies, row.Remedy)
			}
			waiting[row.Remedy] = append(waiting[row.Remedy], e.Name)
		}
	}
	if len(remedies) > 0 {
		b.WriteString("\nNot run, and the cure\n")
	}
	for _, remedy := range remedies {
		names := waiting[remedy]
		if len(names) > 3 {
			names = []string{fmt.Sprintf("%s and %d more", names[0], len(names)-1)}
		}
		writeWrapped(b, "  ", strings.Join(names, ", ")+after(": ", remedy))
	}
}
