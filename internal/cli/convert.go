package cli

import (
	"bufio"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/internal/files/scratch"
	"github.com/tracebench/tracebench/trace"
)

func newConvert() *cobra.Command {
	var (
		data  dataFlags
		blind bool
	)
	cmd := &cobra.Command{
		Use:   "convert SOURCE...",
		Short: "Write any log as trace JSON Lines",
		Long: `Write the traces of each source to stdout, one to a line. Nothing is written
unless every source can be read to its end. What was read is counted on stderr.
An id that an earlier source has taken gets its own source's name as a prefix.` + sourceHelp(),
		Example: `  tracebench convert logs/ --skip-bad > traces.jsonl
  tracebench convert nestful > nestful.jsonl
  tracebench convert sandbox --size 50 --blind`,
		Args: someSources,
		RunE: func(cmd *cobra.Command, sources []string) error {
			sets, err := data.open(cmd, sources)
			if err != nil {
				return err
			}
			return whole(cmd.OutOrStdout(), func(w io.Writer) error {
				seen := map[string]bool{}
				for _, set := range sets {
					if err := convert(cmd, w, set, blind, seen); err != nil {
						return err
					}
				}
				return nil
			})
		},
	}
	data.add(cmd)
	data.addTools(cmd)
	cmd.Flags().BoolVar(&blind, "blind", false, "leave out the answer key: edges, intent, expected actions and state verdict")
	return cmd
}

// convert writes one source. seen holds the ids already written, since answers
// are matched to traces by id.
func convert(cmd *cobra.Command, w io.Writer, set *datasets.Dataset, blind bool, seen map[string]bool) error {
	var read tally
	var enc trace.Encoder
	renamed := 0
	for r, err := range set.Records {
		if err == nil {
			err = cmd.Context().Err()
		}
		if err != nil {
			return err
		}
		record := *r
		if blind {
			record.Key = trace.Key{}
		}
		if seen[record.Trace.ID] {
			renamed++
		}
		for seen[record.Trace.ID] {
			record.Trace.ID = set.Name + "/" + record.Trace.ID
		}
		seen[record.Trace.ID] = true
		if err := enc.Encode(w, &record); err != nil {
			return err
		}
		read.add(&record.Trace)
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "%s: read %s, %s, %d with outputs, %d failed; %d skipped\n", set.Name,
		countOf(read.traces, "trace"), countOf(read.calls, "call"), read.outputs, read.failed, set.Counts["skipped"])
	for _, warning := range set.Warnings {
		warn(cmd, set.Name+": "+warning)
	}
	if read.traces == 0 {
		return fmt.Errorf("%s: nothing to convert: it holds no traces and no tool calls", set.Name)
	}
	if read.calls == 0 {
		warn(cmd, set.Name+": it holds no tool calls")
	}
	if renamed > 0 {
		warn(cmd, fmt.Sprintf("%s: %d of its ids were taken by an earlier source, and now start with %s/", set.Name, renamed, set.Name))
	}
	return nil
}

// A tally counts what was converted.
type tally struct{ traces, calls, outputs, failed int }

func (n *tally) add(t *trace.Trace) {
	n.traces++
	for _, c := range t.Calls() {
		n.calls++
		if c.HasOutput {
			n.outputs++
		}
		if c.Failed() {
			n.failed++
		}
	}
}

func countOf(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// whole passes on what fill writes only if fill succeeds. Otherwise the next
// program in a pipe would take the first lines for the whole corpus.
func whole(out io.Writer, fill func(io.Writer) error) error {
	spool, err := scratch.Create()
	if err != nil {
		return err
	}
	defer spool.Close()
	w := bufio.NewWriter(spool)
	if err := fill(w); err != nil {
		return err
	}
	if err := w.Flush(); err != nil {
		return err
	}
	if _, err := spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, err = io.Copy(out, spool)
	return err
}
