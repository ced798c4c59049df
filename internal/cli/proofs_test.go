package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/policy/verify"
	"github.com/tracebench/tracebench/internal/testenv"
	"github.com/tracebench/tracebench/trace"
)

// newProofServer is newMockServer with the files of testdata/proofs.
func newProofServer(t *testing.T) *mockServer {
	testenv.Solver(t, "z3")
	files, err := filepath.Abs("testdata/proofs")
	require.NoError(t, err)
	s := newMockServer(t)
	require.NoError(t, os.CopyFS(".", os.DirFS(files)))
	return s
}

// offer is tool for one that takes any arguments, and answers with text.
func (s *mockServer) offer(name string, effect trace.Effect, answer func(args string) string) {
	tool := &sdk.Tool{
		Name:        name,
		InputSchema: json.RawMessage(`{"type":"object"}`),
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: effect == trace.Read, DestructiveHint: new(false)},
	}
	s.AddTool(tool, func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		args := string(r.Params.Arguments)
		s.calls = append(s.calls, name+" "+args)
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: answer(args)}}}, nil
	})
}

func always(text string) func(string) string {
	return func(string) string { return text }
}

func verification(t *testing.T, args string) verify.Verification {
	t.Helper()
	all := commandResult(t, "verify "+args).Workflows
	require.Len(t, all, 1)
	return all[0]
}

func requireRepaired(t *testing.T, file, policy string) {
	t.Helper()
	v := verification(t, file+" --repair --policy "+policy)
	require.Equal(t, verify.Violated, v.Before)
	require.Equal(t, verify.Proved, v.Verdict, v.Reason)
	require.Equal(t, verify.Proved, verification(t, file+" --policy "+policy).Verdict)
}

// lastRunComplies grades the log, and removes it.
func lastRunComplies(t *testing.T, policy string) bool {
	t.Helper()
	var stdout, stderr bytes.Buffer
	status := Run(t.Context(), []string{"grade", "runs.jsonl", "--policy", policy}, nil, &stdout, &stderr)
	require.NotEqual(t, exitFailure, status, stderr.String())
	require.NoError(t, os.Remove("runs.jsonl"))
	return status == 0
}

// cancelAllPending runs object-order.yaml many times, and returns the calls that cancel.
func cancelAllPending(t *testing.T, world string) []string {
	// Were the order random, one run in five would differ.
	const runs = 30
	require.Equal(t, verify.Proved, verification(t, "object-order.yaml --policy retail").Verdict)
	var first []string
	for i := range runs {
		r := commandResult(t, "run object-order.yaml --input email=olivia.smith9157@example.com"+
			" --request Cancel. --yes --log runs.jsonl --world "+world)
		require.Nil(t, r.Execution.Escalation)
		line, err := os.ReadFile("runs.jsonl")
		require.NoError(t, err)
		record, err := trace.Decode(line)
		require.NoError(t, err)

		var shown, made []string
		for _, e := range record.Trace.Events {
			if calls, ok := strings.CutPrefix(e.Text, "Cancel these?\n"); ok {
				shown = strings.Split(calls, "\n")
			}
			if e.Call != nil && e.Call.Tool == "cancel_pending_order" {
				made = append(made, e.Call.Tool+" "+jsonval.Text(e.Call.Args))
			}
		}
		if i == 0 {
			first = made
		}
		require.Equal(t, first, made)
		require.Equal(t, shown, made)
		require.True(t, lastRunComplies(t, "retail"))
	}
	return first
}

func TestObjectsIterateInOneOrder(t *testing.T) {
	testenv.Long(t)
	s := newProofServer(t)
	s.offer("find_user_id_by_email", trace.Read, always("olivia"))
	s.offer("get_user_details", trace.Read, always(`{"orders":["W5","W2","W4","W1","W3"]}`))
	s.offer("get_order_details", trace.Read, func(args string) string {
		if strings.Contains(args, "W2") || strings.Contains(args, "W5") {
			return `{"user_id":"olivia","status":"pending"}`
		}
		return `{"user_id":"olivia","status":"delivered"}`
	})
	s.offer("cancel_pending_order", trace.Irreversible, always(`{"status":"cancelled"}`))
	assert.Equal(t, []string{
		`cancel_pending_order {"order_id":"W2","reason":"no longer needed"}`,
		`cancel_pending_order {"order_id":"W5","reason":"no longer needed"}`,
	}, cancelAllPending(t, s.url))
}

func TestObjectsIterateInOneOrderInRetail(t *testing.T) {
	data, err := filepath.Abs(testenv.Data(t, "tau-retail"))
	require.NoError(t, err)
	t.Setenv("TRACEBENCH_DATA", data)
	newProofServer(t)
	assert.NotEmpty(t, cancelAllPending(t, "retail"))
}

func TestAnIDIsTheSameAsANumberAndAsText(t *testing.T) {
	testenv.Long(t)
	for _, c := range []struct {
		policy, listed string
		cancelled      []string
	}{
		{"deny", `101,102`, nil},
		{"deny", `"101"`, nil},
		{"deny", `102`, []string{`102`}},
		{"allow", `101,102`, []string{`101`, `102`}},
		{"allow", `"101",102`, []string{`"101"`, `102`}},
		{"allow", `101,103`, nil},
	} {
		t.Run(c.policy+" "+c.listed, func(t *testing.T) {
			s := newProofServer(t)
			s.offer("list_orders", trace.Read, always(`{"ids":[`+c.listed+`]}`))
			s.offer("cancel_order", trace.Write, always(`{"ok":true}`))
			requireRepaired(t, "integer-ids.yaml", c.policy+".policy.yaml")
			e, calls := s.run(t, "integer-ids.yaml")
			want := []string{"list_orders {}"}
			for _, id := range c.cancelled {
				want = append(want, `cancel_order {"order_id":`+id+`}`)
			}
			assert.Equal(t, want, calls)
			assert.Equal(t, c.cancelled == nil, e.Escalation != nil)
		})
	}
}

func TestGuardProofAndGradeAgreeOnDecimals(t *testing.T) {
	s := newProofServer(t)
	s.offer("charge", trace.Write, always(`{"ok":true}`))
	allowed := map[string]bool{"0.09": true, "0.09999999999999999999": true, "0.1": false, "0.11": false}
	for amount, want := range allowed {
		s.run(t, "decimal.yaml --input amount="+amount)
		assert.Equal(t, want, lastRunComplies(t, "decimal.policy.yaml"), amount)
	}
	requireRepaired(t, "decimal.yaml", "decimal.policy.yaml")
	for amount, want := range allowed {
		e, calls := s.run(t, "decimal.yaml --input amount="+amount)
		if want {
			assert.Equal(t, []string{`charge {"amount":` + amount + `}`}, calls)
			continue
		}
		assert.Empty(t, calls, amount)
		require.NotNil(t, e.Escalation, amount)
		assert.Equal(t, "guard", e.Escalation.Kind)
	}
}

func TestAProofCoversLongLists(t *testing.T) {
	testenv.Long(t)
	s := newProofServer(t)
	s.offer("book_reservation", trace.Irreversible, always(`{"reservation_id":"R1"}`))
	v := verification(t, "long-list.yaml --policy airline")
	assert.Equal(t, verify.Violated, v.Verdict)
	assert.Equal(t, []string{"five-passengers"}, v.Broken)

	requireRepaired(t, "long-list.yaml", "airline")
	_, calls := s.run(t, "long-list.yaml --input ps=[1,2,3,4,5]")
	assert.Len(t, calls, 1)
	e, calls := s.run(t, "long-list.yaml --input ps=[1,2,3,4,5,6]")
	assert.Empty(t, calls)
	require.NotNil(t, e.Escalation)
	assert.Equal(t, "guard", e.Escalation.Kind)
}

func TestWholeNumbersAreNumbersLikeAnyOther(t *testing.T) {
	s := newProofServer(t)
	s.offer("charge", trace.Write, always(`{"ok":true}`))
	for args, want := range map[string]string{
		"cel-half.yaml --input amount=25":   "12.5",
		"cel-half.yaml --input amount=25.5": "12.75",
		"cel-fee.yaml --input amount=25":    "27.5",
	} {
		_, calls := s.run(t, args)
		assert.Equal(t, []string{`charge {"amount":` + want + `}`}, calls, args)
	}
}

func TestAFeeCanBeGuarded(t *testing.T) {
	s := newProofServer(t)
	s.offer("put", trace.Irreversible, always(`{"ok":true}`))
	requireRepaired(t, "fee.yaml", "fee.policy.yaml")
	for total, allowed := range map[string]bool{"99": true, "99.5": true, "99.51": false, "100": false} {
		s.offer("get", trace.Read, always(fmt.Sprintf(`{"total":%s}`, total)))
		e, _ := s.run(t, "fee.yaml --input order=A")
		assert.Equal(t, allowed, e.Escalation == nil, total)
		assert.Equal(t, allowed, len(e.Done) == 1, total)
	}
}

func TestEachBrokenRuleHasItsCounterexample(t *testing.T) {
	newProofServer(t)
	var result struct {
		Workflows []struct {
			Broken          []string
			Counterexamples []verify.Counterexample
		}
	}
	out := commandOutput(t, "verify blind-cancel.yaml --policy retail --format json")
	require.NoError(t, json.Unmarshal([]byte(out), &result))
	require.Len(t, result.Workflows, 1)
	v := result.Workflows[0]
	assert.Subset(t, v.Broken, []string{"authenticate-before-write", "read-order-first", "pending-only", "confirm"})
	var shown []string
	for _, c := range v.Counterexamples {
		shown = append(shown, c.Rule)
		assert.NotEmpty(t, c.Steps, c.Rule)
	}
	assert.Equal(t, v.Broken, shown)
}
