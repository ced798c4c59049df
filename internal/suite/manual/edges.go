package manual

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
)

var (
	numberedTitle = regexp.MustCompile(`^(\d+(?:\.\d+)*)[.):]?\s+(.*)`)
	sectionNumber = regexp.MustCompile(`(?i)(?:\b(?:section|chapter|part|step)s?\s+|§\s*)(\d+(?:\.\d+)*)`)
	quoted        = regexp.MustCompile(`["“]([^"“”\n]+)["”]`)
	identifier    = regexp.MustCompile(`\pL[\pL\d]*(?:[_.][\pL\d]+)+`)
)

// longestTitle bounds the words of a heading that is looked for in running text.
const longestTitle = 12

// A names table says which chunks a word or phrase may stand for.
type names map[string][]int

func (o *outline) edges() []Edge {
	titles, anchors, numbers, terms := names{}, names{}, names{}, names{}
	for _, s := range o.sections {
		if s.opening < 0 {
			continue
		}
		title := s.title
		anchors.add(phrase(title), s.opening)
		if m := numberedTitle.FindStringSubmatch(title); m != nil {
			numbers.add(m[1], s.opening)
			title = m[2]
		}
		titles.add(phrase(title), s.opening)
	}
	for i, blocks := range o.blocks {
		for _, b := range blocks {
			terms.add(o.defined(b), i)
		}
	}

	var edges []Edge
	for i, c := range o.chunks {
		if parent := o.parent(i); parent != i {
			edges = append(edges, Edge{i, parent, Hierarchy})
		}
		var targets []int
		refer := func(table names, name string) {
			// A name with several meanings is not guessed at.
			if to := table[name]; len(to) == 1 && to[0] != i {
				targets = append(targets, to[0])
			}
		}
		for _, b := range o.blocks[i] {
			walk(b, func(n ast.Node) {
				if link, ok := n.(*ast.Link); ok && strings.HasPrefix(string(link.Destination), "#") {
					refer(anchors, phrase(string(link.Destination)))
				}
			})
		}
		for _, m := range sectionNumber.FindAllStringSubmatch(c.Text, -1) {
			refer(numbers, m[1])
		}
		for _, m := range quoted.FindAllStringSubmatch(c.Text, -1) {
			refer(titles, phrase(m[1]))
		}
		for _, name := range identifier.FindAllString(c.Text, -1) {
			refer(terms, name)
		}
		// A title of one word counts only in quotes: it is too often just a word.
		words := strings.Fields(phrase(c.Text))
		for from := range words {
			for to := from + 2; to <= min(len(words), from+longestTitle); to++ {
				refer(titles, strings.Join(words[from:to], " "))
			}
		}
		slices.Sort(targets)
		for _, to := range slices.Compact(targets) {
			edges = append(edges, Edge{i, to, Reference})
		}
	}
	return edges
}

// parent returns the chunk that opens the nearest enclosing section with text of
// its own. If none has any, the chunks under one heading hang on their first.
func (o *outline) parent(chunk int) int {
	first := chunk
	for s := o.within[chunk]; s != nil; s = s.parent {
		if s.opening != chunk && o.within[s.opening] == s {
			return s.opening
		}
		if first == chunk && s.level > 0 {
			first = s.opening
		}
	}
	return first
}

func (t names) add(name string, chunk int) {
	if n := len(t[name]); name != "" && (n == 0 || t[name][n-1] != chunk) {
		t[name] = append(t[name], chunk)
	}
}

// defined returns the identifier in bold or code that a list item opens with,
// which is how manuals introduce their tools.
func (o *outline) defined(block ast.Node) string {
	if block.Kind() != ast.KindListItem || block.FirstChild() == nil {
		return ""
	}
	lead := block.FirstChild().FirstChild()
	if lead == nil || lead.Kind() != ast.KindEmphasis && lead.Kind() != ast.KindCodeSpan {
		return ""
	}
	return identifier.FindString(o.plain(lead))
}

var inWord = strings.NewReplacer("'", "", "’", "", ".", "", "/", "")

// phrase reduces text to its words, so that a heading equals its anchor.
func phrase(s string) string {
	return strings.Join(strings.FieldsFunc(inWord.Replace(strings.ToLower(s)), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}), " ")
}
