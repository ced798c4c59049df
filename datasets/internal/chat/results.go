package chat

import (
	"sync"

	"github.com/tracebench/tracebench/internal/toolio"
)

const (
	// leastShared is the length below which a result is read faster than it is looked up.
	leastShared = 128
	// mostShared bounds, in bytes of text, the results that are remembered.
	mostShared = 4 << 20
)

// results has what recent texts spell. Runs look up the same records, and each
// request to a model repeats the results before it.
var results struct {
	sync.Mutex
	byText map[string]toolio.Result
	size   int
}

// readResult is [toolio.Content], whose value may be shared.
func readResult(content any) toolio.Result {
	text, _ := content.(string)
	if len(text) < leastShared || len(text) > mostShared {
		return toolio.Content(content)
	}
	results.Lock()
	result, known := results.byText[text]
	results.Unlock()
	if known {
		return result
	}
	result = toolio.Content(content)
	results.Lock()
	defer results.Unlock()
	results.size += len(text)
	if results.byText == nil || results.size > mostShared {
		results.byText = map[string]toolio.Result{}
		results.size = len(text)
	}
	results.byText[text] = result
	return result
}
