package learn

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/text/dates"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

const (
	// mostReadings bounds the ways in which one recorded read is generalised.
	mostReadings = 8
	// mostSources bounds the terms that are tried for an argument of a second read.
	mostSources = 4
	// mostProposers is the number of examples that propose terms. All of them judge.
	mostProposers = 12
	// mostReads bounds a search, whatever the log holds.
	mostReads = 400
	// mostNesting is how deep in an output a value is looked for.
	mostNesting = 4
)

// A search looks for the terms of one wording.
type search struct {
	*wording
	*facts
	// forms has each slot in each of its conversions.
	forms []*term
	// These remember, for a sample, the terms of a value, the picks from a list and the value of a term.
	statedAs, picked map[statedKey][]*term
	values           map[statedKey]result
	// outputs has what each read of a sample gave.
	outputs map[*sample]map[string]any
	reads   map[string]*read
	byID    map[string]*read
	// all lists the reads in the order in which they were found.
	all []*read
}

func newSearch(w *wording, f *facts) *search {
	s := &search{wording: w, facts: f, statedAs: map[statedKey][]*term{}, reads: map[string]*read{}, byID: map[string]*read{}}
	s.picked = map[statedKey][]*term{}
	s.values = map[statedKey]result{}
	s.forms = s.converted()
	s.outputs = map[*sample]map[string]any{}
	for _, in := range s.samples {
		for _, c := range in.reads {
			at(s.outputs, in)[callKey(c.Tool, respell(c.Args, s.blind[c.Tool]))] = c.Output
		}
	}
	// First the reads that the request is enough for, and then those that need one of these.
	for _, chained := range []bool{false, true} {
		earlier := slices.Clone(s.all)
		for _, in := range proposers(s.samples) {
			for _, c := range in.reads {
				s.generalise(c, in, earlier, chained)
			}
		}
	}
	return s
}

// generalise adds the reads that would make a recorded call.
func (s *search) generalise(c *trace.Call, in *sample, earlier []*read, chained bool) {
	all := []map[string]*term{{}}
	usesRead := false
	for _, name := range jsonval.Keys(respell(c.Args, s.blind[c.Tool]&(1<<blank))) {
		options := s.asTyped(c, name, in)
		if !slices.ContainsFunc(options, func(t *term) bool { return !t.constant() }) && s.lookedUp(c.Tool, name, c.Args[name], in) {
			options = s.taken(c.Args[name], in, earlier)
			options = options[:min(len(options), mostSources)]
			usesRead = true
		}
		var longer []map[string]*term
		for _, args := range all {
			for _, option := range options {
				longer = append(longer, maps.Clone(args))
				longer[len(longer)-1][name] = option
			}
		}
		all = longer[:min(len(longer), mostReadings)]
	}
	if usesRead != chained || len(s.all) >= mostReads {
		return
	}
	for _, args := range all {
		r := read{tool: c.Tool, args: args}
		for i, sl := range s.slots {
			if sl.table != nil && sl.table.tools[in.values[i]] == c.Tool {
				r = read{chooser: slotTerm(i, sl), tools: sl.table.tools, args: args}
			}
		}
		s.all = union(s.all, []*read{s.newRead(r)})
	}
}

// asTyped returns the terms for an argument of a read: a slot as it is, if the tool takes that for the same.
func (s *search) asTyped(c *trace.Call, name string, in *sample) []*term {
	plain := func(v any) any { return respell(map[string]any{name: v}, s.blind[c.Tool])[name] }
	for _, value := range in.values {
		if jsonval.Equal(plain(value), plain(c.Args[name])) {
			return s.stated(value, in)
		}
	}
	if text, _ := plain(c.Args[name]).(string); dates.Is(text) {
		return s.stated(text, in)
	}
	return s.stated(c.Args[name], in)
}

// lookedUp reports whether a value came from a tool, so that it is no constant
// even if every task had it: they may all be one customer's.
func (s *search) lookedUp(tool, arg string, v any, in *sample) bool {
	text, ok := jsonval.Scalar(v)
	text = strings.ToLower(text)
	if !ok || text == "" || !in.shown[text] || strings.Contains(bare(in.request), bare(text)) {
		return false
	}
	if spec := s.tools[tool]; spec != nil {
		listed, _ := jsonval.SchemaAt(spec.InputSchema, jsonval.Path{{Key: arg}})["enum"].([]any)
		return !slices.Contains(listed, v)
	}
	return true
}

// bare keeps the letters and digits of a text, in lower case.
func bare(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}

// taken returns the terms that take a value out of some reads, the smallest first.
func (s *search) taken(want any, in *sample, reads []*read) []*term {
	wanted := func(v any) bool { return expr.Equal(v, want) }
	var found []*term
	for _, t := range s.sources(wanted, in, reads) {
		v, _ := s.eval(t, in)
		switch {
		case jsonval.Equal(v, want):
		case jsonval.Kind(want) == "string":
			t = apply(expr.OpText, t)
		default:
			t = apply(expr.OpNumber, t)
		}
		found = append(found, t)
	}
	slices.SortStableFunc(found, func(a, b *term) int { return a.size - b.size })
	return found
}

// sources returns the terms for the parts of outputs that pass a test.
func (s *search) sources(wanted func(any) bool, in *sample, reads []*read) []*term {
	var found []*term
	for _, r := range reads {
		if got := s.result(r, in); got.err == nil {
			found = append(found, s.within(r.output, got.value, wanted, in, mostNesting)...)
		}
	}
	return found
}

func holds(v any, wanted func(any) bool) (found bool) {
	jsonval.Walk(v, func(_ jsonval.Path, part any) bool {
		found = found || wanted(part)
		return !found
	})
	return found
}

func (s *search) within(t *term, v any, wanted func(any) bool, in *sample, depth int) []*term {
	if wanted(v) {
		return []*term{t}
	}
	if depth == 0 || !holds(v, wanted) {
		return nil
	}
	var found []*term
	switch v := v.(type) {
	case map[string]any:
		for _, key := range jsonval.Keys(v) {
			if !dates.Is(key) {
				found = append(found, s.within(field(t, key), v[key], wanted, in, depth-1)...)
			}
		}
	case []any:
		for _, pick := range s.allPicks(t, v, in) {
			if picked, err := s.eval(pick, in); err == nil {
				found = append(found, s.within(pick, picked, wanted, in, depth-1)...)
			}
		}
	}
	return found
}

func (s *search) allPicks(list *term, items []any, in *sample) []*term {
	key := statedKey{list.key, in}
	if s.picked[key] == nil {
		for _, view := range s.views(list, items, in) {
			s.picked[key] = append(s.picked[key], picks(view, items)...)
		}
	}
	return s.picked[key]
}

// picks lists the ways to take one element of a list.
func picks(list *term, items []any) []*term {
	last := apply(expr.OpIndex, list, apply(expr.OpSub, apply(expr.OpSize, list), whole(1)))
	last.size = list.size + 3
	all := []*term{apply("one", list), apply(expr.OpIndex, list, whole(0)), needingWhole(last, list)}
	first, _ := items[0].(map[string]any)
	for _, key := range jsonval.Keys(first) {
		text, _ := first[key].(string)
		if _, isNumber := first[key].(json.Number); isNumber || dates.Is(text) {
			// A list that was cut short may lack the least or the greatest.
			all = append(all, needingWhole(apply("least", list, literal(key)), list))
			all = append(all, needingWhole(apply("greatest", list, literal(key)), list))
		}
	}
	return all
}

// views returns a list, and the parts of it that the request or its time can choose.
func (s *search) views(list *term, items []any, in *sample) []*term {
	all := []*term{list}
	for _, test := range s.tests(list, items, in) {
		all = append(all, loop(expr.OpFilter, list, test))
	}
	return all
}

// tests lists conditions on an element that some of the items meet.
func (s *search) tests(list *term, items []any, in *sample) []*term {
	if len(items) == 0 {
		return nil
	}
	first, _ := items[0].(map[string]any)
	var all []*term
	for _, key := range jsonval.Keys(first) {
		value := field(variable(element), key)
		text, isText := first[key].(string)
		if _, layout, isDate := dates.Parse(text); isDate && in.now != nil {
			moment := apply("formatTime", now(), literal(layout))
			all = append(all, apply(expr.OpGe, value, moment), apply(expr.OpLt, value, moment))
			continue
		}
		for i, sl := range s.slots {
			said := slotTerm(i, sl)
			if sl.table != nil {
				said = apply(expr.OpIndex, literal(sl.table.values), said)
			}
			if isText && (sl.free() || sl.kind == workflow.SlotQuoted || sl.table != nil) {
				all = append(all, method("contains", apply("lower", value), apply("lower", said)))
			}
		}
	}
	return slices.DeleteFunc(all, func(test *term) bool {
		kept, _ := s.eval(loop(expr.OpFilter, list, test), in)
		met, _ := kept.([]any)
		return len(met) == 0
	})
}

// explain returns every term that gives the value of a write's argument in a sample.
func (s *search) explain(tool, arg string, want any, in *sample) []*term {
	found := slices.Clone(s.stated(want, in))
	if s.lookedUp(tool, arg, want, in) {
		found = slices.DeleteFunc(found, (*term).constant)
	}
	found = append(found, s.taken(want, in, s.all)...)
	text, isText := want.(string)
	if _, layout, isDate := dates.Parse(text); isDate {
		found = append(found, s.giving(s.shifted(layout, in), want, in)...)
	} else if isText && !in.shown[strings.ToLower(text)] {
		found = append(found, s.giving(s.composed(text, in), want, in)...)
	}
	return found
}

// shifted proposes a time that a tool gave, moved by a duration that the request says.
func (s *search) shifted(layout string, in *sample) []*term {
	isTime := func(v any) bool {
		text, _ := v.(string)
		return dates.Is(text)
	}
	var all []*term
	for _, duration := range s.slotsOf(workflow.SlotDuration) {
		by := apply(expr.OpMul, apply("minutes", duration), whole(60))
		for _, source := range s.sources(isTime, in, s.all) {
			for _, op := range []expr.Op{expr.OpAdd, expr.OpSub} {
				all = append(all, apply("formatTime", apply(op, apply(expr.OpSeconds, source), by), literal(layout)))
			}
		}
	}
	return all
}

// composed proposes a text that holds what a tool gave, or is what a tool gave with a slot put in.
func (s *search) composed(text string, in *sample) []*term {
	baseName := func(path string) string { return path[strings.LastIndex(path, "/")+1:] }
	inText := func(v any) bool {
		value, ok := jsonval.Scalar(v)
		return ok && indexWhole(text, baseName(value)) >= 0
	}
	var all []*term
	for _, source := range s.sources(inText, in, s.all) {
		all = append(all, s.templates(text, source, in)...)
		if v, _ := s.eval(source, in); strings.Contains(jsonval.Text(v), "/") {
			all = append(all, s.templates(text, apply("baseName", source), in)...)
		}
	}
	for i, sl := range s.slots {
		before, after, found := strings.Cut(text, in.values[i])
		after, _, _ = strings.Cut(after, in.values[i])
		placeholder := func(v any) string {
			form, _ := v.(string)
			rest, starts := strings.CutPrefix(form, before)
			if inner, _, ends := strings.Cut(rest, after); found && starts && ends && inner != in.values[i] {
				return inner
			}
			return ""
		}
		for _, form := range s.sources(func(v any) bool { return placeholder(v) != "" }, in, s.all) {
			v, _ := s.eval(form, in)
			all = append(all, method("replace", form, literal(placeholder(v)), slotTerm(i, sl)))
		}
	}
	return all
}

// lists visits each list in the outputs of a sample that fields alone lead to.
func (s *search) lists(in *sample, visit func(list *term, items []any)) {
	s.fields(in, func(t *term, v any) {
		if items, ok := v.([]any); ok {
			visit(t, items)
		}
	})
}

// fields visits each output of a sample, and each part of it that fields alone lead to.
func (s *search) fields(in *sample, visit func(*term, any)) {
	var descend func(t *term, v any, depth int)
	descend = func(t *term, v any, depth int) {
		visit(t, v)
		object, _ := v.(map[string]any)
		for _, key := range jsonval.Keys(object) {
			if depth > 0 && !dates.Is(key) {
				descend(field(t, key), object[key], depth-1)
			}
		}
	}
	for _, r := range s.all {
		if got := s.result(r, in); got.err == nil {
			descend(r.output, got.value, mostNesting)
		}
	}
}

// collected proposes lists that hold the wanted values, each from one element of an output.
func (s *search) collected(want []any, in *sample) []*term {
	var all []*term
	s.lists(in, func(list *term, items []any) {
		for _, key := range keysHolding(items, want[0]) {
			value := variable(element)
			if key != "" {
				value = field(value, key)
			}
			tests := s.tests(list, items, in)
			for _, flag := range sharedFields(items, key, want) {
				for _, test := range slices.Clone(tests) {
					tests = append(tests, apply(expr.OpAnd, test, flag))
				}
				tests = append(tests, flag)
			}
			views := []*term{list}
			for _, test := range tests[:min(len(tests), mostReads)] {
				views = append(views, loop(expr.OpFilter, list, test))
			}
			for _, view := range views {
				all = append(all, needingWhole(loop(expr.OpMap, view, value), list))
			}
		}
	})
	return all
}

// keysHolding returns the fields in which some item has a value, or "" if it is the item.
func keysHolding(items []any, v any) (keys []string) {
	for _, item := range items {
		record, _ := item.(map[string]any)
		if expr.Equal(item, v) {
			keys = union(keys, []string{""})
		}
		for _, key := range jsonval.Keys(record) {
			if expr.Equal(record[key], v) {
				keys = union(keys, []string{key})
			}
		}
	}
	return keys
}

// mostFlag is the length of the longest text that is taken for a status.
const mostFlag = 24

func isFlag(v any) bool {
	text, isText := v.(string)
	_, isBool := v.(bool)
	return isBool || isText && len(text) <= mostFlag && !strings.ContainsAny(text, "0123456789@")
}

// sharedFields returns a test for each status that the wanted items share and some other lacks.
func sharedFields(items []any, key string, want []any) []*term {
	var chosen, others []map[string]any
	for _, item := range items {
		record, _ := item.(map[string]any)
		if slices.ContainsFunc(want, func(v any) bool { return expr.Equal(record[key], v) }) {
			chosen = append(chosen, record)
		} else {
			others = append(others, record)
		}
	}
	if len(chosen) == 0 {
		return nil
	}
	var tests []*term
	for _, name := range jsonval.Keys(chosen[0]) {
		v := chosen[0][name]
		differs := func(record map[string]any) bool { return !jsonval.Equal(record[name], v) }
		if isFlag(v) && name != key && !slices.ContainsFunc(chosen, differs) && slices.ContainsFunc(others, differs) {
			tests = append(tests, apply(expr.OpEq, field(variable(element), name), literal(v)))
		}
	}
	return tests
}
