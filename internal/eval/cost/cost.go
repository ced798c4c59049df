// Package cost counts what a run takes: calls of a model, the tokens of their
// prompts, and calls of tools. It sends nothing to any model.
package cost

import (
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/tiktoken-go/tokenizer/codec"
)

// A chat model is sent more than the texts.
const (
	// messageTokens are a message's three delimiters and its role.
	messageTokens = 4
	// replyTokens open the model's reply, once in each request.
	replyTokens = 3
)

// A Counter counts tokens in the encoding o200k_base, and each text only once.
// It is safe for concurrent use.
type Counter struct {
	codec *codec.Codec
	mu    sync.Mutex
	// known is keyed by hash, so that it keeps no text alive.
	known map[uint64]int
}

// NewCounter returns a Counter that has seen no text.
func NewCounter() *Counter {
	return &Counter{codec: codec.NewO200kBase(), known: map[uint64]int{}}
}

// Tokens counts the tokens of a text.
func (c *Counter) Tokens(text string) int {
	key := xxhash.Sum64String(text)
	c.mu.Lock()
	count, ok := c.known[key]
	c.mu.Unlock()
	if ok {
		return count
	}
	count, _ = c.codec.Count(text) // It fails only at a time limit or in strict mode, and neither is set.
	c.mu.Lock()
	defer c.mu.Unlock()
	c.known[key] = count
	return count
}

func (c *Counter) message(text string) int { return messageTokens + c.Tokens(text) }
