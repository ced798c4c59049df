package cli

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/files/atomicfile"
	"github.com/tracebench/tracebench/reports"
	"github.com/tracebench/tracebench/reports/plots"
)

// outputFlags say how a result is shown and where it is saved.
type outputFlags struct {
	format, file string
}

func (o *outputFlags) add(cmd *cobra.Command) {
	choiceFlag(cmd, &o.format, "format", "how to show the result", reports.Formats()...)
	cmd.Flags().VarP(pathValue{&o.file}, "output", "o", "also save the JSON result to `FILE`")
}

// emit saves and shows r, and returns its error, or errFinding if it holds one.
func (o *outputFlags) emit(cmd *cobra.Command, r *harness.Result) error {
	if o.file != "" {
		if err := r.Save(o.file); err != nil {
			return err
		}
		o.warnOfName(cmd)
	}
	if r.Error != "" && (o.format == "text" || o.format == "csv") {
		return errors.New(r.Error) // Text would say it twice, and CSV cannot.
	}
	shown := *r
	if o.format == "text" {
		shown.Warnings = nil // A terminal would show them twice.
	}
	if err := reports.Render(cmd.OutOrStdout(), &shown, o.format); err != nil {
		return err
	}
	warn(cmd, r.Warnings...)
	if r.Error != "" {
		return errors.New(r.Error)
	}
	if r.Finding() {
		return errFinding
	}
	return nil
}

// warnOfName catches "-o report.html", which other tools would take for a rendering.
func (o *outputFlags) warnOfName(cmd *cobra.Command) {
	for _, format := range reports.Formats() {
		if format != "json" && filepath.Ext(o.file) == filepath.Ext(fileOf(format)) {
			warn(cmd, fmt.Sprintf("%s holds JSON, as -o always saves: for %s, use --format %[2]s and redirect stdout", o.file, format))
		}
	}
}

// saveAll fills dir with r in every format, and with each table and plot. None
// of the files changes unless all can be written.
func saveAll(dir string, r *harness.Result) error {
	files, err := parts(r)
	if err != nil {
		return err
	}
	for _, format := range reports.Formats() {
		files[fileOf(format)] = func() ([]byte, error) {
			var b bytes.Buffer
			err := reports.Render(&b, r, format)
			return b.Bytes(), err
		}
	}
	// An earlier run's tables would pass for this one's. Its result says which
	// files it wrote, so no file of the user's is removed.
	var earlier map[string]rendering
	if old, err := harness.ReadResult(filepath.Join(dir, fileOf("json"))); err == nil {
		if earlier, err = parts(old); err != nil {
			return err
		}
	}
	var batch atomicfile.Batch
	defer batch.Discard()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		data, err := files[name]()
		if err != nil {
			return err
		}
		if err := batch.Add(filepath.Join(dir, name), data); err != nil {
			return err
		}
		delete(earlier, name)
	}
	if err := batch.Commit(); err != nil {
		return err
	}
	for name := range earlier {
		if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}

// A rendering makes the bytes of one file.
type rendering func() ([]byte, error)

// parts gives the file of each table and plot, by its path in the folder.
func parts(r *harness.Result) (map[string]rendering, error) {
	tables, err := reports.TableFiles(r)
	files := map[string]rendering{}
	for _, t := range tables {
		files["tables/"+t.Name+".tex"] = func() ([]byte, error) { return t.LaTeX, nil }
		files["tables/"+t.Name+".csv"] = func() ([]byte, error) { return t.CSV, nil }
	}
	for _, p := range plots.Of(r) {
		files["plots/"+p.Name+".svg"], files["plots/"+p.Name+".pdf"] = p.SVG, p.PDF
	}
	return files, err
}

// fileOf names the file that holds a whole result in a format.
func fileOf(format string) string {
	switch format {
	case "html":
		return "report.html"
	case "text":
		return "result.txt"
	case "markdown":
		return "result.md"
	case "latex":
		return "result.tex"
	case "junit":
		return "result.xml"
	}
	return "result." + format
}
