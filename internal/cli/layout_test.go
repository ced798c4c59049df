package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/tracebench/tracebench/"

// outsideProduct lists the harness, and what stands above both halves. Any other
// package, a new one too, is held to the product's rule.
var outsideProduct = []string{
	"baselines", "bench", "datasets", "harness", "reports", "internal/eval", "internal/cli", "internal/testenv",
}

func under(pkg string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(pkg+"/", module+root+"/") })
}

// wrongImports takes lines that each hold a package and then its imports.
func wrongImports(listing string) []string {
	var wrong []string
	for line := range strings.Lines(listing) {
		names := strings.Fields(line)
		pkg := names[0]
		product := strings.HasPrefix(pkg, module) && !under(pkg, outsideProduct...)
		for _, imported := range names[1:] {
			usesHarness := product && under(imported, outsideProduct...)
			usesSuite := under(pkg, "internal/policy") && under(imported, "internal/suite")
			if usesHarness || usesSuite {
				wrong = append(wrong, strings.ReplaceAll(pkg+" imports "+imported, module, ""))
			}
		}
	}
	return wrong
}

func TestLayoutKeepsTheHarnessOutOfTheProduct(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
	list.Dir = checkout
	listing, err := list.Output()
	require.NoError(t, err)
	require.Contains(t, string(listing), module+"internal/compiler ")
	assert.Empty(t, wrongImports(string(listing)))
}

func TestLayoutCheckCanFail(t *testing.T) {
	const listing = `@internal/compiler/deps fmt @trace @harness
@internal/text @internal/eval/loo
@internal/policy/grade @internal/suite/check
@internal/suite @internal/policy
@harness @datasets @internal/policy/grade
`
	want := []string{
		"internal/compiler/deps imports harness",
		"internal/text imports internal/eval/loo",
		"internal/policy/grade imports internal/suite/check",
	}
	assert.Equal(t, want, wrongImports(strings.ReplaceAll(listing, "@", module)))
}

func TestLayoutFitsOneScreen(t *testing.T) {
	const mostEntries = 22
	entries, err := os.ReadDir(filepath.Join(checkout, "internal"))
	require.NoError(t, err)
	assert.LessOrEqual(t, len(entries), mostEntries, "put a new package under one that exists")
}
