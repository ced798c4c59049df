package learn

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unique"

	"github.com/tracebench/tracebench/internal/text/phrase"
	"github.com/tracebench/tracebench/internal/text/words"
	"github.com/tracebench/tracebench/internal/workflow"
)

const (
	// mostOptions bounds the parts of a request that may or may not be slots: each doubles its readings.
	mostOptions = 7
	// mostFree is the length, in spans, of the longest text without quotes that a slot may hold.
	mostFree = 10
	// leastPiece keeps short words, which are inside many values by chance, from being slots.
	leastPiece = 3
	// mostSamples bounds the tasks on which a wording's program is searched for. All check it.
	mostSamples = 200
	// mostVariants bounds the readings of one group of requests that are tried.
	mostVariants = 4
	clauseMarks  = ".,;:?!。，；：？！、"
	// A wording's key has a token for each span, or for each slot after a mark.
	tokenBreak = "\x00"
	slotMark   = "\x01"
)

// A part is a run of a request's spans that fills a slot.
type part struct {
	from, to int
	kind     string
	table    string // the name of a choice's
}

// A wording is what some requests share, once their slots are taken out.
type wording struct {
	key     string
	slots   []slot
	samples []*sample
}

type slot struct {
	kind  string
	table *table
	// varies is set if the wording's own requests fill it in different ways.
	varies bool
}

// A sample is an example as a wording reads it.
type sample struct {
	*example
	index int
	// core is the request without its courtesy.
	core   extent
	parts  []part
	values []string
	// diverges is set if it wrote with other tools than most of its wording did.
	diverges bool
}

// declines reports whether a right run did not make the wording's usual writes.
func (s *sample) declines() bool { return s.negative() || s.diverges }

// identity is the same for wordings with the same requests and tables.
func (w *wording) identity() string {
	parts := []string{w.key}
	for _, s := range w.slots {
		if s.table != nil {
			parts = append(parts, fmt.Sprint(*s.table))
		}
	}
	for _, s := range w.samples {
		parts = append(parts, s.id, strconv.Itoa(s.core.from))
	}
	return strings.Join(parts, " ")
}

var typedKinds = map[phrase.Kind]string{
	phrase.Date: workflow.SlotDate, phrase.Duration: workflow.SlotDuration,
	phrase.Number: workflow.SlotNumber, phrase.Quoted: workflow.SlotQuoted,
}

// A stretch is a run of a request's spans that a slot could hold.
type stretch struct {
	from, to int
	// text is in lower case.
	text string
	// reaches is set if some call was given it, whole or as a piece of a name.
	reaches bool
	bucket  bucket
}

// A bucket is a short hash of a text. A sieve knows those of some texts, and so
// rules out most others without reading them.
type (
	bucket uint16
	sieve  [math.MaxUint16 + 1]bool
)

var bucketSeed = maphash.MakeSeed()

func bucketOf(text string) bucket { return bucket(maphash.String(bucketSeed, text)) }

// slotSieve passes the texts that are in a table, or were seen to fill a slot.
func (f *facts) slotSieve() *sieve {
	s := new(sieve)
	for text := range f.tabled {
		s[bucketOf(text)] = true
	}
	for text := range f.filled {
		s[bucketOf(text)] = true
	}
	return s
}

func (ex *example) findStretches() []stretch {
	var found []stretch
	for from, first := range ex.spans {
		for to := from + 1; to <= min(from+mostFree, len(ex.spans)); to++ {
			last := ex.spans[to-1]
			if last.Kind == phrase.Quoted || last.Kind == phrase.Mark && strings.ContainsAny(ex.text(to-1, to), clauseMarks) {
				break
			}
			text := strings.ToLower(ex.text(from, to))
			isWord := to == from+1 && first.Kind == phrase.Word
			found = append(found, stretch{from, to, text, ex.passed[text] || isWord && ex.inSomeName(text), bucketOf(text)})
		}
	}
	return found
}

// options returns the parts that reach a call, as they are or through a table, the rarest first.
func (ex *example) options(f *facts, known *sieve) []part {
	var found []part
	negative := ex.negative()
	for _, s := range ex.stretches {
		if !known[s.bucket] && !s.reaches && (!negative || s.to > s.from+1) {
			continue
		}
		for _, t := range f.tabled[s.text] {
			if !t.contrast || ex.besideNumber(s.from) {
				found = append(found, part{s.from, s.to, workflow.SlotChoice, t.name})
			}
		}
		alone := s.to == s.from+1
		if alone && ex.spans[s.from].Kind != phrase.Word {
			continue
		}
		// A request that was refused at once gave its codes to no call.
		refusedCode := alone && negative && strings.ContainsAny(s.text, "0123456789")
		if refusedCode || f.filled[s.text] || s.reaches && !f.fixed[s.text] {
			found = append(found, part{s.from, s.to, workflow.SlotText, ""})
		}
	}
	rarity := func(p part) int {
		if p.table != "" {
			return 0
		}
		return f.tasks[strings.ToLower(ex.text(p.from, p.to))]
	}
	slices.SortStableFunc(found, func(a, b part) int { return cmp.Compare(rarity(a), rarity(b)) })
	return found[:min(len(found), mostOptions)]
}

// inSomeName reports whether a word is a piece of a path, an address or another value without spaces.
func (ex *example) inSomeName(word string) bool {
	for value := range ex.passed {
		if len(word) >= leastPiece && !strings.Contains(value, " ") && words.Contains(value, word) {
			return true
		}
	}
	return false
}

// readings lists each choice of options that do not overlap, with the typed spans that they leave.
func (ex *example) readings(options []part, core extent) []reading {
	slices.SortStableFunc(options, func(a, b part) int { return cmp.Compare(a.from, b.from) })
	var all []reading
	seen := map[string]bool{}
	var extend func(at int, key []byte, parts []part)
	with := func(key []byte, token string) []byte { return append(append(key, tokenBreak...), token...) }
	extend = func(at int, key []byte, parts []part) {
		if at >= core.to {
			if !seen[string(key)] {
				all = append(all, reading{ex, unique.Make(string(key)), core, slices.Clone(parts)})
				seen[string(key)] = true
			}
			return
		}
		// Nothing would show where one free text ends and the next begins.
		follows := len(parts) > 0 && parts[len(parts)-1].to == at && parts[len(parts)-1].kind == workflow.SlotText
		for _, p := range options {
			if p.from == at && p.to <= core.to && (p.kind != workflow.SlotText || !follows) {
				extend(p.to, with(key, slotMark+cmp.Or(p.table, p.kind)), append(parts, p))
			}
		}
		if kind := typedKinds[ex.spans[at].Kind]; kind != "" {
			extend(at+1, with(key, slotMark+kind), append(parts, part{at, at + 1, kind, ""}))
		} else {
			extend(at+1, with(key, strings.ToLower(ex.text(at, at+1))), parts)
		}
	}
	extend(core.from, make([]byte, 0, 2*len(ex.request)), nil)
	return all
}

type readingsKey struct {
	options [mostOptions]part
	core    extent
}

// A readingKey is long, and is compared often.
type readingKey = unique.Handle[string]

type reading struct {
	*example
	key   readingKey
	core  extent
	parts []part
}

// wordings groups the requests. A first grouping shows which texts fill slots, and
// so helps to read the requests that few others are like. The groups that a contrast
// joins come first, and the same requests follow apart, in case it means nothing.
func wordings(examples []*example, f *facts) [][]*wording {
	filled, fixed := map[string]bool{}, map[string]bool{}
	first := group(examples, f, (*example).statesAll)
	for _, variants := range first {
		w := variants[0]
		for i, s := range w.slots {
			for _, in := range w.samples {
				text := strings.ToLower(in.values[i])
				filled[text] = filled[text] || s.free() && s.varies
				fixed[text] = fixed[text] || s.free() && !s.varies && len(w.samples) >= leastLearnt
			}
		}
	}
	f.filled, f.fixed = filled, fixed
	f.courtesies = findCourtesies(first, newPrivacy(first, f))
	plain := group(examples, f, (*example).teaches)
	for _, t := range contrasts(plain) {
		f.addTable(t)
	}
	joined := group(examples, f, (*example).teaches)
	for i, variants := range joined {
		joined[i] = slices.DeleteFunc(variants, func(w *wording) bool { return !w.contrasts() })
	}
	joined = slices.DeleteFunc(joined, func(variants []*wording) bool { return len(variants) == 0 })
	return slices.Concat(joined, plain)
}

// group gives each request that leads the readings that most others
// share. A group lists those, the one with most slots first.
func group(examples []*example, f *facts, leads func(*example) bool) [][]*wording {
	members := map[readingKey][]reading{}
	own := make([][]readingKey, len(examples))
	known := f.slotSieve()
	for i, ex := range examples {
		options, core := ex.options(f, known), ex.core(f.courtesies)
		key := readingsKey{core: core}
		copy(key.options[:], options)
		for _, r := range remembered(&ex.read, key, func() []reading { return ex.readings(options, core) }) {
			members[r.key] = append(members[r.key], r)
			own[i] = append(own[i], r.key)
		}
	}
	groups := map[string][]readingKey{}
	for i, ex := range examples {
		if !leads(ex) {
			continue
		}
		keys := own[i]
		slices.SortStableFunc(keys, func(a, b readingKey) int {
			x, y := members[a], members[b]
			return cmp.Or(len(y)-len(x), len(y[0].parts)-len(x[0].parts), len(a.Value())-len(b.Value()))
		})
		widest := len(members[keys[0]])
		groups[keys[0].Value()] = slices.DeleteFunc(keys, func(key readingKey) bool { return len(members[key]) < widest })
	}
	var all [][]*wording
	for _, first := range slices.Sorted(maps.Keys(groups)) {
		keys := groups[first]
		if len(keys) > mostVariants {
			// The last has the fewest slots: just those in which the requests differ.
			keys = append(keys[:mostVariants-1], keys[len(keys)-1])
		}
		var variants []*wording
		for _, key := range keys {
			variants = append(variants, newWording(key.Value(), members[key], f))
		}
		all = append(all, variants)
	}
	return all
}

func newWording(key string, members []reading, f *facts) *wording {
	w := &wording{key: key}
	for _, p := range members[0].parts {
		w.slots = append(w.slots, slot{kind: p.kind, table: f.tables[p.table]})
	}
	single := slices.Repeat([]bool{true}, len(w.slots))
	for _, m := range members {
		s := &sample{example: m.example, index: len(w.samples), core: m.core, parts: m.parts}
		for i, p := range m.parts {
			s.values = append(s.values, m.filling(p))
			single[i] = single[i] && p.to == p.from+1
			w.slots[i].varies = w.slots[i].varies || s.index > 0 && !strings.EqualFold(s.values[i], w.samples[0].values[i])
		}
		w.samples = append(w.samples, s)
	}
	for i, s := range w.slots {
		if s.kind == workflow.SlotText && single[i] {
			w.slots[i].kind = workflow.SlotWord
		}
	}
	return w
}

// filling returns a slot's value as the router gives it.
func (ex *example) filling(p part) string {
	text := ex.text(p.from, p.to)
	switch p.kind {
	case workflow.SlotQuoted:
		return phrase.Unquote(text)
	case workflow.SlotChoice:
		return strings.ToLower(text)
	}
	return text
}

// free reports whether any words may fill the slot.
func (s slot) free() bool { return s.kind == workflow.SlotText || s.kind == workflow.SlotWord }

// wordsIt reports whether a text is in the wording itself, apart from case and marks.
func (s *sample) wordsIt(text string) bool {
	want := bare(text)
	inSlot := func(from, to int) bool {
		return slices.ContainsFunc(s.parts, func(p part) bool { return p.from < to && from < p.to })
	}
	return len(want) >= leastPiece && slices.ContainsFunc(s.stretches, func(st stretch) bool {
		return len(st.text) >= len(want) && bare(st.text) == want && !inSlot(st.from, st.to)
	})
}

// literals visits the spans of a sample's request that are in no slot.
func (s *sample) literals(visit func(at int)) {
	for at := s.core.from; at < s.core.to; at++ {
		if !slices.ContainsFunc(s.parts, func(p part) bool { return p.from <= at && at < p.to }) {
			visit(at)
		}
	}
}
