package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/testenv"
)

// writeT1 writes invented dialogues in the layout of a whole split. Each has
// one edge. In one of 14 it has a unique survivor, which is the published
// recall of the method named unique; in the others a second search rivals it.
func writeT1(t *testing.T, dir, split string) (lastFile string) {
	n := 0
	for domain := range strings.FieldsSeq("flight hotel restaurant attraction flighthotel hotelrestaurant hotelattraction flighthotelrestaurant flighthotelattraction") {
		for file := 1; file <= 25; file++ {
			var csv strings.Builder
			csv.WriteString(",ID,Template,Plan,Filled_Template,Filled_Plan\n")
			for id := range 15 {
				plan := "found = search_hotels(city='Oslo')\nsort_results(found)"
				if n++; n%14 != 0 {
					plan = "search_flights(city='Oslo')\n" + plan
				}
				fmt.Fprintf(&csv, "%d,%d,user: Find a bed,\"%s\",user: Find a bed,\"%[3]s\"\n", id, id+1, plan)
			}
			lastFile = filepath.Join(dir, "t1", domain, split, fmt.Sprintf("output_file_%s_%s_%d.csv", domain, split, file))
			write(t, lastFile, csv.String())
		}
	}
	return lastFile
}

func TestOnlyACompleteT1GetsVerdicts(t *testing.T) {
	testenv.Long(t)
	data := datasets.Options{Dir: t.TempDir()}
	lastFile := writeT1(t, data.Dir, "train")
	r := reproduce(t, data, "t1", "t1-ablation")
	assert.Equal(t, harness.Reproduced, findRow(t, r, "t1-ablation", "unique").Status)
	assert.Equal(t, harness.Differs, findRow(t, r, "t1-ablation", "most-recent").Status)
	assert.Equal(t, harness.DifferentData, findRow(t, r, "t1", "compiler").Status)
	assert.Equal(t, harness.Reproduced, findRow(t, r, "t1-census", "dialogues").Status)
	edges := findRow(t, r, "t1-census", "distinct edges")
	assert.Equal(t, harness.Differs, edges.Status)
	assert.Equal(t, []float64{3375, 3375}, []float64{*edges.Measures[0].Value, *edges.Measures[1].Value})
	assert.True(t, r.Finding())
	assert.Len(t, r.Provenance.Datasets, 1)

	// The decoy pair occurs in 3,134 traces, more than any threshold tried.
	assert.Equal(t, "directly-follows (best: 5)", findRow(t, r, "t1", "directly-follows (best").Label)
	assert.Len(t, r.Experiments[0].Details, 2*len(thresholds(3375)))

	require.NoError(t, os.Remove(lastFile))
	r = reproduce(t, data, "t1-ablation")
	assertAll(t, harness.DifferentData, r.Experiments...)
	assert.Contains(t, r.Experiments[0].Notes[0], "224 of 225 files")
	assert.False(t, r.Finding())
}

func TestAnotherSplitIsDifferentData(t *testing.T) {
	testenv.Long(t)
	data := datasets.Options{Dir: t.TempDir(), Split: "test"}
	writeT1(t, data.Dir, data.Split)
	assertAll(t, harness.DifferentData, reproduce(t, data, "t1-ablation").Experiments...)
}

func TestAFileFromOutsideTheReleaseIsCountedAgainstIt(t *testing.T) {
	data := datasets.Options{Dir: t.TempDir()}
	plan := "found = search_hotels(city='Oslo')\nsort_results(found)"
	write(t, filepath.Join(data.Dir, "t1", "mine.csv"), "ID,Filled_Template,Filled_Plan\n1,user: Find a bed,\""+plan+"\"\n")
	assert.Contains(t, reproduce(t, data, "t1-ablation").Experiments[0].Notes[0], "1 of 225 files")
}
