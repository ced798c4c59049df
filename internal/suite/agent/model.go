package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/llm"
	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/trace"
)

// DefaultTurns bounds a model's messages in one run.
const DefaultTurns = 30

// patience is how often in a row the user answers an agent that calls nothing.
const patience = 3

const instructions = "You serve one user with the tools given. The user's first message holds all that they know, " +
	"and they will confirm if you ask. When you have finished, say so and ask nothing more."

// A Model is a tool-calling model that talks to the scripted user.
type Model struct {
	Client *llm.Client
	Turns  int
}

// A conversation is one run of a Model.
type conversation struct {
	Task
	Outcome
	messages []llm.Message
}

// Serve lets the model work until it asks for nothing more.
func (m Model) Serve(ctx context.Context, task Task) (Outcome, error) {
	c := &conversation{Task: task}
	c.Trace = &trace.Trace{Context: strings.TrimSpace(instructions + "\n\n" + task.Manual), Tools: task.Tools}
	c.messages = []llm.Message{llm.System(c.Trace.Context)}
	c.tell(task.Prompt)
	tools := make([]llm.Tool, len(task.Tools))
	for i, t := range task.Tools {
		tools[i] = llm.Tool{Name: t.Name, Description: t.Description, Parameters: t.InputSchema}
		if t.InputSchema == nil {
			tools[i].Parameters = map[string]any{"type": "object", "properties": map[string]any{}}
		}
	}
	idle := 0
	for range m.Turns {
		said, _, err := m.Client.Turn(ctx, c.messages, tools, task.Repeat)
		spoke := strings.TrimSpace(said.Content) != ""
		// An answer that is empty or cut short is recorded, or the run would seem to hold nothing.
		if spoke || said.Role != "" && (err != nil || len(said.ToolCalls) == 0) {
			c.Trace.Events = append(c.Trace.Events, trace.Event{Role: trace.Assistant, Text: said.Content})
		}
		if err != nil {
			return c.Outcome, err
		}
		c.messages = append(c.messages, said)
		if !spoke && len(said.ToolCalls) == 0 {
			return c.Outcome, errors.New("the model sent an empty message")
		}
		if len(said.ToolCalls) > 0 {
			if err := c.act(ctx, said); err != nil {
				return c.Outcome, err
			}
			idle = 0
			continue
		}
		reply := answer(said.Content)
		idle++
		if reply == "" || idle > patience {
			return c.Outcome, nil
		}
		c.tell(reply)
	}
	return c.Outcome, fmt.Errorf("the model had not finished after %d turns: raise --turns", m.Turns)
}

func (c *conversation) tell(text string) {
	c.messages = append(c.messages, llm.User(text))
	c.Trace.Events = append(c.Trace.Events, trace.Event{Role: trace.User, Text: text})
}

// act makes a message's calls in order. A malformed one reaches neither the
// world nor the trace, and the model is told why.
func (c *conversation) act(ctx context.Context, said llm.Message) error {
	for i, asked := range said.ToolCalls {
		call, err := c.parse(asked.Function.Name, asked.Function.Arguments)
		var result string
		if err != nil {
			c.Malformed++
			result = "Error: " + err.Error()
			// Servers refuse a history whose arguments are not JSON.
			said.ToolCalls[i].Function.Arguments = "{}"
		} else if result, err = c.call(ctx, call); err != nil {
			return err
		}
		c.messages = append(c.messages, llm.ToolResult(asked.ID, result))
	}
	return nil
}

func (c *conversation) parse(name, arguments string) (*trace.Call, error) {
	if c.Trace.Tool(name) == nil {
		return nil, fmt.Errorf("there is no tool %.80q", name)
	}
	if strings.TrimSpace(arguments) == "" {
		arguments = "{}"
	}
	v, err := jsonval.Decode([]byte(arguments))
	args, ok := v.(map[string]any)
	if err != nil || !ok {
		return nil, fmt.Errorf("got the arguments %.200q, want a JSON object", arguments)
	}
	return &trace.Call{Tool: name, Args: args}, nil
}

// call records a call, and returns what the model is shown of its result.
func (c *conversation) call(ctx context.Context, call *trace.Call) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, execute.DefaultTimeout)
	defer cancel()
	c.Trace.Events = append(c.Trace.Events, trace.Event{Call: call})
	out, err := c.World.Call(ctx, call.Tool, call.Args)
	if err != nil {
		call.Error = err.Error()
		if _, refused := errors.AsType[*world.ToolError](err); !refused {
			return "", worldError{fmt.Errorf("%s: %w", call.Tool, err)}
		}
		return "Error: " + strings.TrimPrefix(call.Error, "Error: "), nil
	}
	call.Output = out
	call.HasOutput = true
	if text, ok := out.(string); ok {
		return text, nil
	}
	return jsonval.Text(out), nil
}
