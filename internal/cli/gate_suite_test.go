package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGateHoldsASuiteRunToItsTokens(t *testing.T) {
	t.Chdir(t.TempDir())
	var tokens atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": "No."}}], `+
			`"usage": {"prompt_tokens": %d}}`, tokens.Load())
	}))
	t.Cleanup(server.Close)
	t.Setenv("OPENAI_BASE_URL", server.URL+"/v1")
	t.Setenv("OPENAI_API_KEY", "")
	require.NoError(t, lendingSuite(t).Save("s"))

	tokens.Store(100)
	runWanting(t, exitFinding, "suite run s --cache answers --model lean -o base.json")
	runWanting(t, exitFinding, "suite run s --cache answers --model lean --repeats 3 -o more.json")
	tokens.Store(200)
	runWanting(t, exitFinding, "suite run s --cache answers --model wordy -o new.json")
	runWanting(t, exitFinding, "suite run s --cache answers --model wordy --offline -o cached.json")

	assert.Contains(t, runWanting(t, exitOK, "gate base.json more.json"), "Holm p")
	for _, next := range []string{"new.json", "cached.json"} {
		assert.Contains(t, runWanting(t, exitFinding, "gate base.json "+next), "tokens grew from 100 to 200")
	}
	runWanting(t, exitOK, "gate base.json new.json --max-token-growth 3")
}
