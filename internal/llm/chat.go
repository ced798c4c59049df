package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	openai "github.com/sashabaranov/go-openai"
)

// A Request asks for one JSON value.
type Request struct {
	Messages []Message
	// Name names the Schema, a JSON Schema that is sent in strict mode: every
	// property required, and no others allowed.
	Name   string
	Schema json.RawMessage
	// Validate, if set, sees each answer that fits the schema. Its error goes
	// back to the model, so it must be the same each time.
	Validate func(answer []byte) error
	// Repeat numbers independent runs of one request, from 0.
	Repeat int
	// Salt is whatever else should change the cache key.
	Salt string
}

// Attempts is how many answers a model may give to one [Request].
const Attempts = 3

// Structured returns the model's first valid answer. Usage covers every
// attempt, cached or not, and is set even with an error.
func (c *Client) Structured(ctx context.Context, r Request) (json.RawMessage, Usage, error) {
	var used Usage
	var schema jsonschema.Schema
	if err := json.Unmarshal(r.Schema, &schema); err != nil {
		return nil, used, fmt.Errorf("schema %s: %w", r.Name, err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil, used, fmt.Errorf("schema %s: %w", r.Name, err)
	}
	body := chatBody{Messages: slices.Clone(r.Messages), ResponseFormat: &openai.ChatCompletionResponseFormat{
		Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
		JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: r.Name, Schema: r.Schema, Strict: true},
	}}
	for attempt := 1; ; attempt++ {
		got, u, err := c.chat(ctx, body, r.Salt, r.Repeat)
		used.Add(u)
		if err != nil {
			return nil, used, err
		}
		answer, detail, err := got.value(resolved, r.Validate)
		if err == nil {
			return answer, used, nil
		}
		if attempt == Attempts {
			return nil, used, fmt.Errorf("no valid answer in %d attempts: %w%s", Attempts, err, detail)
		}
		if got.Message.Content != "" {
			said := Message{Role: openai.ChatMessageRoleAssistant, Content: got.Message.Content, Extra: got.Message.Extra}
			body.Messages = append(body.Messages, said)
		}
		body.Messages = append(body.Messages, User(fmt.Sprintf("That cannot be used: %v. Answer again, with only JSON that fits this schema: %s", err, r.Schema)))
	}
}

// A Tool is a function that a model may call.
type Tool = openai.FunctionDefinition

// Turn returns the model's next message, which may call tools. Their names and
// arguments are unchecked. Repeat numbers independent runs, from 0.
func (c *Client) Turn(ctx context.Context, messages []Message, tools []Tool, repeat int) (Message, Usage, error) {
	body := chatBody{Messages: messages}
	for i := range tools {
		body.Tools = append(body.Tools, openai.Tool{Type: openai.ToolTypeFunction, Function: &tools[i]})
	}
	got, used, err := c.chat(ctx, body, "", repeat)
	if err == nil && got.Truncated {
		err = errors.New("the answer was truncated at the token limit; raise --max-tokens")
	}
	got.Message.Content, got.Message.Refusal = cmp.Or(got.Message.Content, got.Message.Refusal), ""
	return got.Message, used, err
}

// A chatBody is what a request means. Its JSON is part of the cache key, so it
// must never change; [wireBody] is what is sent.
type chatBody struct {
	Model          string                               `json:"model"`
	Messages       []Message                            `json:"messages"`
	Temperature    *float64                             `json:"temperature,omitempty"`
	MaxTokens      int                                  `json:"max_completion_tokens,omitempty"`
	ResponseFormat *openai.ChatCompletionResponseFormat `json:"response_format,omitempty"`
	Tools          []openai.Tool                        `json:"tools,omitempty"`
}

type reply struct {
	Message   Message `json:"message"`
	Truncated bool    `json:"truncated,omitempty"`
	Filtered  bool    `json:"filtered,omitempty"`
}

// errFiltered is the request's failure, not an outage: it counts against the model.
var errFiltered = errors.New("the provider's content filter cut the answer off")

// outages are how servers that have already sent HTTP 200 say that they failed.
// Cached as the model's answer, one would outlast the outage.
var outages = []string{"error", "abort", "network_error", "insufficient_system_resource"}

// shortestKey keeps a placeholder key, such as "none", from altering answers.
const shortestKey = 8

// chat sends a request with its credentials masked, and unmasks the reply.
func (c *Client) chat(ctx context.Context, b chatBody, salt string, repeat int) (reply, Usage, error) {
	b, veil := veiled(b)
	got, used, err := c.sendChat(ctx, b, salt, repeat)
	got.Message = mapText(got.Message, veil.Restore)
	if err == nil && got.Filtered {
		err = errFiltered
	}
	return got, used, err
}

func (c *Client) sendChat(ctx context.Context, b chatBody, salt string, repeat int) (reply, Usage, error) {
	b.Model, b.Temperature, b.MaxTokens = c.cfg.Model, c.cfg.Temperature, c.cfg.MaxTokens
	body, err := json.Marshal(b)
	if err != nil {
		return reply{}, Usage{}, err
	}
	fetch := func() (reply, Usage, error) { return c.fetchChat(ctx, b) }
	return do(c, call[reply]{path: "chat/completions", body: body, salt: salt, repeat: repeat, fetch: fetch})
}

// fetchChat gives the token limit as max_tokens until the server refuses that.
// The other order would not do: Ollama ignores max_completion_tokens in silence.
func (c *Client) fetchChat(ctx context.Context, b chatBody) (got reply, used Usage, err error) {
	w, err := strict(b)
	if err != nil {
		return got, used, err
	}
	if c.noMaxTokens.Load() {
		w.MaxCompletionTokens = b.MaxTokens
	} else {
		w.MaxTokens = b.MaxTokens
	}
	body, err := json.Marshal(w)
	if err != nil {
		return got, used, err
	}
	err = c.send(ctx, "chat/completions", body, func(response []byte) (err error) {
		got, used, err = c.parseChat(response, len(b.Messages))
		return err
	})
	if f, failed := errors.AsType[*failure](err); failed && f.noMaxTokens {
		if w.MaxTokens == 0 {
			return got, used, c.stop(fmt.Errorf("%s; check --model and its settings", f.text))
		}
		c.noMaxTokens.Store(true)
		return c.fetchChat(ctx, b)
	}
	w.restore(&got.Message)
	return got, used, err
}

// parseChat reads the response to a conversation of the given length.
func (c *Client) parseChat(response []byte, length int) (reply, Usage, error) {
	var r struct {
		Choices []struct {
			Message Fields `json:"message"`
			Finish  string `json:"finish_reason"`
		} `json:"choices"`
		Usage openai.Usage `json:"usage"`
	}
	if json.Unmarshal(response, &r) != nil || len(r.Choices) == 0 {
		return reply{}, Usage{}, errors.New("want a chat completion")
	}
	finish := r.Choices[0].Finish
	if slices.Contains(outages, finish) {
		return reply{}, Usage{}, errors.New("want an answer that the server finished")
	}
	m, err := readMessage(r.Choices[0].Message, length)
	if err != nil {
		return reply{}, Usage{}, errors.New("want a chat completion")
	}
	withhold := func(text string) string { return c.endpoint.withhold(text, shortestKey) }
	m = mapExtras(mapText(m, withhold), func(_, text string) string { return withhold(text) })
	m.Refusal = c.endpoint.quote(m.Refusal)
	for i, call := range m.ToolCalls {
		m.ToolCalls[i].Function.Name = withhold(call.Function.Name)
	}
	got := reply{
		Message:   m,
		Truncated: finish == "length" || finish == "model_length",
		// A reason may follow the word.
		Filtered: strings.HasPrefix(finish, "content_filter"),
	}
	return got, Usage{Requests: 1, InputTokens: r.Usage.PromptTokens, OutputTokens: r.Usage.CompletionTokens}, nil
}

// value returns the JSON in a reply. The error is for the model, and with the
// advice added, for the user. The validator's own words are left out of both:
// they vary with map order, which would change the next request's cache key.
func (r reply) value(schema *jsonschema.Resolved, validate func([]byte) error) (answer []byte, advice string, err error) {
	text := strings.TrimSpace(r.Message.Content)
	// Servers that ignore the response format tend to fence their JSON.
	if inner, ok := strings.CutPrefix(text, "```"); ok {
		text = strings.TrimSuffix(strings.TrimPrefix(inner, "json"), "```")
	}
	var v any
	switch {
	case r.Truncated:
		return nil, "; raise --max-tokens", errors.New("the answer was truncated at the token limit")
	case r.Message.Refusal != "":
		return nil, ": " + r.Message.Refusal, errors.New("the answer was a refusal")
	case json.Unmarshal([]byte(text), &v) != nil:
		return nil, "", errors.New("the answer is not valid JSON")
	case schema.Validate(v) != nil:
		return nil, "", errors.New("the answer does not fit the schema")
	case validate != nil:
		err = validate([]byte(text))
	}
	return []byte(text), "", err
}
