package cli

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/compiler"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/toolio"
	"github.com/tracebench/tracebench/trace"
)

// compilerFlags configure the compiler, for every command that uses it.
type compilerFlags struct {
	opts  compiler.Options
	tools string
}

func (f *compilerFlags) add(cmd *cobra.Command) {
	f.opts = compiler.Options{Similarity: compiler.DefaultSimilarity, Support: compiler.DefaultSupport, Aliases: map[string]string{}}
	workersFlag(cmd, &f.opts.Workers)
	flags := cmd.Flags()
	flags.Var(pathValue{&f.tools}, "tools", "take the tools' effects and tests of success from `FILE`, an MCP or OpenAI tool list")
	flags.Func("alias", "read one tool name as another, given as `OLD=NEW`; repeat the flag for more", f.addAlias)
	flags.Func("similarity", fmt.Sprintf("least average cosine `S` within an intent (default %v)", f.opts.Similarity), func(s string) (err error) {
		if f.opts.Similarity, err = strconv.ParseFloat(s, 64); err != nil || math.IsNaN(f.opts.Similarity) || f.opts.Similarity <= 0 || f.opts.Similarity > 1 {
			return errors.New("want a number above 0 and at most 1")
		}
		return nil
	})
	flags.StringArrayVar(&f.opts.Constants, "allow-constant", nil, "let `TEXT` be stored in a workflow, though it looks like a credential; may be repeated")
	flags.Var(bounded{&f.opts.Support, 1, math.MaxInt32}, "min-support", "least number of traces that make an intent")
}

func (f *compilerFlags) addAlias(s string) error {
	old, name, _ := strings.Cut(s, "=")
	old, name = strings.TrimSpace(old), strings.TrimSpace(name)
	aliases := f.opts.Aliases
	switch {
	case old == "" || name == "" || old == name:
		return errors.New("want OLD=NEW, with two different names")
	case aliases[old] != "" && aliases[old] != name:
		return fmt.Errorf("%s is already an alias of %s", old, aliases[old])
	case aliases[name] != "" || slices.Contains(slices.Collect(maps.Values(aliases)), old):
		return errors.New("got a chain of aliases, want each mapped straight to its final name")
	}
	aliases[old] = name
	return nil
}

// options returns the compiler's options, and records them in r.
func (f *compilerFlags) options(r *harness.Result) (compiler.Options, error) {
	opts := f.opts
	params := map[string]string{"similarity": fmt.Sprint(opts.Similarity), "min_support": strconv.Itoa(opts.Support), "embeddings": "lexical"}
	r.Provenance.Parameters = params
	for old, name := range opts.Aliases {
		params["alias "+old] = name
	}
	if len(opts.Constants) > 0 {
		allowed := strings.Join(slices.Sorted(slices.Values(opts.Constants)), "\x00")
		params["allowed_constants"] = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(allowed)))
	}
	if f.tools != "" {
		tools, err := toolio.Read(f.tools)
		if err != nil {
			return opts, err
		}
		opts.Tools, params["tools"] = tools, toolsDigest(tools)
	}
	return opts, nil
}

// underAllNames returns the declared tools, each also under its aliases.
func underAllNames(opts compiler.Options) []trace.Tool {
	tools := slices.Clone(opts.Tools)
	for _, tool := range opts.Tools {
		for old, name := range opts.Aliases {
			if name == tool.Name {
				tools = append(tools, trace.Tool{Name: old, Succeeds: tool.Succeeds})
			}
		}
	}
	return tools
}

func toolsDigest(tools []trace.Tool) string {
	h := sha256.New()
	for _, t := range tools {
		h.Write([]byte(jsonval.Key([]any{t.Name, string(t.Effect), t.InputSchema, t.OutputSchema})))
		h.Write([]byte(t.Previews + t.Static))
	}
	return fmt.Sprintf("sha256:%x", h.Sum(nil))
}
