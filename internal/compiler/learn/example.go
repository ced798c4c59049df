package learn

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/runtime/route"
	"github.com/tracebench/tracebench/internal/text/phrase"
	"github.com/tracebench/tracebench/internal/toolio"
	"github.com/tracebench/tracebench/trace"
)

const (
	// mostAssent is the length, in spans, of the longest later message that is
	// taken for a mere yes. A longer one makes the run a conversation.
	mostAssent = 6
	// mostSpans bounds a request. Nobody writes a longer one twice in the same words.
	mostSpans = 200
)

// An example is a task: one request, with all that its runs showed.
type example struct {
	// id is the same for the same runs, and name is the first run's.
	id, name string
	request  string
	spans    []phrase.Span
	// now is the request's time in seconds, or nil.
	now any
	// runs keeps them all alive, so that no other can have the address in id.
	runs []*trace.Trace
	// right has the runs that succeeded, and writes those of theirs that took effect.
	right  []*trace.Trace
	solved bool
	writes []*trace.Call
	// wronglyUsed lists the tools that failed runs wrote with.
	wronglyUsed []string
	// neglected is set if a run came to its end without trying to write, and failed.
	neglected bool
	// talks is set if the user went on to say more than a yes. Such an example can
	// speak for or against a program, but there is none without others.
	talks bool
	// opaque is set if a right run made a read whose output is not on record, so that nothing shows what it decided.
	opaque bool
	// asked is set if a right run waited for the user before it wrote.
	asked bool
	// reads pools those of all runs, failed ones too, that came before any write.
	reads    []*trace.Call
	readKeys []string
	trials   []trial
	// records has the reads again, by the respellings that were applied to them.
	records sync.Map
	// usual lists the tools that every right run read, in order, and helpful those that some did.
	usual, helpful []string
	// passed has each value that a call was given, and shown each that a read gave, in lower case.
	passed, shown map[string]bool
	tools         map[string]*trace.Tool
	// grams gives each short phrase of the request its place: the spans on either side.
	grams     map[string]string
	stretches []stretch
	screen    func() *screen
	suspect   func() *suspect
	routed    func() route.Request
	flags     map[place]*flag
	// read has its readings, by the options and the core that they were made from.
	read sync.Map
}

func (ex *example) positive() bool { return len(ex.writes) > 0 }

// teaches reports whether a program may be learnt from the example.
func (ex *example) teaches() bool { return ex.solved && !ex.talks && !ex.opaque }

func (ex *example) statesAll() bool { return ex.positive() && ex.teaches() }

func (ex *example) negative() bool { return ex.solved && len(ex.writes) == 0 }

// wroteWith lists the tools of its writes, sorted.
func (ex *example) wroteWith() []string {
	var tools []string
	for _, c := range ex.writes {
		tools = append(tools, c.Tool)
	}
	slices.Sort(tools)
	return slices.Compact(tools)
}

func (ex *example) text(from, to int) string {
	return ex.request[ex.spans[from].Start:ex.spans[to-1].End]
}

func callKey(tool string, args map[string]any) string { return tool + jsonval.Key(args) }

// Request returns what the user first asked for, and whether the run became a conversation.
func Request(t *trace.Trace) (text string, talks bool) {
	for _, e := range t.Events {
		switch {
		case e.Role != trace.User:
		case text == "":
			text = e.Text
		case len(phrase.Split(e.Text)) > mostAssent:
			return text, true
		}
	}
	return text, false
}

// examplesOf groups the runs of each task, in an order that the input's does not change.
func (l *Learner) examplesOf(traces []*trace.Trace) []*example {
	byTask := map[string][]*trace.Trace{}
	for _, t := range traces {
		if text, _ := Request(t); text != "" {
			// On another day, the same words may ask for other dates.
			key := text + "\x00" + t.Task + "\x00" + t.Time.Format(time.DateOnly)
			byTask[key] = append(byTask[key], t)
		}
	}
	var examples []*example
	for _, key := range slices.Sorted(maps.Keys(byTask)) {
		runs := byTask[key]
		slices.SortStableFunc(runs, func(a, b *trace.Trace) int { return cmp.Compare(a.ID, b.ID) })
		id := fmt.Sprintf("%p/%d", runs[0], len(runs))
		if ex := remembered(&l.examples, id, func() *example { return l.newExample(id, runs) }); len(ex.spans) <= mostSpans {
			examples = append(examples, ex)
		}
	}
	return examples
}

// wallSeconds drops the zone: a request speaks of the days and hours of its own place.
func wallSeconds(t time.Time) int {
	_, offset := t.Zone()
	return int(t.Unix()) + offset
}

func emptyExample() *example {
	return &example{passed: map[string]bool{}, shown: map[string]bool{}, tools: map[string]*trace.Tool{}}
}

func (l *Learner) newExample(id string, runs []*trace.Trace) *example {
	ex := emptyExample()
	ex.id = id
	ex.name = runs[0].ID
	ex.runs = runs
	ex.request, _ = Request(runs[0])
	ex.spans = phrase.Split(ex.request)
	ex.grams = ex.phrases()
	if !runs[0].Time.IsZero() {
		ex.now = jsonval.Int(wallSeconds(runs[0].Time))
	}
	votes, most := map[string]int{}, 0
	for _, t := range runs {
		read, writes, asked := l.take(ex, t)
		if t.Failed() {
			for _, c := range writes {
				ex.wronglyUsed = union(ex.wronglyUsed, []string{c.Tool})
			}
			ex.neglected = ex.neglected || len(writes) == 0 && endsWell(t)
			continue
		}
		_, talks := Request(t)
		ex.talks = ex.talks || talks
		ex.opaque = ex.opaque || l.readsUnseen(t)
		if !ex.solved {
			ex.usual = read
		}
		ex.usual = slices.DeleteFunc(ex.usual, func(tool string) bool { return !slices.Contains(read, tool) })
		ex.helpful = union(ex.helpful, read)
		ex.solved = true
		ex.asked = ex.asked || asked
		ex.right = append(ex.right, t)
		ex.name = ex.right[0].ID
		key := writesKey(writes)
		votes[key]++
		if votes[key] > most {
			most = votes[key]
			ex.writes = writes
		}
	}
	ex.trials = ex.findTrials()
	ex.flags = flagsOf(ex.recordsFor(&facts{}))
	ex.suspect = sync.OnceValue(ex.newSuspect)
	ex.routed = sync.OnceValue(func() route.Request { return route.Split(ex.request) })
	ex.screen = sync.OnceValue(ex.newScreen)
	if len(ex.spans) <= mostSpans {
		ex.stretches = ex.findStretches()
	}
	return ex
}

// endsWell reports whether a run has an answer and no failed call, so that no crash explains its failure.
func endsWell(t *trace.Trace) bool {
	answered := t.Events[len(t.Events)-1].Role == trace.Assistant
	return answered && !slices.ContainsFunc(t.Calls(), (*trace.Call).Failed)
}

func (l *Learner) readsUnseen(t *trace.Trace) bool {
	return slices.ContainsFunc(t.Calls(), func(c *trace.Call) bool {
		_, spec := l.Catalog.Describe(t, c.Tool)
		return !c.HasOutput && !c.Failed() && spec != nil && spec.Effect == trace.Read
	})
}

func writesKey(writes []*trace.Call) string {
	var keys []string
	for _, c := range writes {
		keys = append(keys, callKey(c.Tool, c.Args))
	}
	slices.Sort(keys)
	return strings.Join(keys, "\n")
}

// take pools a run's reads, and returns the tools that it read and its writes.
func (l *Learner) take(ex *example, t *trace.Trace) (read []string, writes []*trace.Call, asked bool) {
	turns := 0
	for _, e := range t.Events {
		if e.Role == trace.User {
			turns++
		}
		c := e.Call
		if c == nil || c.Failed() || c.RawArgs != "" {
			continue
		}
		noteLeaves(ex.passed, c.Args)
		name, spec := l.Catalog.Describe(t, c.Tool)
		if name != c.Tool {
			c = new(*c)
			c.Tool = name
		}
		ex.tools[c.Tool] = spec
		switch {
		case spec != nil && toolio.IsPreview(spec, c):
		case spec == nil || spec.Effect != trace.Read:
			asked = asked || turns > 1
			writes = append(writes, c)
		case spec.Static != "":
			// The user vouches that its answer holds, so that may become a constant.
		case len(writes) == 0 && c.HasOutput:
			if !slices.Contains(read, c.Tool) {
				read = append(read, c.Tool)
			}
			if key := callKey(c.Tool, c.Args); !slices.Contains(ex.readKeys, key) {
				ex.readKeys = append(ex.readKeys, key)
				ex.reads = append(ex.reads, c)
				noteLeaves(ex.shown, c.Output)
			}
		}
	}
	return read, writes, asked
}

func noteLeaves(set map[string]bool, v any) {
	jsonval.Leaves(v, func(_ jsonval.Path, leaf any) {
		if text, ok := jsonval.Scalar(leaf); ok {
			set[strings.ToLower(text)] = true
		}
	})
}

// mostPhrase is the length, in words, of the longest phrase that a table may hold.
const mostPhrase = 4

// phrases returns each run of a few words in the request, in lower case, with its place.
func (ex *example) phrases() map[string]string {
	neighbour := func(at int) string {
		switch {
		case at < 0 || at >= len(ex.spans):
			return ""
		case typedKinds[ex.spans[at].Kind] != "":
			return string(ex.spans[at].Kind)
		}
		return strings.ToLower(ex.text(at, at+1))
	}
	found := map[string]string{}
	for from := range ex.spans {
		for to := from + 1; to <= min(from+mostPhrase, len(ex.spans)) && ex.spans[to-1].Kind == phrase.Word; to++ {
			found[strings.ToLower(ex.text(from, to))] = neighbour(from-1) + " _ " + neighbour(to)
		}
	}
	return found
}
