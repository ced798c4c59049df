package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/compiler"
	"github.com/tracebench/tracebench/internal/eval/compiling"
	"github.com/tracebench/tracebench/trace"
)

// requestLog is an invented run of seven calls. Its blanks are the last call's method, address and amount.
const requestLog = `{"method": "get", "url": "/api_docs/app_descriptions", "data": {}}
{"method": "post", "url": "/bank/auth/token", "data": {"username": "kim", "password": "tulip-88"}}
{"method": "get", "url": "/api_docs/api_doc", "data": {"app_name": "bank", "api_name": "ask"}}
{"method": "post", "url": "/mail/auth/token", "data": {"username": "kim", "password": "tulip-88"}}
{"method": "get", "url": "/bank/friends", "data": {"access_token": "TOKEN"}}
{"method": "get", "url": "/bank/friends", "data": {"access_token": "TOKEN"}}
{"method": %q, "url": "/bank/requests", "data": {"access_token": "TOKEN", "email": %q, "amount": %d}}
`

// writeScenario writes an instance for each method.
func writeScenario(t *testing.T, dir, name, log string, methods ...string) {
	for i, method := range methods {
		id := fmt.Sprintf("%s_%d", name, i+1)
		address := []string{"ann", "bob", "cyd"}[i] + "@example.com"
		amount := 12 + 19*i
		write(t, filepath.Join(dir, "appworld", "tasks", id, "logs", "api_calls.jsonl"),
			fmt.Sprintf(strings.ReplaceAll(log, "TOKEN", jwt("bank")), method, address, amount))
		write(t, filepath.Join(dir, "data", "tasks", id, "specs.json"),
			fmt.Sprintf(`{"instruction": "Request %d dollars from %s."}`, amount, address))
	}
}

func TestCaseStudy(t *testing.T) {
	dir := t.TempDir()
	twoUsers := strings.Replace(requestLog, `/mail/auth/token", "data": {"username": "kim"`,
		`/bank/auth/token", "data": {"username": "lee"`, 1)
	writeScenario(t, dir, "alike", requestLog, "post", "post", "post")
	writeScenario(t, dir, "opposed", requestLog, "post", "delete", "post")
	writeScenario(t, dir, "alone", requestLog, "post")
	writeScenario(t, dir, "whose", twoUsers, "post", "post", "post")
	write(t, filepath.Join(dir, "appworld", "tasks", "empty_1", "logs", "api_calls.jsonl"), "")
	r := harness.NewResult("reproduce", 0)
	job := &run{ctx: t.Context(), opts: Options{Data: datasets.Options{Dir: dir}}, result: r}
	c, err := job.open("appworld")
	require.NoError(t, err)
	r.Experiments, err = appWorldCases(job, c, harness.Experiment{Name: "appworld-cases"})
	require.NoError(t, err)
	assertAll(t, harness.DifferentData, r.Experiments...)

	alike := findRow(t, r, "appworld-cases", "alike").Measures
	require.Equal(t, "compiled", alike[0].Text)
	got := map[string]float64{}
	for _, m := range alike[1:] {
		got[m.Name] = *m.Value
	}
	// Each run keeps its write and the two reads of unknown use; cold adds the bank's login.
	want := map[string]float64{"runs": 3, "calls before": 21, "calls after": 9, "cold": 12, "without repeats": 12}
	assert.Equal(t, want, got)
	for _, name := range []string{"opposed", "alone", "whose", "empty"} {
		measures := findRow(t, r, "appworld-cases", name).Measures
		assert.Contains(t, measures[0].Text, "refused: ", name)
		assert.Nil(t, measures[3].Value, name)
	}
}

func TestAppWorldIsDenoised(t *testing.T) {
	d, err := datasets.Open(filepath.Join("testdata", "appworld"), datasets.Options{})
	require.NoError(t, err)
	b, err := compiling.Compile(t.Context(), []*datasets.Dataset{d}, compiler.Options{Support: 1})
	require.NoError(t, err)
	assert.Empty(t, b.Corpus.Warnings)
	var got []string
	for _, s := range b.Corpus.Runs[0].Calls {
		got = append(got, fmt.Sprint(s.Effect(), " ", s.Label))
	}
	// With no output on record, nothing shows whether the orders that were listed mattered.
	assert.Equal(t, []string{
		"read exploratory", "read essential", "read unknown", "read unknown", "read redundant", "irreversible essential",
	}, got)

	records, err := d.All()
	require.NoError(t, err)
	assert.Equal(t, []trace.Edge{
		{Producer: 1, Consumer: 2}, {Producer: 1, Consumer: 3}, {Producer: 1, Consumer: 4}, {Producer: 1, Consumer: 5},
	}, records[0].Key.Edges)
	assert.Empty(t, records[1].Key.Edges, "one of its two logins had the wrong password")
	assert.Equal(t, 1, d.Counts["doubtful_edges"])
}
