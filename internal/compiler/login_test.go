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

func TestAWordBesideTheAgentsOwnAccountIsNotStored(t *testing.T) {
	change := func(_ int, _ *trace.Trace, read, _ *trace.Call) {
		read.Args["login"] = "admin"
		read.Args["word"] = "swordfish"
	}
	inBothForms(t, month{runs: 30, change: change}, func(t *testing.T, m *month) {
		text := textOf(t, m.stream(t, 1))
		assert.NotContains(t, text, "swordfish")
		assert.Contains(t, text, "usual")
	})
}

func TestASettingOfACallThatGivesATokenIsStored(t *testing.T) {
	change := func(i int, _ *trace.Trace, read, write *trace.Call) {
		token := fmt.Sprint("q", 7000003*(i+1))
		read.Args["currency"] = "euros"
		read.Output.(map[string]any)["quote_token"] = token
		write.Args["quote_token"] = token
	}
	inBothForms(t, month{runs: 30, change: change}, func(t *testing.T, m *month) {
		assert.Contains(t, textOf(t, m.stream(t, 1)), "euros")
	})
}
