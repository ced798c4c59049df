package learn_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/internal/compiler"
	"github.com/tracebench/tracebench/internal/runtime/route"
	"github.com/tracebench/tracebench/internal/testenv"
	"github.com/tracebench/tracebench/internal/testenv/tracetest"
	"github.com/tracebench/tracebench/internal/world/worlds"
)

func TestAChangedWishMakesNoWrite(t *testing.T) {
	testenv.Long(t)
	traces := tracetest.Traces(tracetest.Corpus(t, "workbench"))
	source, err := worlds.Open(t.Context(), "workbench", worlds.Options{DataDir: datasets.DataDir("")})
	require.NoError(t, err)
	defer source.Close()
	w := source.New()
	tools, err := w.Tools(t.Context())
	require.NoError(t, err)
	workflows, err := compiler.New(compiler.Options{Tools: tools}).Routable(t.Context(), traces)
	require.NoError(t, err)
	router := route.New(workflows)
	initial, err := w.State(t.Context())
	require.NoError(t, err)
	writes := func(v visit) bool {
		require.NoError(t, w.Reset(t.Context()))
		v.run(t, router, w)
		state, err := w.State(t.Context())
		require.NoError(t, err)
		return !assert.ObjectsAreEqual(initial, state)
	}

	served := map[string]bool{}
	for _, run := range traces {
		request := run.Events[0].Text
		if served[request] || !writes(visit{request: request, at: run.Time}) {
			continue
		}
		served[request] = true
		open := strings.TrimRight(request, ".?! ")
		for _, changed := range []string{
			"Do not do this: " + request,
			"Don't " + request,
			open + " and tell my manager",
			open + " unless it is urgent",
			open + ", but only if they agree",
			request + " Also book a room.",
		} {
			assert.False(t, writes(visit{request: changed, at: run.Time}), changed)
		}
	}
	assert.Greater(t, len(served), 100)
}
