package manual

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// chunkWords is the length past which a chunk takes no further block.
const chunkWords = 120

type section struct {
	title  string
	level  int
	parent *section
	// opening is the first chunk in or under the section, or -1.
	opening int
}

// An outline is a manual cut into chunks, with what it takes to link them.
type outline struct {
	source   []byte
	chunks   []Chunk
	sections []*section
	// within and blocks have an entry for each chunk.
	within []*section
	blocks [][]ast.Node
}

// split cuts at the lines where blocks start, so that no text can be lost,
// whatever the parser makes of it.
func split(source []byte) *outline {
	lines := strings.SplitAfter(string(source), "\n")
	starts := make([]int, len(lines))
	for i := 1; i < len(lines); i++ {
		starts[i] = starts[i-1] + len(lines[i-1])
	}
	lineOf := func(offset int) int { return max(sort.SearchInts(starts, offset+1)-1, 0) }

	o := &outline{source: source}
	current := &section{opening: -1}
	all := blocks(goldmark.DefaultParser().Parse(text.NewReader(source)))
	from, words := 0, 0
	for i, block := range all {
		to := len(lines)
		if i+1 < len(all) {
			to = max(from, lineOf(all[i+1].Pos()))
		}
		first, last := from, to
		from = to
		if h, ok := block.(*ast.Heading); ok {
			for current.level >= h.Level {
				current = current.parent
			}
			current = &section{title: o.plain(h), level: h.Level, parent: current, opening: -1}
			o.sections = append(o.sections, current)
			continue
		}
		for first < last && strings.TrimSpace(lines[first]) == "" {
			first++
		}
		for first < last && strings.TrimSpace(lines[last-1]) == "" {
			last--
		}
		if first == last || block.Kind() == ast.KindThematicBreak && last-first == 1 {
			continue
		}
		n := len(strings.Fields(strings.Join(lines[first:last], "")))
		k := len(o.chunks) - 1
		// A line that ends in a colon stays with what it introduces.
		introduced := k >= 0 && strings.HasSuffix(strings.TrimSpace(lines[o.chunks[k].Last-1]), ":")
		if k < 0 || o.within[k] != current || words+n > chunkWords && !introduced {
			o.open(current, first+1)
			k++
			words = 0
		}
		o.chunks[k].Last = last
		words += n
		o.blocks[k] = append(o.blocks[k], block)
	}
	for i, c := range o.chunks {
		o.chunks[i].Text = strings.TrimRight(strings.Join(lines[c.First-1:c.Last], ""), " \t\n")
	}
	return o
}

func (o *outline) open(in *section, line int) {
	c := Chunk{ID: fmt.Sprintf("c%d", len(o.chunks)+1), First: line}
	for s := in; s != nil; s = s.parent {
		if s.opening < 0 {
			s.opening = len(o.chunks)
		}
		if s.title != "" {
			c.Headings = append(c.Headings, s.title)
		}
	}
	slices.Reverse(c.Headings)
	o.chunks = append(o.chunks, c)
	o.within = append(o.within, in)
	o.blocks = append(o.blocks, nil)
}

// blocks returns the document's top level, with each list as its items.
func blocks(doc ast.Node) []ast.Node {
	var all []ast.Node
	for n := doc.FirstChild(); n != nil; n = n.NextSibling() {
		if n.Kind() == ast.KindList {
			all = append(all, blocks(n)...)
		} else {
			all = append(all, n)
		}
	}
	return all
}

func walk(root ast.Node, visit func(ast.Node)) {
	visit(root)
	for n := root.FirstChild(); n != nil; n = n.NextSibling() {
		walk(n, visit)
	}
}

// plain returns a node's words without their markup.
func (o *outline) plain(root ast.Node) string {
	var b strings.Builder
	walk(root, func(n ast.Node) {
		if t, ok := n.(*ast.Text); ok {
			b.Write(t.Value(o.source))
			if t.SoftLineBreak() || t.HardLineBreak() {
				b.WriteByte(' ')
			}
		}
	})
	return strings.TrimSpace(b.String())
}
