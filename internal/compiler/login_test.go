package compiler

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tracebench/tracebench/trace"
)

func TestWhatALoginTakesIsNotStoredWhateverItsName(t *testing.T) {
	change := func(i int, run *trace.Trace, read, _ *trace.Call) {
		token := fmt.Sprint("t", 7000003*(i+1))
		login := &trace.Call{Tool: "enter", Args: map[string]any{"word": "tulip"}, HasOutput: true}
		login.Output = map[string]any{"token": token}
		read.Args["token"] = token
		run.Tools = append(run.Tools, trace.Tool{Name: "enter", Effect: trace.Read})
		run.Events = slices.Insert(run.Events, len(run.Events)-2, trace.Event{Call: login})
	}
	inBothForms(t, month{runs: 30, change: change}, func(t *testing.T, m *month) {
		text := textOf(t, m.stream(t, 1))
		assert.NotContains(t, text, "tulip")
		assert.Contains(t, text, "secret: true")
		assert.Contains(t, text, "usual")
	})
}
