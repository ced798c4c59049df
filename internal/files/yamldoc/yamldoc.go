// Package yamldoc parses a file of one plain YAML document into a tree with positions.
package yamldoc

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// maxDepth bounds nesting, on which the parser spends quadratic time.
const maxDepth = 32

// A Problem says why a text was refused. One with the whole text is at its start.
type Problem struct {
	At      *token.Position
	Message string
}

// Parse returns the document's root. What names the thing that the text should
// hold, as in "workflow".
func Parse(text, what string) (ast.Node, *Problem) {
	// The lexer silently drops a tag that ends the text, as in `when: !done`.
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	tokens := lexer.Tokenize(text)
	if p := screen(tokens, what); p != nil {
		return nil, p
	}
	start := &token.Position{Line: 1, Column: 1}
	file, err := parser.Parse(tokens, 0)
	if bad, ok := errors.AsType[yaml.Error](err); ok && bad.GetToken() != nil {
		return nil, &Problem{bad.GetToken().Position, "not valid YAML: " + bad.GetMessage()}
	} else if err != nil {
		return nil, &Problem{start, "not valid YAML: " + err.Error()}
	}
	docs := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool {
		return d.Body == nil || d.Body.Type() == ast.NullType || d.Body.Type() == ast.DirectiveType
	})
	if len(docs) != 1 {
		return nil, &Problem{start, fmt.Sprintf("got %d YAML documents, want one %s", len(docs), what)}
	}
	return docs[0].Body, nil
}

// screen refuses what would cost the parser too much, or be misread.
func screen(tokens token.Tokens, what string) *Problem {
	depth, dashes := 0, 0
	for _, t := range tokens {
		if dashes++; t.Type != token.SequenceEntryType {
			dashes = 0
		}
		if t.Type == token.TagType || t.Type == token.InvalidType && strings.HasPrefix(strings.TrimSpace(t.Origin), "!") {
			return &Problem{t.Position, "got a YAML tag, want none; quote an expression that starts with !"}
		}
		switch t.Type {
		case token.AnchorType, token.AliasType, token.MergeKeyType:
			return &Problem{t.Position, "got an anchor or an alias, want each value written out; quote text that starts with & or *"}
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		}
		if depth+dashes > maxDepth {
			return &Problem{t.Position, fmt.Sprintf("got more than %d levels of nesting, want a %s", maxDepth, what)}
		}
	}
	return nil
}
