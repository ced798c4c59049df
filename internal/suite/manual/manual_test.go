package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/testenv"
)

const library = "Read all of this.\n\n# Library\n\n## 1. Tools\n\n- **find_book** looks one up.\n\n" +
	"Late fees\n---------\n\nA day costs one coin.\n\n```\n# not a heading\n```\n\n" +
	"## Loans\n\nCall `find_book`. Settle late fees first.\n\n### Renewals\n\nAs in section 1, and [this](#late-fees). Loans last a month.\n\n" +
	"## Returns\n\nSee \"Loans\".\n"

func write(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "m.md")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestGraph(t *testing.T) {
	m, err := Load(write(t, library))
	require.NoError(t, err)
	var got []string
	for _, c := range m.Chunks {
		got = append(got, fmt.Sprintf("%d-%d %s", c.First, c.Last, c.Section()))
	}
	assert.Equal(t, []string{
		"1-1 ", "7-7 Library > 1. Tools", "12-16 Library > Late fees", "20-20 Library > Loans", "24-24 Library > Loans > Renewals", "28-28 Library > Returns",
	}, got)
	assert.Equal(t, []Edge{
		{1, 0, Hierarchy}, {2, 0, Hierarchy}, {3, 0, Hierarchy}, {3, 1, Reference}, {3, 2, Reference},
		{4, 3, Hierarchy}, {4, 1, Reference}, {4, 2, Reference}, {5, 0, Hierarchy}, {5, 3, Reference},
	}, m.Edges)

	saved, err := Load(write(t, "\ufeff"+strings.ReplaceAll(library, "\n", "\r\n")))
	require.NoError(t, err)
	assert.Equal(t, m, saved)
}

func TestBadManuals(t *testing.T) {
	for text, want := range map[string]string{
		"# Only\n## Headings\n":               "no text",
		"fine\n\xff\x00":                      "m.md:2: got bytes",
		strings.Repeat("a ", MaxFileSize/2+1): "more than",
	} {
		_, err := Load(write(t, text))
		assert.ErrorContains(t, err, want)
	}
}

// covers checks that chunks hold every line but the headings once, and that
// samples hold every chunk.
func covers(t *testing.T, m *Manual, source string) {
	prose := func(text string) []string {
		return slices.DeleteFunc(strings.FieldsFunc(text, func(r rune) bool { return r == '\n' }), func(line string) bool {
			return strings.HasPrefix(line, "#") || strings.TrimSpace(line) == ""
		})
	}
	var held []string
	for _, c := range m.Chunks {
		held = append(held, c.Text)
	}
	assert.Equal(t, strings.Fields(strings.Join(prose(source), " ")), strings.Fields(strings.Join(held, " ")))

	density := map[Difficulty]float64{}
	for d, shape := range shapes {
		for seed := range uint64(10) {
			samples, err := m.Sample(d, 0, seed)
			require.NoError(t, err)
			seen := map[int]bool{}
			for _, s := range samples {
				before := len(seen)
				for _, c := range s.Chunks {
					seen[c] = true
				}
				assert.Greater(t, len(seen), before)
				assert.Len(t, s.Chunks, min(shape.size, len(m.Chunks)))
				density[d] += float64(s.Edges) / float64(len(s.Chunks)*(len(s.Chunks)-1)*len(samples))
			}
			assert.Len(t, seen, len(m.Chunks))
			more, err := m.Sample(d, len(samples)+2, seed)
			require.NoError(t, err)
			assert.Equal(t, samples, more[:len(more)-2])
		}
	}
	assert.Greater(t, density[Easy], density[Hard])
}

func TestSamplesCoverRealManuals(t *testing.T) {
	dir := testenv.Data(t, "tau-retail", "tau-airline", "tau-telecom")
	for _, name := range []string{"tau-retail/policy.md", "tau-airline/policy.md", "tau-telecom/policy.md", "tau-telecom/tech_support_manual.md"} {
		t.Run(name, func(t *testing.T) {
			source, err := os.ReadFile(filepath.Join(dir, name))
			require.NoError(t, err)
			m, err := Parse(name, source)
			require.NoError(t, err)
			covers(t, m, string(source))
		})
	}
}

func TestSandboxManualHoldsThePolicysRules(t *testing.T) {
	m, err := Load(Sandbox)
	require.NoError(t, err)
	covers(t, m, string(sandbox))
	model, err := policy.Load("sandbox")
	require.NoError(t, err)
	for _, rule := range model.Rules {
		i := slices.IndexFunc(m.Chunks, func(c Chunk) bool { return strings.HasSuffix(c.Section(), rule.Passage) })
		require.GreaterOrEqual(t, i, 0, rule.Name)
		assert.Contains(t, m.Chunks[i].Text, strings.TrimSuffix(rule.Says, "."))
	}
	a, _ := m.Sample(Easy, 4, 1)
	b, _ := m.Sample(Easy, 4, 2)
	assert.NotEqual(t, a, b)
}
