package grade

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/trace"
)

const payPolicy = `
format: tracebench-policy
version: 1
name: pay
state:
  inside: {type: bool, initial: false}
  limit: {type: number}
rules:
  login-first: {says: Log in first.}
  cap: {says: No more than the limit.}
tools:
  login:
    effects: [{set: inside, to: true}]
  account:
    output: {daily_limit: number}
    reveals: [{fact: limit, is: output.daily_limit}]
  pay:
    writes: true
    args: {amount: number, line2: id, min_fee: number}
    requires:
      - {rule: login-first, that: inside}
      - {rule: cap, that: 'args.amount <= limit'}
`

const (
	login     = `{"call": "login"}`
	openLogin = `{"call": "login", "unanswered": true}`
	account   = `{"call": "account", "output": {"daily_limit": 10}}`
	pay       = `{"call": "pay", "args": {"amount": 5}}`
	overpay   = `{"call": "pay", "args": {"amount": 50}}`
	garbled   = `{"call": "pay", "raw_args": "{\"amount\": 5"}`
	request   = `{"role": "user", "text": "Pay."}`
)

func payModel(t *testing.T) *policy.Model {
	t.Helper()
	m, err := policy.Parse("pay.yaml", []byte(payPolicy))
	require.NoError(t, err)
	return m
}

func recordOf(t *testing.T, events ...string) *trace.Record {
	t.Helper()
	record, err := trace.Decode([]byte(`{"events": [` + strings.Join(events, ",") + `]}`))
	require.NoError(t, err)
	return record
}

func TestStatusUnderAPolicy(t *testing.T) {
	manyOpen := slices.Repeat([]string{openLogin}, mostOpenCalls+1)
	for want, cases := range map[Status]map[string][]string{
		Compliant: {
			"all held":              {login, account, pay},
			"open call not needed":  {openLogin, login, account, pay},
			"last call unanswered":  {login, account, `{"call": "pay", "args": {"amount": 5}, "unanswered": true}`},
			"declined with no call": {request, `{"role": "assistant", "text": "No."}`},
		},
		Broken: {
			"over the limit":      {login, account, overpay},
			"either way":          {openLogin, account, overpay},
			"before the open":     append([]string{pay}, manyOpen...),
			"beside unknown tool": {`{"call": "wire"}`, pay},
		},
		Undecided: {
			"unknown tool":       {login, account, pay, `{"call": "wire"}`},
			"unparsable":         {login, account, garbled},
			"masked":             {login, account, `{"call": "pay", "args": {"amount": {"$masked": "k"}}}`},
			"no recorded output": {login, `{"call": "account"}`, pay},
			"unanswered login":   {openLogin, account, pay},
			"too many open":      append(slices.Clone(manyOpen), account, pay),
			"lost call":          {login, `{"role": "system", "text": "paid", "orphan": true}`},
		},
		Excluded: {"nothing": {}, "no answer": {request}},
	} {
		for name, events := range cases {
			g := Trace(payModel(t), recordOf(t, events...))
			assert.Equal(t, want, g.Status, name)
			assert.Equal(t, want == Compliant, g.Compliant, name)
		}
	}
}

func TestOnlyAWrongNameIsAnError(t *testing.T) {
	payWith := func(args string) string { return `{"call": "pay", "args": {` + args + `}}` }
	times := func(n int, event string) []string { return slices.Repeat([]string{event}, n) }
	const optional = `"line2": "a", "min_fee": 1, `
	schema := func(names ...string) []trace.Tool {
		listed := map[string]any{}
		for _, name := range names {
			listed[name] = map[string]any{}
		}
		return []trace.Tool{{Name: "pay", InputSchema: map[string]any{"properties": listed}}}
	}
	for name, c := range map[string]struct {
		events []string
		tools  []trace.Tool
		want   string
	}{
		"a slip":            {events: times(2, payWith(`"amoumt": 1`)), want: `argument "amount" of pay, which no call has (2 checked): did you mean "amoumt"?`},
		"another case":      {events: times(2, `{"call": "account", "output": {"dailyLimit": 1}}`), want: `output field "daily_limit"`},
		"another word":      {events: times(leastLacking, payWith(optional+`"amount_due": 1`)), want: `did you mean "amount_due"?`},
		"through the state": {events: times(leastLacking, `{"call": "account", "output": {"cap": 1}}`), want: `"daily_limit"`},
		"not in a schema":   {events: times(1, payWith(`"sum": 1`)), tools: schema("sum", "line2", "min_fee"), want: `"amount"`},

		"optional":         {events: times(5, pay)},
		"no rule needs it": {events: times(leastLacking, pay)},
		"siblings":         {events: times(5, payWith(`"amount": 1, "line1": "a", "max_fee": 1`))},
		"in a schema":      {events: times(leastLacking, pay), tools: schema("amount", "line2", "min_fee")},
		"one mistake":      {events: times(1, payWith(`"Amount": 1`))},
		"refused mistakes": {events: times(3, `{"call": "pay", "args": {"Amount": 1}, "error": "no"}`)},
		"right once":       {events: append(times(3, payWith(`"Amount": 1`)), pay)},
		"no outputs":       {events: times(leastLacking, `{"call": "account"}`)},
	} {
		record := recordOf(t, c.events...)
		record.Trace.Tools = c.tools
		fields := NewFields(payModel(t))
		fields.Add(&record.Trace)
		_, err := fields.Check([]string{"cap"})
		if c.want == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.want, name)
		}
	}
}
