package workflow

import (
	"encoding/json"
	"strconv"
	"time"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/jsonval"
)

// A State holds the values of one run.
type State struct {
	Inputs  map[string]any
	Static  map[string]any
	results map[string]*result
	// now is empty until the clock is set. A node of that name hides it.
	now       json.Number
	nowHidden bool
}

// A Frame is one pass of a node: its only one, or one item of its loop.
type Frame struct {
	Loop  string
	Index int
	Item  any
}

type result struct {
	loop string
	// passes holds each pass's value, except those that a replay could not see.
	passes map[int]any
	whole  any
	known  bool
}

// NewState returns the state in which a workflow starts, with no input set.
func NewState(w *Workflow) (*State, error) {
	s := &State{Inputs: map[string]any{}, Static: map[string]any{}, results: map[string]*result{}}
	s.nowHidden = w.Node(NowVar) != nil
	for _, c := range w.Static {
		v, err := s.Eval(c.Expr, Frame{})
		if err != nil {
			return nil, err
		}
		s.Static[c.Name] = v
	}
	return s, nil
}

// SetClock gives now its value: what a clock on the wall shows at t, whatever
// the zone. The zero time is unknown, and sets nothing.
func (s *State) SetClock(t time.Time) {
	if t.IsZero() {
		return
	}
	_, offset := t.Zone()
	s.now = json.Number(strconv.FormatInt(t.Unix()+int64(offset), 10))
}

// Eval returns the value of an expression in a frame.
func (s *State) Eval(source string, f Frame) (any, error) { return expr.Eval(source, s.vars(f)) }

// Value returns a finished node's value.
func (s *State) Value(id string) (any, bool) { return s.vars(Frame{})(id) }

func (s *State) vars(f Frame) expr.Vars {
	return func(name string) (any, bool) {
		switch name {
		case InputsVar:
			return s.Inputs, true
		case StaticVar:
			return s.Static, true
		case ItemVar:
			return f.Item, f.Loop != ""
		case NowVar:
			if !s.nowHidden {
				return s.now, s.now != ""
			}
		}
		r := s.results[name]
		if r == nil {
			return nil, false
		}
		if r.loop != "" && r.loop == f.Loop {
			v, ok := r.passes[f.Index]
			return v, ok
		}
		return r.whole, r.known
	}
}

// Finish records a node's value from those of its passes, by frame index.
func (s *State) Finish(n *Node, frames []Frame, passes map[int]any) {
	r := &result{loop: n.ForEach, passes: passes}
	if n.ForEach == "" {
		r.whole, r.known = passes[0]
	} else {
		list := []any{}
		keyed := map[string]any{}
		for _, f := range frames {
			if v := passes[f.Index]; v != nil {
				key, _ := jsonval.Scalar(f.Item)
				list = append(list, v)
				keyed[key] = v
			}
		}
		r.whole = list
		r.known = true
		if n.Keyed {
			r.whole = keyed
		}
	}
	s.results[n.ID] = r
}
