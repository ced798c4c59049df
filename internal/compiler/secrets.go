package compiler

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/text/words"
	"github.com/tracebench/tracebench/internal/toolio"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// A censor is the last pass over what the compiler made of an intent. Whatever
// rule wrote a constant, this decides whether it may be stored.
type censor struct {
	// known holds the credentials of the intent's runs.
	known secret.Set
	// personal holds, in lower case, what users said about themselves.
	personal map[string]bool
	// names holds, in lower case, the other words that they spelt as names.
	names map[string]bool
	// doubtful holds, in lower case, the words and pairs of words that may name them.
	doubtful map[string]bool
	// allowed holds the texts that a schema lists or the user allows.
	allowed map[string]bool

	w *workflow.Workflow
	// held gives the value of each input that took the place of a constant.
	held map[string]string
	// stuck is set if such a constant stands where no input can.
	stuck bool
}

func newCensor(jobs []*intents.Job, allowed []string, cache *nameCache) *censor {
	namesIn := cache.reader(vocabulary(jobs))
	c := &censor{
		personal: frequentWords(jobs, func(r *denoise.Run) []string { return namesIn(r).people }),
		names:    frequentWords(jobs, func(r *denoise.Run) []string { return namesIn(r).spelt }),
		doubtful: frequentWords(jobs, func(r *denoise.Run) []string { return namesIn(r).doubtful }),
		allowed:  map[string]bool{},
		held:     map[string]string{},
	}
	for _, text := range allowed {
		c.allowed[text] = true
	}
	seen := map[*trace.Tool]bool{}
	for _, j := range jobs {
		c.known.Merge(j.Run.Secrets())
		for _, s := range j.Steps {
			c.allowed[s.Tool] = true
			if s.Spec == nil {
				continue
			}
			c.known.AddMarked(s.Spec.InputSchema, s.Args)
			if !seen[s.Spec] {
				seen[s.Spec] = true
				c.allowListed(s.Spec.InputSchema)
				c.allowListed(s.Spec.OutputSchema)
			}
		}
	}
	return c
}

func (c *censor) allowListed(schema map[string]any) {
	listing := func(s jsonval.Step) bool { return s.Key == "enum" || s.Key == "const" || s.Key == "default" }
	jsonval.Leaves(schema, func(path jsonval.Path, v any) {
		// Under "properties" these words name arguments.
		i := slices.IndexFunc(path, listing)
		if text, ok := jsonval.Scalar(v); ok && i >= 0 && (i == 0 || path[i-1].Key != "properties") {
			c.allowed[text] = true
		}
	})
}

// wordOrAddress matches the units in which personal words are compared.
var wordOrAddress = regexp.MustCompile(`[\w.+-]+@[\w.-]*\w|` + secret.Telephone + `|[\pL\pN]+`)

// spans returns the parts of a text that may not be stored.
func (c *censor) spans(text string) []secret.Span {
	if c.allowed[text] {
		return nil
	}
	spans := append(secret.Find(text), c.known.Spans(text)...)
	var named []secret.Span
	units := wordOrAddress.FindAllStringIndex(text, -1)
	for i, at := range units {
		word := text[at[0]:at[1]]
		pair := secret.Span{Start: units[max(0, i-1)][0], End: at[1]}
		if c.isDoubtful(text, pair) {
			named = append(named, pair)
			continue
		}
		// In lower case, a name is as likely to be a plain word or a field's name.
		isName := word != strings.ToLower(word) && c.names[words.Fold(word)]
		isName = isName || c.isDoubtful(text, secret.Span{Start: at[0], End: at[1]})
		if !isName && !c.personal[words.Fold(word)] || c.allowed[word] {
			continue
		}
		// A first and a last name make one input.
		if last := len(named) - 1; last >= 0 && text[named[last].End:at[0]] == " " {
			named[last].End = at[1]
		} else {
			named = append(named, secret.Span{Start: at[0], End: at[1]})
		}
	}
	spans = append(spans, named...)
	return slices.DeleteFunc(secret.Join(spans), func(s secret.Span) bool { return c.allowed[s.In(text)] })
}

// isDoubtful reports whether a part of a text repeats what may be a user's name.
// As a whole text it is more likely a setting, such as "credit card".
func (c *censor) isDoubtful(text string, part secret.Span) bool {
	return len(part.In(text)) < len(text) && c.doubtful[spaced(part.In(text))]
}

// spaced returns the folded words of a text, with a space for each sign between them.
func spaced(text string) string { return words.Fold(nameSigns.Replace(text)) }

var nameSigns = strings.NewReplacer("-", " ", "_", " ", ".", " ", "+", " ")

// prose withholds those parts from a text that is never evaluated.
func (c *censor) prose(text string) string {
	return secret.Replace(text, c.spans(text), func(string) string { return secret.Withheld })
}

// stringLiteral matches a string as the compiler writes it: raw, or quoted as in Go.
var stringLiteral = regexp.MustCompile(`\br"[^"]*"|\br'[^']*'|"(?:[^"\\]|\\.)*"`)

// lift returns an expression with secret inputs, named after hint, for the
// parts of its strings that may not be stored.
func (c *censor) lift(source, hint string) string {
	var out strings.Builder
	done, previous := 0, ""
	for _, at := range stringLiteral.FindAllStringIndex(source, -1) {
		before, literal, after := source[done:at[0]], source[at[0]:at[1]], source[at[1]:]
		text, err := strconv.Unquote(literal)
		if err != nil {
			c.stuck = c.stuck || c.patternTells(literal)
			out.WriteString(c.liftNumbers(before, hint) + literal)
			done = at[1]
			continue
		}
		spans := c.spans(text)
		isKey := strings.HasPrefix(after, ":") || expr.IsName(lastWord(strings.TrimSuffix(before, "["))) && strings.HasSuffix(before, "[")
		switch {
		case isKey && len(text) < secret.MinKey:
			spans = nil
		case before == ", " && secret.Flag(previous) && !c.allowed[text]:
			spans = []secret.Span{{End: len(text)}}
		}
		if len(spans) > 0 {
			literal = c.concatenation(text, spans, hint)
		}
		out.WriteString(c.liftNumbers(before, hint) + literal)
		done, previous = at[1], text
	}
	return out.String() + c.liftNumbers(source[done:], hint)
}

// token matches a name or a number, with its sign, in an expression.
var token = regexp.MustCompile(`-?[\w.]+`)

// liftNumbers is lift for the whole numbers in a part of an expression that has no strings.
func (c *censor) liftNumbers(code, hint string) string {
	return token.ReplaceAllStringFunc(code, func(text string) string {
		digits := strings.TrimPrefix(text, "-")
		if strings.Trim(digits, "0123456789") != "" || c.allowed[text] || c.allowed[digits] || len(secret.Find(digits)) == 0 {
			return text
		}
		return "number(" + expr.Field(workflow.InputsVar, c.input(text, hint)) + ")"
	})
}

var patternSyntax = regexp.MustCompile(`\\.|[$^*+]`)

// patternTells reports whether a pattern, which cannot take an input, spells what may not be stored.
func (c *censor) patternTells(literal string) bool {
	return len(c.spans(patternSyntax.ReplaceAllString(literal, " "))) > 0
}

func lastWord(text string) string { return text[strings.LastIndexAny(text, " .([")+1:] }

func (c *censor) concatenation(text string, spans []secret.Span, hint string) string {
	var parts []string
	done := 0
	for _, s := range spans {
		if s.Start > done {
			parts = append(parts, expr.Literal(text[done:s.Start]))
		}
		parts = append(parts, expr.Field(workflow.InputsVar, c.input(s.In(text), hint)))
		done = s.End
	}
	if done < len(text) {
		parts = append(parts, expr.Literal(text[done:]))
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return "(" + strings.Join(parts, " + ") + ")"
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// input returns the name of the secret input for a value, which it adds if it is new.
func (c *censor) input(value, hint string) string {
	for name, held := range c.held {
		if held == value {
			return name
		}
	}
	base := strings.Trim(notInName.ReplaceAllString(strings.ToLower(hint), "_"), "_")
	if !expr.IsName(base) {
		base = "constant"
	}
	name := base
	taken := func(in workflow.Input) bool { return strings.EqualFold(in.Name, name) }
	for i := 2; slices.ContainsFunc(c.w.Inputs, taken); i++ {
		name = base + "_" + strconv.Itoa(i)
	}
	in := workflow.Input{Name: name, Type: "string", Secret: true}
	in.Description = fmt.Sprintf("A constant in %s that is not stored. Set $%s.", hint, c.w.Variable(in))
	c.w.Inputs = append(slices.Clip(c.w.Inputs), in)
	c.held[name] = value
	return name
}

// clean rewrites a workflow, and reports whether it now holds nothing that it may not.
func (c *censor) clean(w *workflow.Workflow) (bool, error) {
	c.w = w
	for i := range w.Inputs {
		w.Inputs[i].Description = c.prose(w.Inputs[i].Description)
		c.cleanSource(w.Inputs[i].Source)
	}
	c.inlineStatic()
	for i := range w.Nodes {
		c.cleanNode(&w.Nodes[i])
	}
	for i, out := range w.Outputs {
		w.Outputs[i].Expr = c.lift(out.Expr, out.Name)
	}
	for _, tool := range w.Tools {
		for i := range tool.Returns {
			c.cleanShape(&tool.Returns[i])
		}
	}
	for i, note := range w.Notes {
		w.Notes[i] = c.prose(note)
	}
	c.cleanTerms()
	return c.complete()
}

// cleanTerms knows that a term is a stem, in which spans may not find its word.
func (c *censor) cleanTerms() {
	var private []string
	for _, said := range []map[string]bool{c.personal, c.doubtful} {
		for name := range said {
			if !c.allowed[name] {
				private = append(private, words.Terms(name)...)
			}
		}
	}
	maps.DeleteFunc(c.w.Terms, func(term string, _ float64) bool {
		return len(c.spans(term)) > 0 || slices.Contains(private, term) && !c.allowed[term]
	})
}

// inlineStatic moves a static value that may not be stored into the expressions
// that use it, because static context cannot read an input.
func (c *censor) inlineStatic() {
	var kept []workflow.Static
	for _, s := range c.w.Static {
		lifted := c.lift(s.Expr, s.Name)
		if lifted == s.Expr {
			s.From = c.prose(s.From)
			kept = append(kept, s)
			continue
		}
		use := regexp.MustCompile(`\b` + regexp.QuoteMeta(expr.Field(workflow.StaticVar, s.Name)) + `\b`)
		for i := range c.w.Nodes {
			mapExprs(&c.w.Nodes[i], func(source, _ string) string { return use.ReplaceAllLiteralString(source, lifted) })
		}
	}
	c.w.Static = kept
}

// mapExprs changes each expression of a node, given with the name of what it is for.
func mapExprs(n *workflow.Node, change func(source, name string) string) {
	sources := []*string{&n.ForEach, &n.When, &n.Expr, &n.Candidates}
	if n.Pages != nil {
		sources = append(sources, &n.Pages.More, &n.Pages.Next)
	}
	for _, source := range sources {
		*source = change(*source, n.ID)
	}
	for _, name := range slices.Sorted(maps.Keys(n.Args)) {
		b := n.Args[name]
		b.Expr = change(b.Expr, name)
		n.Args[name] = b
	}
}

func (c *censor) cleanNode(n *workflow.Node) {
	mapExprs(n, c.lift)
	n.Question, n.Escalate = c.prose(n.Question), c.prose(n.Escalate)
	c.cleanSource(n.Source)
	for i, order := range n.After {
		n.After[i].Why = c.prose(order.Why)
	}
	for _, b := range n.Args {
		for i, e := range b.Evidence {
			b.Evidence[i].From = c.prose(e.From)
		}
	}
}

func (c *censor) cleanShape(s *toolio.Shape) {
	maps.DeleteFunc(s.Values, func(_, value string) bool { return len(c.spans(value)) > 0 })
	if len(c.spans(s.Text)) > 0 {
		s.Text = ""
	}
}

func (c *censor) cleanSource(s *workflow.Source) {
	if s != nil {
		s.Prefix, s.Suffix = c.prose(s.Prefix), c.prose(s.Suffix)
	}
}

// complete looks for the constants that became inputs in the whole file, so that
// a place which this pass does not know is a refusal and no leak.
func (c *censor) complete() (bool, error) {
	// A shorter value may be part of any name by chance.
	const minTelling = 8
	if c.stuck || len(c.held) == 0 {
		return !c.stuck, nil
	}
	data, err := workflow.Marshal(c.w)
	file := words.Fold(string(data))
	for _, value := range c.held {
		if len(value) >= minTelling && words.Contains(file, words.Fold(value)) {
			return false, err
		}
	}
	return true, err
}
