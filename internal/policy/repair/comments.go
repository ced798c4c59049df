package repair

import (
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"

	"github.com/tracebench/tracebench/internal/files/yamldoc"
	"github.com/tracebench/tracebench/internal/workflow"
)

// Rewrite returns the file of w, with the comments of the text that it replaces.
// Each goes above the node or top-level key that it stood in or above.
func Rewrite(old string, w *workflow.Workflow) ([]byte, error) {
	data, err := workflow.Marshal(w)
	if err != nil {
		return nil, err
	}
	old = strings.ReplaceAll(old, "\r\n", "\n")
	was, now := parts(old), map[string]int{}
	for _, p := range parts(string(data)) {
		now[p.name] = p.line
	}
	above := map[int][]string{}
	for _, t := range lexer.Tokenize(old) {
		if t.Type != token.CommentType {
			continue
		}
		line, about := 1, subject(t)
		for _, p := range was {
			if p.line <= about && now[p.name] > 0 {
				line = now[p.name]
			}
		}
		above[line] = append(above[line], "#"+strings.TrimRight(t.Value, " \t\r\n")+"\n")
	}
	var b strings.Builder
	for i, line := range strings.SplitAfter(string(data), "\n") {
		for _, comment := range above[i+1] {
			b.WriteString(line[:len(line)-len(strings.TrimLeft(line, " "))] + comment)
		}
		b.WriteString(line)
	}
	return []byte(b.String()), nil
}

// subject returns the line that a comment is about: its own if it ends one, or else the next.
func subject(comment *token.Token) int {
	t := comment
	if t.Prev == nil || t.Prev.Position.Line != t.Position.Line {
		for t.Type == token.CommentType && t.Next != nil {
			t = t.Next
		}
	}
	return t.Position.Line
}

// A part is a top-level key or a node, with the line on which it starts.
type part struct {
	name string
	line int
}

func parts(text string) (all []part) {
	root, _ := yamldoc.Parse(text, "workflow")
	for _, entry := range entries(root) {
		key := entry.Key.GetToken()
		all = append(all, part{key.Value, key.Position.Line})
		list, ok := entry.Value.(*ast.SequenceNode)
		if !ok || key.Value != "nodes" {
			continue
		}
		for _, node := range list.Values {
			fields := entries(node)
			for _, field := range fields {
				if field.Key.GetToken().Value == "id" {
					all = append(all, part{"node " + field.Value.GetToken().Value, fields[0].Key.GetToken().Position.Line})
				}
			}
		}
	}
	return all
}

func entries(node ast.Node) []*ast.MappingValueNode {
	if object, ok := node.(*ast.MappingNode); ok {
		return object.Values
	}
	return nil
}
