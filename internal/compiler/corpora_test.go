package compiler

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/testenv"
	"github.com/tracebench/tracebench/internal/testenv/tracetest"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/internal/world/sandbox"
	"github.com/tracebench/tracebench/trace"
)

func generate(opts sandbox.Options) []*trace.Trace {
	return tracetest.Traces(slices.Collect(sandbox.Generate(opts)))
}

func TestRetail(t *testing.T) {
	c := prepare(t, tracetest.Traces(tracetest.Corpus(t, "tau-retail")), Options{})
	outcomes := compileAll(t, c)
	opening := []string{"find_user_id_by_name_zip", "find_user_id_by_email", "get_user_details", "get_order_details"}
	for name, rest := range map[string][]string{
		"cancel_pending_order": nil, "return_delivered_order_items": nil,
		"exchange_delivered_order_items": {"get_product_details"}, "modify_pending_order_items": {"get_product_details"},
	} {
		require.NotNil(t, outcomes[name].Workflow, name)
		assert.Equal(t, slices.Concat(opening, rest, []string{name}), toolsOf(outcomes[name].Workflow))
	}

	supported := map[*intents.Job]bool{}
	for _, o := range outcomes {
		if o.Workflow == nil {
			continue
		}
		file := text(t, o.Workflow)
		for _, j := range o.Support {
			supported[j] = true
			for _, s := range j.Steps {
				jsonval.Leaves(s.Args, func(path jsonval.Path, v any) {
					if value, _ := v.(string); len(value) > 4 && path.Name() != "reason" && s.Tool != "think" {
						assert.NotContains(t, file, value, "a customer's data")
					}
				})
			}
		}
	}
	writing, covered := 0, 0
	for _, r := range c.Runs {
		if docs := c.Jobs(r); len(docs[0].Job.Goals) > 0 {
			if writing++; !slices.ContainsFunc(docs, func(d *intents.Document) bool { return !supported[d.Job] }) {
				covered++
			}
		}
	}
	assert.Equal(t, 181, writing)
	assert.GreaterOrEqual(t, float64(covered), 0.85*181)
}

func TestOtherCorporaCompileOrRefuse(t *testing.T) {
	for _, name := range []string{"tau-airline", "t1-sample"} {
		assert.NotEmpty(t, compileAll(t, prepare(t, tracetest.Traces(tracetest.Corpus(t, name)), Options{})), name)
	}
}

func TestSandbox(t *testing.T) {
	testenv.Long(t)
	static := Options{Tools: []trace.Tool{{Name: "payments.get_currency", Static: "the sandbox"}}}
	outcomes := compileAll(t, prepare(t, generate(sandbox.Options{}), static))
	send := outcomes["payments_send_money"].Workflow
	assert.Equal(t, []string{"vault.get_passwords", "payments.login", "contacts.login", "contacts.list_contacts", "payments.find_user", "payments.send_money"}, toolsOf(send))
	assert.Equal(t, workflow.CopyEdge, send.Node("payments_send_money").Args["access_token"].Class)
	assert.Equal(t, "static.currency", send.Node("payments_send_money").Args["currency"].Expr)
	assert.NotContains(t, text(t, send), "tok_")

	explicit := compileAll(t, prepare(t, generate(sandbox.Options{ExplicitPlaylists: true}), Options{}))
	for _, name := range []string{"music_add_song", "music_remove_song"} {
		assert.Equal(t, Conflicting, outcomes[name].Cause)
		assert.NotNil(t, explicit[name].Workflow, explicit[name].Reason)
	}

	// The check that the other tests lean on can fail.
	job := outcomes["payments_send_money"].Support[0]
	args := send.Node("payments_send_money").Args
	args["to"], args["note"] = args["note"], args["to"]
	require.ErrorContains(t, consistent(send, job), "no recorded call")
	send.Nodes = send.Nodes[:len(send.Nodes)-1]
	require.ErrorContains(t, consistent(send, job), "would not make")
}

// For any corpus, every workflow is valid and consistent with its support, the
// input's order and the number of workers change no byte, and splitting is idempotent.
func TestProperties(t *testing.T) {
	for seed := range uint64(testenv.Size(8, 1)) {
		rng := rand.New(rand.NewPCG(seed, 0))
		traces := generate(sandbox.Options{Size: 60 + rng.IntN(200), Seed: seed, ExplicitPlaylists: seed%2 == 0})
		for _, tr := range traces {
			// Damage some, as real logs are.
			if at := rng.IntN(10 * len(tr.Events)); at < len(tr.Events) {
				tr.Events = slices.Delete(tr.Events, at, at+1)
			}
		}
		render := func(workers int) map[string]string {
			c, files := prepare(t, traces, Options{Workers: workers}), map[string]string{}
			for name, o := range compileAll(t, c) {
				if files[name] = o.Reason; o.Workflow != nil {
					files[name] = text(t, o.Workflow)
				}
			}
			for _, r := range c.Runs {
				for _, d := range c.Jobs(r) {
					require.Equal(t, []*intents.Job{d.Job}, c.splitter.Split(d.Job))
				}
			}
			return files
		}
		before := render(1)
		require.NotEmpty(t, before)
		rng.Shuffle(len(traces), func(i, j int) { traces[i], traces[j] = traces[j], traces[i] })
		require.Equal(t, before, render(4), "seed %d", seed)
	}
}
