package replay_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/eval/replay"
	"github.com/tracebench/tracebench/internal/testenv"
	"github.com/tracebench/tracebench/internal/world/tau/airline"
	"github.com/tracebench/tracebench/internal/world/tau/retail"
	"github.com/tracebench/tracebench/internal/world/tau/store"
)

func replayCorpus(t *testing.T, corpus string, open func(string) (*store.DB, error)) harness.Replay {
	dir := testenv.Data(t, corpus)
	db, err := open(dir)
	require.NoError(t, err)
	set, err := datasets.Open(corpus, datasets.Options{Dir: dir})
	require.NoError(t, err)
	r := harness.NewResult("replay", 0)
	require.NoError(t, replay.Run(t.Context(), r, []*datasets.Dataset{set}, replay.Options{World: db.New}))
	return r.Replays[0]
}

func TestRecordedRuns(t *testing.T) {
	shop, air := replayCorpus(t, "tau-retail", retail.Open), replayCorpus(t, "tau-airline", airline.Open)
	assert.Equal(t, [4]int{2570, 2570, 1738, 1738 - 120}, [4]int{shop.Calls, shop.Matched, air.Calls, air.Matched})
	assert.Empty(t, shop.Differences)
	paths := map[string]int{}
	for _, d := range air.Differences {
		paths[d.Tool+" "+d.Path] = d.Calls
	}
	assert.Equal(t, map[string]int{"get_user_details address.province": 120, "get_user_details address.state": 120}, paths)
	assert.Empty(t, append(shop.Disputes, air.Disputes...))
	assert.Equal(t, 501, shop.Agreed+air.Agreed)
}
