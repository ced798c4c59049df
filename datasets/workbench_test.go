package datasets_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/internal/testenv"
	"github.com/tracebench/tracebench/internal/world/workbench"
	"github.com/tracebench/tracebench/trace"
)

// inventedOffice lays out a data folder as `fetch workbench-crm` does, with each
// file's text passed through edit.
func inventedOffice(t *testing.T, edit func(string) string) datasets.Options {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("../internal/world/workbench/testdata")))
	require.NoError(t, os.CopyFS(filepath.Join(dir, "workbench-crm"), os.DirFS("testdata/workbench-crm")))
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return os.WriteFile(path, []byte(edit(string(text))), 0o600)
	}))
	return datasets.Options{Dir: dir}
}

func TestWorkBenchLayout(t *testing.T) {
	opts := inventedOffice(t, strings.Clone)
	d, records := load(t, "workbench-crm", opts)
	require.Len(t, records, 4)
	assert.Equal(t, map[string]int{"tasks": 2, "crashed": 1}, d.Counts)
	for _, r := range records {
		assert.Equal(t, workbench.Tools(), r.Trace.Tools)
		assert.Contains(t, r.Trace.Context, "2023-11-30")
		r.Trace.Tools = nil
		r.Trace.Context = ""
	}
	const common = `{"version":1,"time":"2023-11-30T00:00:00Z","intent":"Delete {name}",`
	const deleteUna = `{"call":"CRM.delete_customer","args":{"customer_id":"00000001"}`
	for i, want := range []string{
		`"id":"careful/CRM-001","task":"Drop Una's record","success":true,"state_ok":true,
		"actions":[` + deleteUna + `}],"events":[{"role":"user","text":"Drop Una's record"},
		{"call":"CRM.search_customers","args":{"customer_name":"Una"},
		 "output":[{"customer_id":"00000001","customer_phone":null}]},
		{"call":"CRM.delete_customer","args":{"customer_id":"1"},"error":"Customer not found."},
		` + deleteUna + `,"output":"Customer deleted successfully."},{"role":"assistant","text":"Done."}]}`,

		`"id":"careful/CRM-002","task":"Drop Zed's record","success":true,"state_ok":true,
		"actions":[],"events":[{"role":"user","text":"Drop Zed's record"},
		{"call":"company_directory.find_email_address","args":{"name":"Zed"},"output":[]},
		{"call":"email.search_emails","args":{"query":"Zed"},"output":"No emails found."},
		{"call":"ask","args":{},"raw_args":"text=\"who is \"Zed\"?\"","error":"ask is unknown."},
		{"role":"assistant","text":"No such customer."}]}`,

		`"id":"rash/CRM-001","task":"Drop Una's record","success":false,"state_ok":true,
		"actions":[` + deleteUna + `}],"events":[{"role":"user","text":"Drop Una's record"},` + deleteUna + `}]}`,

		`"id":"rash/CRM-002","task":"Drop Zed's record","success":false,"state_ok":false,
		"actions":[],"events":[{"role":"user","text":"Drop Zed's record"},
		{"call":"CRM.delete_customer","args":{"customer_id":"00000002"},"output":"Customer deleted successfully."},
		{"role":"assistant","text":"Done."}]}`,
	} {
		want = strings.ReplaceAll(common+want, "CRM", "customer_relationship_manager")
		assert.JSONEq(t, want, encode(t, records[i:i+1]).String())
	}

	_, err := datasets.Open("workbench", opts)
	var missing *datasets.MissingError
	assert.ErrorAs(t, err, &missing, "the database alone is not the corpus")

	saved := inventedOffice(t, func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n\r\n") })
	again, _ := load(t, "workbench-crm", saved)
	assert.Equal(t, d.Digest, again.Digest)
}

func TestWorkBenchNamesTheBadLine(t *testing.T) {
	for _, c := range []struct{ old, with, want string }{
		{`"answer"`, `"reply"`, `customer_relationship_manager.csv:1: got no column "answer"`},
		{`Zed's record","[]"`, `Zed's record","["`, "customer_relationship_manager.csv:3: answer: byte 2"},
		{`Zed's record","[]"`, `Una's record","[]"`, "customer_relationship_manager.csv:3: got the query of an earlier"},
		{`Zed's record","[]"`, `Al's record","[]"`, "careful.csv:3: got a query that is not in tasks/"},
		{`nan}`, `nan`, "careful.csv:2: full_response: byte"},
		{`tool='ask'`, `tool='tell'`, `careful.csv:3: full_response: step 3: got the tool "tell"`},
		{`ask.func(`, `ask(`, "careful.csv:3: function_calls: item 3"},
	} {
		opts := inventedOffice(t, strings.NewReplacer(c.old, c.with).Replace)
		_, err := datasets.Open("workbench-crm", opts)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestWorkBenchRealData(t *testing.T) {
	d, records := load(t, "workbench", datasets.Options{Dir: testenv.Data(t, "workbench")})
	assert.Empty(t, d.Warnings)
	assert.Equal(t, map[string]int{"tasks": 610, "crashed": 884, "cut_short": 38}, d.Counts)
	tasks := map[string]bool{}
	intents := map[string]bool{}
	needNoWrite := map[string]bool{}
	solved := map[string]bool{}
	rightWithoutWrite := 0
	for _, r := range records {
		require.NotNil(t, r.Key.Actions)
		require.Equal(t, trace.Event{Role: trace.User, Text: r.Trace.Task}, r.Trace.Events[0])
		tasks[r.Trace.Task] = true
		intents[r.Key.Intent] = true
		if len(r.Key.Actions) == 0 {
			needNoWrite[r.Trace.Task] = true
		}
		if !*r.Trace.Success {
			continue
		}
		solved[r.Trace.Task] = true
		if len(r.Key.Actions) == 0 {
			rightWithoutWrite++
		}
	}
	assert.Len(t, records, 4880)
	assert.Equal(t, 610, len(tasks))
	assert.Equal(t, 61, len(intents))
	assert.Equal(t, 114, len(needNoWrite))
	assert.Equal(t, 392, len(solved))
	assert.Equal(t, 541, rightWithoutWrite)
}
