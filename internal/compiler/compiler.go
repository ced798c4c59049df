// Package compiler turns agent traces into workflows, one for each recurring
// intent. It needs no model, and knows no corpus or tool by name.
//
//	build, err := compiler.Compile(ctx, traces, nil, compiler.Options{})
//	workflows := build.Workflows()
//
// It may import workflow, runtime and the shared packages, and nothing of the harness.
package compiler

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/compiler/deps"
	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/parallel"
	"github.com/tracebench/tracebench/internal/runtime/route"
	"github.com/tracebench/tracebench/trace"
)

// The defaults are the paper's.
const (
	DefaultSimilarity = 0.45
	DefaultSupport    = 5
)

// Options configure a compilation. The zero value gives the defaults.
type Options struct {
	// Tools are believed before the traces' own descriptions.
	Tools []trace.Tool
	// Aliases map other names of a tool to its one name.
	Aliases map[string]string
	// Similarity is the least average cosine within an intent, and Support the
	// least number of traces that make one.
	Similarity float64
	Support    int
	// Constants are texts that may be stored, though they look like credentials.
	Constants []string
	// Embed, if set, replaces the lexical embedding.
	Embed func(ctx context.Context, texts []string) ([][]float64, error)
	// Workers is one for each core by default. It never changes the result.
	Workers int
}

// A Corpus is traces after the work that is done on each by itself. It can be
// compiled many times, with different runs left out.
type Corpus struct {
	// Runs are the examples to follow: failed runs and runs without calls are not.
	Runs []*denoise.Run
	// Failed and Idle count the traces that are not among Runs.
	Failed, Idle int
	Warnings     []string

	opts     Options
	catalog  denoise.Catalog
	model    *deps.Model
	splitter *intents.Splitter
	docs     map[*denoise.Run][]*intents.Document
	// idle has the runs that are counted in Idle. The agent may have declined in them.
	idle []*intents.Document
	// openings has each run's first message.
	openings map[*denoise.Run]opening
	names    nameCache
}

// Prepare denoises traces and splits them into jobs.
func Prepare(ctx context.Context, traces []*trace.Trace, opts Options) (*Corpus, error) {
	return prepareSettled(ctx, traces, withGravestEffects(opts, traces))
}

// prepareSettled takes options in which the tools' effects are settled.
func prepareSettled(ctx context.Context, traces []*trace.Trace, opts Options) (*Corpus, error) {
	opts.Similarity, opts.Support = cmp.Or(opts.Similarity, DefaultSimilarity), cmp.Or(opts.Support, DefaultSupport)
	c := &Corpus{opts: opts, docs: map[*denoise.Run][]*intents.Document{}, openings: map[*denoise.Run]opening{}}
	catalog := denoise.NewCatalog(opts.Tools, opts.Aliases)
	examples := slices.DeleteFunc(slices.Clone(traces), (*trace.Trace).Failed)
	c.Failed = len(traces) - len(examples)
	slices.SortStableFunc(examples, func(a, b *trace.Trace) int { return cmp.Compare(a.ID, b.ID) })
	c.catalog = catalog
	c.model = deps.Learn(slices.Values(examples))
	grounds := sharedEvidence{}
	private := map[*denoise.Run]intents.Private{}
	for seen := range parallel.Map(slices.Values(examples), opts.Workers, c.examine) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		r := seen.opening.run
		grounds.compact(r)
		if len(r.Steps) == 0 {
			c.Idle++
			c.idle = append(c.idle, seen.private.Describe([]*intents.Job{intents.Whole(r)})...)
			continue
		}
		c.Runs = append(c.Runs, r)
		c.openings[r] = seen.opening
		private[r] = seen.private
	}
	c.warn(catalog)

	c.splitter = intents.NewSplitter(c.Runs)
	var all []*intents.Document
	for docs := range parallel.Map(slices.Values(c.Runs), opts.Workers, func(r *denoise.Run) []*intents.Document {
		return private[r].Describe(c.splitter.Split(intents.Whole(r)))
	}) {
		c.docs[docs[0].Job.Run] = docs
		all = append(all, docs...)
	}
	return c, c.embed(ctx, all)
}

type examined struct {
	opening opening
	private intents.Private
}

// examine does all the work that reads a trace's values, while they are in the processor's cache.
func (c *Corpus) examine(t *trace.Trace) examined {
	r := c.clean(t)
	r.Secrets() // The run remembers them.
	private := intents.PrivateTerms(r)
	return examined{opening{r, private.Opening(r), route.Terms(r.Opening)}, private}
}

func (c *Corpus) clean(t *trace.Trace) *denoise.Run {
	return denoise.Clean(t, c.model.Attribute(t), c.catalog)
}

// sharedEvidence keeps one copy of what the compiler needs of a link's evidence.
// The rest is for people, and would fill the memory.
type sharedEvidence map[ground]*trace.Evidence

type ground struct {
	arg, path string
	hard      bool
}

func (shared sharedEvidence) compact(r *denoise.Run) {
	for _, s := range r.Calls {
		for i, l := range s.Links {
			g := ground{l.Evidence.Arg, l.Evidence.Path, l.Evidence.Hard}
			if shared[g] == nil {
				shared[g] = &trace.Evidence{Arg: g.arg, Path: g.path, Hard: g.hard}
			}
			s.Links[i].Evidence = shared[g]
		}
	}
}

func (c *Corpus) embed(ctx context.Context, docs []*intents.Document) error {
	if c.opts.Embed == nil || len(docs) == 0 {
		return nil
	}
	texts := make([]string, len(docs))
	for i, d := range docs {
		texts[i] = d.Text()
	}
	vectors, err := c.opts.Embed(ctx, texts)
	if err != nil {
		return fmt.Errorf("embeddings: %w", err)
	}
	if len(vectors) != len(docs) {
		return fmt.Errorf("embeddings: got %d, want %d", len(vectors), len(docs))
	}
	for i, d := range docs {
		d.Embedding = vectors[i]
	}
	return nil
}

// Jobs returns the jobs that a run was split into, in order.
func (c *Corpus) Jobs(r *denoise.Run) []*intents.Document { return c.docs[r] }

// warn reports the tools of unknown effect, and aliases that join different effects.
func (c *Corpus) warn(catalog denoise.Catalog) {
	assumed, effects := map[string]bool{}, map[string]map[string]bool{}
	own := denoise.Catalog{Tools: catalog.Tools}
	for _, r := range c.Runs {
		calls := r.Trace.Calls()
		for _, s := range r.Calls {
			if s.Assumed() {
				assumed[s.Tool] = true
			}
			if len(catalog.Aliases) == 0 {
				continue
			}
			for _, name := range [...]string{calls[s.Index].Tool, s.Tool} {
				if _, spec := own.Describe(r.Trace, name); spec != nil && spec.Effect != "" {
					if effects[s.Tool] == nil {
						effects[s.Tool] = map[string]bool{}
					}
					effects[s.Tool][name+" is "+string(spec.Effect)] = true
				}
			}
		}
	}
	if names := slices.Sorted(maps.Keys(assumed)); len(names) > 0 {
		c.Warnings = append(c.Warnings, fmt.Sprintf("nothing says what these tools do, so they are treated as irreversible and every call of them is kept: %s; declare their effects with --tools or --world", some(names)))
	}
	for _, tool := range slices.Sorted(maps.Keys(effects)) {
		declared := slices.Sorted(maps.Keys(effects[tool]))
		effect := declared[0][strings.LastIndex(declared[0], " "):]
		if slices.ContainsFunc(declared, func(d string) bool { return !strings.HasSuffix(d, effect) }) {
			c.Warnings = append(c.Warnings, fmt.Sprintf("the aliases of %s merge different effects (%s); map only tools that do the same", tool, strings.Join(declared, ", ")))
		}
	}
}

// maxNamed bounds the names in one message.
const maxNamed = 8

func some(names []string) string {
	if len(names) > maxNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNamed], ", "), len(names)-maxNamed)
	}
	return strings.Join(names, ", ")
}
