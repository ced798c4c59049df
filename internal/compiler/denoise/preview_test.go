package denoise

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tracebench/tracebench/internal/compiler/deps"
	"github.com/tracebench/tracebench/internal/testenv/tracetest"
	"github.com/tracebench/tracebench/internal/toolio"
	"github.com/tracebench/tracebench/trace"
)

func TestPreviewIsARead(t *testing.T) {
	const (
		quote   = `{"call":"sell","args":{"item":"lamp","dry":true},"output":{"offer":"OF-7731"}}`
		sale    = `{"call":"sell","args":{"item":"lamp","dry":false},"output":"sold"}`
		unclear = `{"call":"sell","args":{"item":"lamp"},"output":"sold"}`
		accept  = `{"call":"sell","args":{"offer":"OF-7731","dry":false},"output":"sold"}`
		asked   = `{"role":"user","text":"Sell my lamp."}`
	)
	declared := Catalog{Tools: map[string]*trace.Tool{"sell": {Name: "sell", Previews: "args.dry == true"}}}
	for name, c := range map[string]struct {
		events  []string
		catalog Catalog
		writes  []bool
	}{
		"declared":           {[]string{asked, quote, sale}, declared, []bool{false, true}},
		"not declared":       {[]string{asked, quote, sale}, Catalog{}, []bool{true, true}},
		"cannot be told":     {[]string{asked, unclear}, declared, []bool{true}},
		"its answer is used": {[]string{asked, quote, accept}, declared, []bool{true, true}},
	} {
		tr := tracetest.Events(t, c.events...)
		tr.Tools = []trace.Tool{{Name: "sell", Effect: trace.Irreversible}}
		run := Clean(tr, new(deps.Model).Links(tr), c.catalog)
		var writes []bool
		for _, s := range run.Calls {
			writes = append(writes, s.Writes())
		}
		assert.Equal(t, c.writes, writes, name)
		for _, s := range run.Steps {
			assert.Equal(t, trace.Irreversible, s.Effect(), "%s: a workflow would declare the tool a read", name)
		}
	}
}

func TestPreviewsMustLookAtTheCall(t *testing.T) {
	for condition, valid := range map[string]bool{
		"!has(args.confirm)": true, "output.quote == true": true, "true": false, "dry == true": false, "args.": false,
	} {
		_, err := toolio.Tool(map[string]any{"name": "sell", "previews": condition})
		assert.Equal(t, valid, err == nil, condition)
	}
}
