package loo

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/compiler"
	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/trace"
)

func TestAFailedWriteIsNotExpected(t *testing.T) {
	tools := []trace.Tool{{Name: "pay", Effect: trace.Write, Succeeds: `output.status == "paid"`}}
	run := runOf(t, "t", true, `{"call":"pay","args":{"id":"a"},"error":"busy"}`,
		`{"call":"pay","args":{"id":"a"},"output":{"status":"later"}}`, payA)
	tr := &trial{script: NewScript(compiler.Options{Tools: tools}, tools)}
	assert.Len(t, tr.actions(&denoise.Run{Trace: run}), 1)
}

func TestAStopAfterACallOfUnknownEffectIsNotKnownToBeSafe(t *testing.T) {
	for tool, want := range map[string]harness.CaseOutcome{
		"charge":                   harness.CaseUnjudged,
		"transfer_to_human_agents": harness.CaseEscalated,
	} {
		p := play(runOf(t, "t", true, `{"call":"`+tool+`","args":{"id":"a"},"output":"ok"}`, shipA))
		_, err := send(t, p, tool, idA)
		require.NoError(t, err)
		c := harness.HoldoutCase{Kind: "tool error"}
		p.judge(&c, new(secret.Set))
		assert.Equal(t, want, c.Outcome, tool)
	}
}
