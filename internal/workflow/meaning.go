package workflow

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/text/words"
)

// What each part of a node means is defined here once, for the engine.

// MaxLoop bounds the items of one for_each, and the pages of one listing.
const MaxLoop = 100

// Reasons for which a node cannot go on.
var (
	ErrNoValue   = errors.New("no value, so this case was not seen when the workflow was compiled")
	ErrLoopBound = fmt.Errorf("more than %d items or pages", MaxLoop)
	ErrOutside   = errors.New("the answer is not among the candidates")
)

// Frames returns the passes of a node.
func (s *State) Frames(n *Node) ([]Frame, error) {
	if n.ForEach == "" {
		return []Frame{{}}, nil
	}
	items, err := s.list(n.ForEach, Frame{})
	if err != nil {
		return nil, fmt.Errorf("for_each: %w", err)
	}
	if len(items) > MaxLoop {
		return nil, ErrLoopBound
	}
	frames := make([]Frame, len(items))
	for i, item := range items {
		if _, ok := jsonval.Scalar(item); n.Keyed && !ok {
			return nil, fmt.Errorf("for_each: got a %s as a key, want a string or a number", jsonval.Kind(item))
		}
		frames[i] = Frame{n.ForEach, i, item}
	}
	return frames, nil
}

func (s *State) list(source string, f Frame) ([]any, error) {
	v, err := s.Eval(source, f)
	list, ok := v.([]any)
	if err == nil && !ok {
		err = fmt.Errorf("got a %s, want a list", jsonval.Kind(v))
	}
	return list, err
}

// Test evaluates a condition. The empty one is true.
func (s *State) Test(condition string, f Frame) (bool, error) {
	if condition == "" {
		return true, nil
	}
	return truth(s.Eval(condition, f))
}

func truth(v any, err error) (bool, error) {
	b, ok := v.(bool)
	if err == nil && !ok {
		err = fmt.Errorf("got a %s, want true or false", jsonval.Kind(v))
	}
	return b, err
}

// Args returns the arguments of one call of a TOOL node.
func (s *State) Args(n *Node, f Frame) (map[string]any, error) {
	args := make(map[string]any, len(n.Args))
	vars := s.vars(f)
	names := slices.AppendSeq(make([]string, 0, len(n.Args)), maps.Keys(n.Args))
	slices.Sort(names)
	for _, name := range names {
		b := n.Args[name]
		v, err := expr.Eval(b.Expr, vars)
		switch {
		case err != nil:
			return nil, fmt.Errorf("argument %s: %w", name, err)
		case v != nil || b.Class == Constant:
			args[name] = v
		case !b.Optional:
			return nil, fmt.Errorf("argument %s: %w", name, ErrNoValue)
		}
	}
	return args, nil
}

// NextPage returns the arguments for the page after those fetched so far, of
// which args fetched the last. It returns nil if there is no more, or an error.
func (s *State) NextPage(n *Node, f Frame, args map[string]any, pages []any) (map[string]any, error) {
	vars := func(name string) (any, bool) {
		switch name {
		case PageVar:
			return pages[len(pages)-1], true
		case CursorVar:
			return args[n.Pages.Arg], true
		}
		return s.vars(f)(name)
	}
	if more, err := truth(expr.Eval(n.Pages.More, vars)); err != nil || !more {
		return nil, err
	}
	cursor, err := expr.Eval(n.Pages.Next, vars)
	if err != nil {
		return nil, err
	}
	if len(pages) >= MaxLoop {
		return nil, ErrLoopBound
	}
	next := maps.Clone(args)
	next[n.Pages.Arg] = cursor
	return next, nil
}

// Candidates returns an LLM node's distinct allowed answers, or nil if its
// question is open.
func (s *State) Candidates(n *Node, f Frame) ([]any, error) {
	if n.Candidates == "" {
		return nil, nil
	}
	all, err := s.list(n.Candidates, f)
	if err != nil {
		return nil, fmt.Errorf("candidates: %w", err)
	}
	distinct := []any{}
	seen := map[string]bool{}
	for _, c := range all {
		if key := jsonval.Key(c); c != nil && !seen[key] {
			distinct = append(distinct, c)
			seen[key] = true
		}
	}
	return distinct, nil
}

// Accept checks an answer to an LLM node, given what the user said.
func (n *Node) Accept(answer any, candidates []any, said string) error {
	if answer == nil && n.Optional {
		return nil
	}
	if !HasType(answer, n.Type) || answer == nil {
		return fmt.Errorf("got an answer of type %s, want %s", jsonval.Kind(answer), n.Type)
	}
	if n.Candidates == "" {
		return nil
	}
	chosen, many := answer.([]any)
	if !many {
		chosen = []any{answer}
	} else if len(chosen) == 0 {
		return expr.ErrEmpty
	}
	for _, v := range chosen {
		listed := slices.ContainsFunc(candidates, func(c any) bool { return jsonval.Equal(c, v) })
		if !listed && (!n.OrStated || !words.States(said, v)) {
			return ErrOutside
		}
	}
	return nil
}

// HasType reports whether v is of a JSON Schema type. The empty type is any.
func HasType(v any, kind string) bool {
	if kind == "integer" && jsonval.Kind(v) == "number" {
		r, err := expr.Rat(v)
		return err == nil && r.IsInt()
	}
	return kind == "" || kind == jsonval.Kind(v)
}
