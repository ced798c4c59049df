package datasets

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/datasets/internal/appworld"
	"github.com/tracebench/tracebench/datasets/internal/source"
	"github.com/tracebench/tracebench/datasets/internal/t1"
	"github.com/tracebench/tracebench/trace"
)

// openFolder reads every log under dir, whatever the mix of formats.
func openFolder(dir string, opts Options) (*Dataset, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	name := filepath.Base(abs)
	paths, err := listFiles(dir)
	if err != nil {
		return nil, err
	}
	// An AppWorld run also logs its model's messages: the same calls again.
	if opts.From == "" && slices.ContainsFunc(paths, func(p string) bool { return filepath.Base(p) == appworld.LogName }) {
		opts.From = "appworld"
	}
	files, rest, err := sortFiles(paths, opts)
	if err != nil {
		return nil, err
	}
	var parts []*Dataset
	for _, format := range logFormats {
		if opts.From != "" && opts.From != format.id {
			continue
		}
		picked, err := format.pickFiles(rest, opts)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", dir, err)
		}
		if len(picked) == 0 {
			continue
		}
		part, err := format.open(name, picked)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
		taken := map[string]bool{}
		for _, f := range picked {
			taken[f.Path] = true
		}
		rest = slices.DeleteFunc(rest, func(p string) bool { return taken[p] || format.isCompanion(p) })
		files = slices.DeleteFunc(files, func(f logFile) bool { return taken[f.Path] })
	}
	if len(files) > 0 {
		// Parts are merged by their digests.
		opts.Lazy = opts.Lazy && len(parts) == 0
		part, err := openLogs(name, files, opts)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 {
		return nil, fmt.Errorf("%s: got a folder with no logs in it, want %s", dir, formatNames())
	}
	d := merge(parts)
	passOver(d, dir, rest, files)
	return d, nil
}

// sortFiles parts the JSON logs from the rest. A broken JSON file is in both:
// it may be a log that was cut short, and some reader must report it.
func sortFiles(paths []string, opts Options) (files []logFile, rest []string, err error) {
	_, known := readers[opts.From]
	if opts.From != "" && !known {
		return nil, paths, nil
	}
	for _, path := range paths {
		ext := filepath.Ext(stripPacking(strings.ToLower(path)))
		named := slices.Contains([]string{".json", ".jsonl", ".ndjson", ".eval", ".traj", ".parquet"}, ext)
		f := logFile{File: source.File{Path: path}}
		if head, _ := f.Head(512); named || strings.HasPrefix(strings.TrimSpace(string(head)), "{") {
			if f, err = recognise(f.File, opts); isLimit(err) {
				return nil, nil, err
			}
			f.broken = named && (f.broken || err != nil && !errors.Is(err, source.ErrEmpty))
		}
		if f.reader == noReader {
			rest = append(rest, path)
		}
		if f.reader != noReader || f.broken {
			files = append(files, f)
		}
	}
	return files, rest, nil
}

func stripPacking(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path, ".gz"), ".zst")
}

// isCompanion reports whether a file that was not picked belongs to the format all the same.
func (f logFormat) isCompanion(path string) bool {
	return f.id == "appworld" || f.id == "t1" && t1.Split(path) != "" || f.id == "nestful" && strings.HasSuffix(path, "-spec.json")
}

func passOver(d *Dataset, dir string, rest []string, read []logFile) {
	var names []string
	for _, path := range rest {
		if name, err := filepath.Rel(dir, path); err == nil && !slices.ContainsFunc(read, func(f logFile) bool { return f.Path == path }) {
			names = append(names, name)
		}
	}
	if n := len(names); n > 0 {
		if n > 5 {
			names = append(names[:5], "...")
		}
		d.Warnings = append(d.Warnings, fmt.Sprintf("files passed over, as they hold no log that is recognised: %d (%s)", n, strings.Join(names, ", ")))
	}
}

// merge reads the parts one after another.
func merge(parts []*Dataset) *Dataset {
	if len(parts) == 1 {
		return parts[0]
	}
	d, sum := &Dataset{Name: parts[0].Name, Counts: map[string]int{}, Parameters: map[string]string{}}, sha256.New()
	for _, p := range parts {
		sum.Write([]byte(p.Digest))
		d.Warnings = append(d.Warnings, p.Warnings...)
		d.Synthetic = d.Synthetic || p.Synthetic
		for key, value := range p.Parameters {
			d.Parameters[key] = value
		}
		// The other counts mean different things in different formats.
		d.Counts["skipped"] += p.Counts["skipped"]
	}
	d.Digest = hex.EncodeToString(sum.Sum(nil))
	d.Records = func(yield func(*trace.Record, error) bool) {
		ids := uniqueIDs{}
		for _, p := range parts {
			for r, err := range p.Records {
				if err != nil {
					yield(nil, err)
					return
				}
				if !yield(ids.assign(r), nil) {
					return
				}
			}
		}
	}
	return d
}
