package stats

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// A Stratum is one cluster measured several times on each side.
type Stratum struct{ Base, New []Cluster }

// Sum adds up the measurements of each side.
func (s Stratum) Sum() Pair { return Pair{Base: sum(s.Base), New: sum(s.New)} }

func sum(clusters []Cluster) Cluster {
	var total Cluster
	for _, c := range clusters {
		total.Hits += c.Hits
		total.Trials += c.Trials
	}
	return total
}

// Within compares two pooled rates on these very clusters, against the noise
// between measurements of one cluster. The interval leaves the chance outside
// beyond each end. It reports false if either rate has no trials.
//
// Each draw deals every cluster's measurements to the two sides afresh. The
// interval is the observed difference less the quantiles of the dealt ones, so
// it excludes 0 just when that permutation test rejects.
func Within(strata []Stratum, outside float64, seed uint64) (Difference, bool) {
	var total Pair
	var decks []deck
	for _, s := range strata {
		total.add(s.Sum(), 1)
		cards := slices.Concat(s.Base, s.New)
		if slices.ContainsFunc(cards, func(c Cluster) bool { return c != cards[0] }) {
			decks = append(decks, deck{cards: cards, hand: len(s.Base), observed: sum(s.Base)})
		}
	}
	d := Difference{Value: total.Delta(), Low: -1, High: 1}
	if math.IsNaN(d.Value) {
		return Difference{}, false
	}
	draws := leastHalves
	for float64(draws)*outside < halvesInTail {
		draws *= 2
	}

	// The data as observed is one of the draws, which keeps the p-value above 0.
	deltas := append(make([]float64, 0, draws), d.Value)
	rng := rand.New(rand.NewPCG(seed, 0))
	for range draws - 1 {
		dealt := total
		for _, k := range decks {
			shift := k.deal(rng)
			dealt.add(Pair{Base: shift}, 1)
			dealt.add(Pair{New: shift}, -1)
		}
		if delta := dealt.Delta(); !math.IsNaN(delta) {
			deltas = append(deltas, delta)
		}
	}

	// A draw without trials rules nothing out, so it counts towards both tails.
	void := draws - len(deltas)
	extreme := void
	squares := 0.0
	for _, delta := range deltas {
		squares += delta * delta
		if math.Abs(delta) >= math.Abs(d.Value)-Slack {
			extreme++
		}
	}
	d.P = float64(extreme) / float64(draws)
	spread := math.Sqrt(squares / float64(len(deltas)))
	d.Detectable = min(1, spread*(distuv.UnitNormal.Quantile(1-outside)+distuv.UnitNormal.Quantile(power)))
	if cut := int(outside*float64(draws)) - void; cut >= 0 {
		d.Low = max(-1, d.Value-max(0, ranked(deltas, cut, -1)))
		d.High = min(1, d.Value-min(0, ranked(deltas, cut, 1)))
	}
	return d, true
}

// A deck holds a cluster's measurements, of which the base gets a hand.
type deck struct {
	cards    []Cluster
	hand     int
	observed Cluster
}

// deal returns how far a random hand is from the observed one.
func (k deck) deal(rng *rand.Rand) Cluster {
	for i := range k.hand {
		j := i + rng.IntN(len(k.cards)-i)
		k.cards[i], k.cards[j] = k.cards[j], k.cards[i]
	}
	hand := sum(k.cards[:k.hand])
	return Cluster{Hits: hand.Hits - k.observed.Hits, Trials: hand.Trials - k.observed.Trials}
}
