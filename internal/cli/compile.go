package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/eval/compiling"
	"github.com/tracebench/tracebench/internal/llm"
	"github.com/tracebench/tracebench/internal/policy/verify"
	"github.com/tracebench/tracebench/internal/runtime/route"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/internal/workflow/draw"
)

type compileFlags struct {
	data  dataFlags
	out   outputFlags
	model modelFlags
	compilerFlags
	world worldFlag
	proof proofFlags
	dir   string
	force bool
}

func newCompile() *cobra.Command {
	var f compileFlags
	f.model.Concurrency, f.model.Retries, f.model.Timeout = llm.DefaultConcurrency, llm.DefaultRetries, llm.DefaultTimeout
	cmd := &cobra.Command{
		Use:   "compile SOURCE... --out DIR",
		Short: "Compile traces into a workflow for each recurring intent",
		Long: `Write DIR/NAME.yaml for each recurring intent, or say why it is refused. A
refusal is a normal outcome, with exit status 0. The workflows replace those
compiled into DIR before, and no other file is touched. If an edit, a repair or
a policy's guard would be lost, nothing is written without --force.` + sourceHelp(),
		Example: `  tracebench compile sandbox --out workflows
  tracebench compile logs/ --tools tools.json --alias getOrder=get_order --out workflows`,
		Args: someSources,
		RunE: f.run,
	}
	f.data.add(cmd)
	f.out.add(cmd)
	f.add(cmd)
	flags := cmd.Flags()
	flags.Var(pathValue{&f.dir}, "out", "`DIR` to write the workflows in")
	flags.BoolVar(&f.force, "force", false, "give up edits, repairs and guards in the workflows that are replaced")
	f.world.add(cmd, "take the tools' effects from the world `W`")
	f.proof.add(cmd, "verify and repair each workflow under the policy `P`")
	flags.StringVar(&f.model.Model, "embeddings", "",
		"embed with the `MODEL` at $OPENAI_BASE_URL, which is sent the requests and calls, and not by words")
	flags.BoolVar(&f.model.noCache, "no-cache", false, "neither read nor keep embeddings")
	return cmd
}

func (f *compileFlags) run(cmd *cobra.Command, sources []string) (err error) {
	r := harness.NewResult("compile", f.data.Seed)
	if err := f.check(cmd); err != nil {
		return err
	}
	if err := f.configure(cmd, r); err != nil {
		return err
	}
	var p *prover
	if f.proof.spec != "" {
		if p, err = f.proof.open(cmd, r, f.opts.Tools); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, p.Solver.Close()) }()
	}
	f.data.Tools = underAllNames(f.opts)
	f.data.Lazy = true
	f.data.Hold = compiling.MostHeld
	sets, err := f.data.open(cmd, sources)
	if err != nil {
		return err
	}
	b, err := compiling.Compile(cmd.Context(), sets, f.opts)
	f.model.reportSpending(cmd)
	if err != nil {
		return err
	}
	folder := workflow.Folder{Workflows: b.Workflows()}
	if p != nil {
		if err := f.mend(cmd.Context(), p, &folder, r); err != nil {
			return err
		}
		b.Replace(folder.Workflows)
	}
	for i, w := range folder.Workflows {
		d := draw.Describe(w)
		if p != nil {
			d.Verification = &r.Workflows[i]
		}
		r.AddDrawing(d)
	}
	r.Intents, r.Compilation = compiling.Account(b, f.data.Seed)
	others, err := folder.Save(f.dir, replacing(cmd, f.force))
	if err != nil {
		return err
	}
	for i, in := range r.Intents {
		if in.Status == harness.Compiled {
			r.Intents[i].File = workflow.Path(f.dir, in.Name)
		}
	}
	for _, set := range sets {
		r.AddDataset(set)
	}
	r.Warnings = append(r.Warnings, slices.Concat(b.Corpus.Warnings, others)...)
	return f.out.emit(cmd, r)
}

// mend replaces each workflow with its repair, and puts the verdicts in r.
func (f *compileFlags) mend(ctx context.Context, p *prover, folder *workflow.Folder, r *harness.Result) error {
	folder.Policy = p.Model.Name
	folder.Guards = map[string][]string{}
	var verdicts []verify.Verification
	for i, w := range folder.Workflows {
		out, err := p.Repair(ctx, w)
		if err := errors.Join(err, ctx.Err()); err != nil {
			return fmt.Errorf("%s: %w", w.Name, err)
		}
		folder.Workflows[i] = out.Workflow
		var rules []string
		for _, added := range out.Additions {
			rules = append(rules, added.Rule)
		}
		folder.Guards[w.Name] = rules
		out.File = workflow.Path(f.dir, w.Name)
		verdicts = append(verdicts, out.Verification)
		if out.Verdict != verify.Proved {
			// It runs with the folder, and must not break a rule with nobody looking.
			question := fmt.Sprintf("This workflow is not proved to keep the policy %s. Go ahead?", p.Model.Name)
			folder.Workflows[i] = route.Approved(out.Workflow, question)
			r.Warn(out.File + " is not proved, so it asks for approval before each write; mend it or remove it")
		}
	}
	r.SetVerifications(verdicts, p.digest)
	return nil
}

func (f *compileFlags) check(cmd *cobra.Command) error {
	if f.dir == "" {
		return usageError(cmd, errors.New("got no --out, want the folder for the workflows"))
	}
	if cmd.Flags().Changed("embeddings") && f.model.Model == "" {
		return usageError(cmd, errors.New("got an empty --embeddings, want a model's name"))
	}
	if info, err := os.Stat(f.dir); err == nil && !info.IsDir() {
		return fmt.Errorf("--out %s: got a file, want a folder", f.dir)
	}
	return errors.Join(f.proof.check(cmd), checkFolder(f.dir))
}

// configure completes the compiler's options, and records them in r.
func (f *compileFlags) configure(cmd *cobra.Command, r *harness.Result) (err error) {
	if f.opts, err = f.options(r); err != nil {
		return err
	}
	params := r.Provenance.Parameters
	// Of two tools with one name the later is believed, and a world knows best.
	if f.world.spec = cmp.Or(f.world.spec, f.proof.world()); f.world.spec != "" {
		name, tools, err := f.world.tools(cmd)
		if err != nil {
			return err
		}
		f.opts.Tools, params["world"], params["world_tools"] = slices.Concat(f.opts.Tools, tools), name, toolsDigest(tools)
	}
	if f.model.Model != "" {
		client, err := f.model.client()
		if err != nil {
			return err
		}
		f.opts.Embed, params["embeddings"] = client.Embed, f.model.Model
	}
	return nil
}
