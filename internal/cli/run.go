package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/llm"
	"github.com/tracebench/tracebench/internal/runtime/engine"
	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/runtime/resolve"
	"github.com/tracebench/tracebench/internal/runtime/running"
	"github.com/tracebench/tracebench/internal/text/dates"
	"github.com/tracebench/tracebench/internal/text/plain"
	"github.com/tracebench/tracebench/internal/toolio"
	"github.com/tracebench/tracebench/internal/workflow"
)

type runFlags struct {
	world               worldFlag
	model               modelFlags
	out                 outputFlags
	opts                execute.Options
	inputs, answers     []string
	data, log, fallback string
	tools, now          string
	yes                 bool
}

func newRun() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run WORKFLOW|DIR --world W",
		Short: "Run a workflow, or the one in a folder that fits a request",
		Long: `Run a workflow, or the one in a folder that fits a request.

Inputs and answers come from --input and --answer, then from a pattern that
matches the request, then from the model if --model names one, then from the
terminal. All that can be read, asked and approved is, before the first write.
A run that cannot go on safely escalates: it stops, says what was and was not
done, and exits 0.`,
		Example: `  tracebench run workflows/todo_add_todo.yaml --world sandbox --dry-run
  tracebench run workflows --world retail --request "$REQUEST" --fallback ./agent`,
		Args: exactly("WORKFLOW|DIR"),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	f.world.add(cmd, "the world `W` to run against")
	flags.StringVar(&f.opts.Request, "request", "", "the user's words, as `TEXT`")
	flags.StringVar(&f.now, "now", "", "the `TIME` of the request, in ISO 8601 (default the world's, else the machine's)")
	flags.StringArrayVar(&f.inputs, "input", nil, "an input, as `NAME=VALUE`; may be repeated")
	flags.StringArrayVar(&f.answers, "answer", nil, "the answer to an LLM node, as `NODE=VALUE`; may be repeated")
	flags.BoolVar(&f.yes, "yes", false, "approve every HUMAN node")
	flags.BoolVar(&f.opts.DryRun, "dry-run", false, "read and decide, but call only what is declared a read")
	flags.Var(pathValue{&f.tools}, "tools", "take the tools' effects and tests of success from `FILE`, a tool list")
	flags.Var(pathValue{&f.log}, "log", "add the run's trace to `FILE` (default a new file under tracebench/runs in the user's cache folder)")
	flags.Var(pathValue{&f.fallback}, "fallback", "shell `COMMAND` that takes over if nothing was changed; it gets the request on stdin and in $"+running.RequestVariable)
	flags.Var(pathValue{&f.data}, "data", "`DIR` that holds the worlds' databases (default $TRACEBENCH_DATA, else the user's cache folder)")
	f.model.add(cmd)
	flags.Lookup("timeout").Usage = fmt.Sprintf("longest `WAIT` for one tool call (default %s) or model answer (default %s)", execute.DefaultTimeout, llm.DefaultTimeout)
	f.out.add(cmd)
	return cmd
}

func (f *runFlags) run(cmd *cobra.Command, path string) error {
	if f.fallback != "" && strings.TrimSpace(f.opts.Request) == "" {
		return usageError(cmd, errors.New("got --fallback with no --request to give it"))
	}
	if cmd.Flags().Changed("now") {
		clock, ok := dates.ParseISO(f.now)
		if !ok || clock.IsZero() {
			return usageError(cmd, fmt.Errorf("--now: got %q, want a time such as 2024-05-17T09:30:00", f.now))
		}
		f.opts.Clock = clock
	}
	choice, err := running.Choose(path, f.opts.Request)
	if err != nil {
		return err
	}
	e := running.Unrouted()
	var stopped error
	if w := choice.Workflow; w != nil {
		report, err := f.execute(cmd, w, resolve.NewSlots(w, choice.Inputs))
		if report == nil {
			return err
		}
		e, stopped = running.Summary(w, report, f.opts.DryRun), err
		if stop := report.Escalation; stop != nil && errors.Is(stop.Cause, engine.ErrDeclined) {
			f.fallback = "" // A person's no stands for the general agent too.
		}
	} else if f.world.spec == "" {
		return usageError(cmd, errors.New("got no --world, want the world to run against"))
	}
	e.Routing, e.DryRun = choice.Routing, f.opts.DryRun
	handedBack := e.Status == running.RunUnrouted || e.Status == running.RunEscalated && len(e.Done) == 0
	e.Fallback = f.fallback != "" && handedBack && !e.DryRun && stopped == nil

	result := harness.NewResult("run", 0)
	result.Execution = e
	if err := errors.Join(stopped, f.out.emit(cmd, result)); err != nil || !e.Fallback {
		return err
	}
	stdout := cmd.OutOrStdout()
	if f.out.format != "text" {
		stdout = cmd.ErrOrStderr() // A program is reading the result.
	}
	return running.Fallback(cmd.Context(), f.fallback, f.opts.Request, stdout, cmd.ErrOrStderr())
}

// execute returns a report whenever the run began, even with an error.
func (f *runFlags) execute(cmd *cobra.Command, w *workflow.Workflow, slots *resolve.Slots) (*engine.Report, error) {
	if f.tools != "" {
		tools, err := toolio.Read(f.tools)
		if err != nil {
			return nil, err
		}
		f.opts.Tools = tools
	}
	given, err := resolve.NewGiven(w, f.inputs, f.answers)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", w.Name, err)
	}
	// The run may stop, and log the request, before it has read its secret inputs.
	request := given.Scrub(slots.Scrub(f.opts.Request))
	resolver, err := f.resolver(cmd, resolve.Chain{given, slots}, request)
	if err != nil {
		return nil, err
	}
	defer f.model.reportSpending(cmd)
	if in, ok := cmd.InOrStdin().(*os.File); ok {
		// Ctrl-C at a hidden prompt would leave the echo off.
		if saved, err := term.GetState(int(in.Fd())); err == nil {
			defer func() {
				if cmd.Context().Err() != nil {
					_ = term.Restore(int(in.Fd()), saved)
				}
			}()
		}
	}
	if cmd.Flags().Changed("timeout") {
		f.opts.Timeout = f.model.Timeout
	}
	source, err := f.world.open(cmd, f.data)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	log, err := running.OpenLog(f.log)
	if err != nil {
		return nil, err
	}
	opts, ctx := f.opts, cmd.Context()
	opts.Request = request
	report, err := execute.Run(ctx, source.New(), []execute.Job{{Workflow: w, Resolver: resolver}}, opts)
	if report == nil {
		return nil, errors.Join(err, log.Close())
	}
	if len(report.Undeclared) > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "not called, since the server does not declare it a read: %s; "+
			"if it only reads, say so with --tools FILE\n", plain.Line(strings.Join(report.Undeclared, ", ")))
	}
	if stop := report.Escalation; stop != nil && llm.Fatal(stop.Cause) {
		err = errors.New(stop.Reason)
	}
	if failed := errors.Join(log.Add(report.Trace), log.Close()); failed != nil {
		return report, errors.Join(err, fmt.Errorf("the run was not logged: %w", failed))
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "logged to", plain.Line(log.Name()))
	return report, err
}

// resolver adds a model and a person to chain, and settles who approves.
func (f *runFlags) resolver(cmd *cobra.Command, chain resolve.Chain, request string) (execute.Resolver, error) {
	if f.model.Model != "" {
		client, err := f.model.client()
		if err != nil {
			return nil, err
		}
		chain = append(chain, resolve.Model(client, request))
	}
	if in, ok := cmd.InOrStdin().(*os.File); ok && term.IsTerminal(int(in.Fd())) && terminal(cmd) != nil {
		person := &resolve.Terminal{In: bufio.NewReader(in), Out: cmd.ErrOrStderr(), Hidden: func() ([]byte, error) { return term.ReadPassword(int(in.Fd())) }}
		chain, f.opts.Approve = append(chain, person), person.Approve
	}
	if f.yes {
		f.opts.Approve = execute.ApproveAll
	}
	return chain, nil
}
