package chat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/datasets/internal/dialect"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/trace"
)

// A Reader turns items into steps, by the rows of its table. It keeps what it
// did not read, so that [Reader.Finish] can look there for calls.
type Reader struct {
	Table *dialect.Table
	// InSpan is set where a message's parts may be JSON held as text.
	InSpan bool
	Steps  []Step
	// Sent is how many steps came before the response.
	Sent int
	// InText names a call in text that was not read. In a span it is no gap,
	// since the tool may have a span of its own.
	InText string
	// Usage sums what the model's messages say that they took.
	Usage trace.Usage

	gap  string
	left []leftover
	// place is that of the item in hand, and depth is how far inside it the reader is.
	place place
	depth int
	// role is that of the message in hand, and first is where its steps begin.
	role, agent string
	first       int
	// joined holds the last text, once it has several parts.
	joined strings.Builder
}

// maxNesting is far more wrappers than a producer puts around a message.
const maxNesting = 20

// Items reads messages, and the calls and results that some logs list beside
// them. Its errors count the items from 1.
func (r *Reader) Items(items []any) error {
	r.Steps = slices.Grow(r.Steps, len(items))
	for i, v := range items {
		r.place = place{"message", i + 1}
		if err := r.Item(v); err != nil {
			return fmt.Errorf("message %d: %w", i+1, err)
		}
	}
	r.place = place{}
	return nil
}

// Item reads one thing that is listed in a conversation.
func (r *Reader) Item(v any) error {
	v = dialect.Decoded(v)
	// LangChain lists a batch of conversations.
	if batch, ok := v.([]any); ok && len(batch) > 0 && r.depth == 0 && r.Table.Item(batch[0]) != nil {
		return r.Items(batch)
	}
	item, ok := v.(object)
	if !ok {
		return fmt.Errorf("got a JSON %s, want an object", jsonval.Kind(v))
	}
	row := r.Table.Item(item)
	switch {
	case row == nil && item["type"] != nil && item["type"] != "message":
		const format = "got an item of type %.40s, want a message, a call or a result: %s"
		return fmt.Errorf(format, jsonval.Text(item["type"]), Cure)
	case row == nil:
		return fmt.Errorf(`got a message with no "role", want one: %s`, Cure)
	}
	r.begin(trace.Assistant, "")
	return r.read(row, item)
}

// Say adds a message whose content is text or a list of parts.
func (r *Reader) Say(role string, content any) error {
	r.begin(role, "")
	if inner := dialect.At(content, "parts"); inner != nil {
		content = inner
	}
	return r.parts(content)
}

func (r *Reader) begin(role, agent string) {
	r.role = role
	r.agent = agent
	r.first = len(r.Steps)
}

func (r *Reader) add(s Step) {
	s.Opens = len(r.Steps) == r.first
	r.Steps = append(r.Steps, s)
}

func (r *Reader) read(row *dialect.Row, outer object) error {
	if r.depth == maxNesting {
		return fmt.Errorf("got more than %d messages or wrappers inside one another", maxNesting)
	}
	r.depth++
	defer func() { r.depth-- }()
	inner := any(outer)
	if row.At != nil {
		var key string
		inner, key, _ = row.At.Find(outer)
		r.leave(outer, key)
	}
	if list, ok := inner.([]any); ok && row.Is == dialect.Wrapper {
		return r.Items(list)
	}
	item, ok := dialect.Decoded(inner).(object)
	if !ok {
		r.Gap(fmt.Sprintf("an item has nothing under %q", row.At[0]))
		return nil
	}
	switch row.Is {
	case dialect.Wrapper:
		first := len(r.Steps)
		var err error
		if r.place.unit == lineUnit {
			err = r.Line(item, r.place.number)
		} else {
			err = r.Item(item)
		}
		r.credit(first, r.Table.Defaults[dialect.Message].Agent.Text(outer))
		return err
	case dialect.Message:
		return r.message(row, item, outer)
	case dialect.Text:
		r.say(row.Parts.Text(item))
	case dialect.Call:
		return r.call(row, item)
	case dialect.Result:
		r.result(row, item)
	}
	return nil
}

// credit names the agent of the steps from first on.
func (r *Reader) credit(first int, agent string) {
	for i := first; i < len(r.Steps); i++ {
		r.Steps[i].Agent = cmp.Or(r.Steps[i].Agent, agent)
	}
}

// say joins the texts that follow one another in a message.
func (r *Reader) say(text string) {
	last := len(r.Steps) - 1
	switch {
	case text == "":
	case last >= r.first && r.Steps[last].Role == r.role:
		if r.joined.Len() == 0 {
			r.joined.WriteString(r.Steps[last].Text)
		}
		r.joined.WriteString("\n" + text)
		r.Steps[last].Text = r.joined.String()
	default:
		r.joined.Reset()
		r.add(Step{Role: r.role, Text: text})
	}
}

func (r *Reader) message(row *dialect.Row, m, outer object) error {
	word := row.Role.Text(m)
	if word == "" {
		word = row.Role.Text(outer)
	}
	role := r.Table.Role(word)
	if role == "" {
		return fmt.Errorf("got the role %.40q, want system, developer, user, assistant or tool: %s", word, Cure)
	}
	content, partsKey, hasParts := row.Parts.Find(m)
	content = r.decodeParts(content)
	r.begin(role, row.Agent.Text(m))
	switch {
	case role == Called:
		return r.calls(dialect.Decoded(content))
	case role == Returned && !r.holdsResults(content):
		answer := *row
		answer.Output = row.Parts
		r.result(&answer, m)
		return nil
	case role == trace.User && r.InSpan && row.ID.Text(m) != "":
		r.add(Step{Role: Returned, ID: row.ID.Text(m), Output: content, HasOutput: hasParts, Answered: true})
		return nil
	case role == trace.Assistant && !isBare(m):
		r.Usage.Add(Usage(r.Table, m))
	}
	if err := r.parts(content); err != nil {
		return err
	}
	calls, callsKey, hasCalls := row.Calls.Find(m)
	if err := r.calls(dialect.Decoded(calls)); err != nil {
		return err
	}
	// Spans leave out what is empty, and Gemini a reply with no parts.
	if !hasParts && !hasCalls && !r.InSpan && role != trace.System && word != "model" && m["reasoning_content"] == nil {
		r.Gap("a message has neither content nor calls")
	}
	after, afterKey, _ := row.After.Find(m)
	r.leave(m, partsKey, callsKey, afterKey)
	if err := r.calls(after); err != nil {
		return err
	}
	r.expectCalls(m, r.first)
	return nil
}

// isBare reports whether a message has no more than a role, content and calls, as most do.
func isBare(m object) bool {
	bare := true
	jsonval.Parts(m, func(key string, v any) bool {
		if key == "role" || key == "content" || key == "tool_calls" {
			return false
		}
		_, filled := jsonval.Scalar(v)
		bare = bare && !filled
		return bare
	})
	return bare
}

// decodeParts returns the parts that a span holds as text, or else content.
func (r *Reader) decodeParts(content any) any {
	if !r.InSpan {
		return content
	}
	parts, _ := dialect.Decoded(content).([]any)
	if slices.ContainsFunc(parts, func(p any) bool { return r.is(p, dialect.Text, dialect.Call, dialect.Result) }) {
		return parts
	}
	return content
}

func (r *Reader) is(v any, kinds ...string) bool {
	row := r.Table.Item(v)
	return row != nil && slices.Contains(kinds, row.Is)
}

func (r *Reader) holdsResults(content any) bool {
	parts, _ := content.([]any)
	return len(parts) > 0 && r.is(parts[0], dialect.Result, dialect.Call)
}

func (r *Reader) parts(content any) error {
	parts, ok := content.([]any)
	if !ok {
		_, isObject := content.(object)
		if !isObject || r.Table.Item(content) == nil {
			r.say(text(content))
			if isObject {
				r.left = append(r.left, leftover{r.place, "content", content})
			}
			return nil
		}
		parts = []any{content}
	}
	for _, v := range parts {
		part, _ := v.(object)
		row := r.Table.Item(part)
		switch said, isText := v.(string); {
		case isText:
			r.say(said)
		case row == nil:
			r.left = append(r.left, leftover{r.place, "", v})
		default:
			if err := r.read(row, part); err != nil {
				return err
			}
		}
	}
	return nil
}

// calls reads what a message lists as calls. LangChain has each among the
// message's parts too.
func (r *Reader) calls(listed any) error {
	if listed == nil {
		return nil
	}
	list, isList := listed.([]any)
	if one, isObject := listed.(object); isObject && len(one) > 0 {
		list = []any{one}
	} else if !isList && !dialect.Empty(listed) {
		return fmt.Errorf("tool_calls: got a JSON %s, want a list", jsonval.Kind(listed))
	}
	inParts := map[[2]string][]int{}
	for i := r.first; i < len(r.Steps); i++ {
		key := [2]string{r.Steps[i].ID, r.Steps[i].Name}
		inParts[key] = append(inParts[key], i)
	}
	plain := r.Table.Defaults[dialect.Call]
	plain.Is = dialect.Call
	for _, v := range list {
		call, _ := dialect.Decoded(v).(object)
		row := r.Table.Item(call)
		if row == nil || row.Is != dialect.Call && row.Is != dialect.Result {
			row = &plain
		}
		last := len(r.Steps)
		if err := r.read(row, call); err != nil {
			return err
		}
		if last == len(r.Steps) || row.Is == dialect.Result {
			continue
		}
		key := [2]string{r.Steps[last].ID, r.Steps[last].Name}
		if len(inParts[key]) == 0 {
			key[0] = "" // Gemini's parts have no id, and LangChain makes one up.
		}
		if twins := inParts[key]; len(twins) > 0 {
			r.Steps[twins[0]].ID = r.Steps[last].ID
			r.Steps[twins[0]].Args = r.Steps[last].Args
			r.Steps = r.Steps[:last]
			inParts[key] = twins[1:]
		}
	}
	return nil
}

func (r *Reader) call(row *dialect.Row, c object) error {
	s := Step{Role: Called, ID: row.ID.Text(c), Name: row.Name.Text(c), Agent: r.agent}
	s.Agent = cmp.Or(row.Agent.Text(c), s.Agent)
	if s.Name == c["type"] { // As in web_search_call, or Vercel's tool-NAME.
		s.Name = strings.TrimPrefix(strings.TrimSuffix(s.Name, "_call"), "tool-")
	}
	if s.Name == "" {
		return fmt.Errorf("got a tool call with no name, want one: %s", Cure)
	}
	logged, _, hasArgs := row.Args.Find(c)
	s.Args = Arguments(logged)
	if logged == nil {
		s.Args = singleArguments(row.Arg, c)
	}
	outputKey := s.Answer(row, c)
	// A table's row has a null in each column that it does not use.
	if s.Output == nil && s.Failure == "" && (outputKey != "result" || c["type"] != "tool_use") {
		s.Answered = false
		s.HasOutput = false
	}
	if !hasArgs && s.Args == nil && r.holdsArguments(c, outputKey) {
		r.Gap(fmt.Sprintf("the arguments of %.40q lie under a key that is not known", s.Name))
	}
	r.add(s)
	return nil
}

func singleArguments(paths dialect.Paths, call object) any {
	args := object{}
	for _, path := range paths {
		if v := dialect.At(call, path); v != nil {
			args[path[strings.LastIndex(path, ".")+1:]] = v
		}
	}
	if len(args) == 0 {
		return nil
	}
	return args
}

func (r *Reader) result(row *dialect.Row, m object) {
	s := Step{Role: Returned, ID: row.ID.Text(m), Name: row.Name.Text(m)}
	s.Answer(row, m)
	s.Output = r.decodeParts(s.Output)
	// Gemini's older examples put a result under the tool's name.
	if wrapper, _ := s.Output.(object); len(wrapper) == 2 && wrapper["name"] == s.Name && wrapper["content"] != nil {
		s.Output = wrapper["content"]
	}
	// The GenAI conventions keep a part's text under content.
	if parts, _ := s.Output.([]any); r.InSpan && len(parts) == 1 && dialect.At(parts, "0.type") == "text" {
		s.Output = dialect.Paths{"content", "text"}.Get(parts[0])
	}
	s.Answered = true
	r.add(s)
}

// Usage reads what one request to a model took.
func Usage(t *dialect.Table, v any) trace.Usage {
	f := &t.Fields
	u := trace.Usage{
		InputTokens:  int(f.InputTokens.Number(v) + f.CacheRead.Number(v) + f.CacheWritten.Number(v)),
		OutputTokens: int(f.OutputTokens.Number(v)),
		Dollars:      f.Dollars.Number(v),
	}
	if u.InputTokens+u.OutputTokens > 0 {
		u.Requests = 1
	}
	return u
}
