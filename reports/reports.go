// Package reports renders a result. It computes nothing: every figure it
// prints is in the result.
//
//	err := reports.Render(os.Stdout, result, "markdown")
//
// A result is first laid out as tables and notes, with a file for each kind of
// section, and a file for each format then writes those. It may import harness and the product.
package reports

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/tracebench/tracebench/harness"
)

var formats = []struct {
	name  string
	write func(*bytes.Buffer, *harness.Result) error
}{
	{"text", writeText},
	{"json", func(b *bytes.Buffer, r *harness.Result) error { return r.WriteJSON(b) }},
	{"markdown", writeMarkdown},
	{"csv", writeCSV},
	{"latex", writeLaTeX},
	{"junit", writeJUnit},
	{"html", writeHTML},
}

// Formats lists the names that [Render] takes.
func Formats() []string {
	names := make([]string, len(formats))
	for i, f := range formats {
		names[i] = f.name
	}
	return names
}

// Render writes r in the named format.
func Render(w io.Writer, r *harness.Result, format string) error {
	for _, f := range formats {
		if f.name != format {
			continue
		}
		var b bytes.Buffer
		if err := f.write(&b, r); err != nil {
			return fmt.Errorf("render %s: %w", format, err)
		}
		_, err := b.WriteTo(w)
		return err
	}
	return fmt.Errorf("got format %q, want one of %s", format, strings.Join(Formats(), ", "))
}
