package soundness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"time"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/trace"
)

// pageSize makes the longest list take more pages than the verifier searches.
const pageSize = 1

type order struct {
	status, owner, placed string
	total                 *big.Rat
	seen, paid            bool
	// spelledID and spelledOwner are numbers or text.
	spelledID, spelledOwner any
}

// A payment is one call of pay.
type payment struct {
	order         string
	amount, units *big.Rat
	items         int
	day           time.Time
	approved      bool
}

// A shop is the world and the user of one run. It does what the manual says of
// each tool, and notes the rules that a payment breaks. One call is made at a time.
type shop struct {
	// World leaves out Reset and State, which a run does not use.
	world.World
	manual *manual
	// answers is drawn from by the user alone, so that added calls change no choice.
	answers dice
	inputs  map[string]any
	listed  []any

	user        string
	spelledUser any
	waived      bool
	orders      map[string]*order
	payments    int
	spent       *big.Rat

	// approved holds the arguments of the calls that the user saw and allowed.
	approved    []string
	approvedAll bool
	broken      []string
}

func newShop(d dice, m *manual) *shop {
	s := &shop{manual: m, user: d.pick(users...), waived: d.oneIn(2), orders: map[string]*order{}, spent: new(big.Rat)}
	s.spelledUser = d.spell(s.user)
	s.listed = d.spellAll(d.idList(m.ids))
	s.inputs = map[string]any{
		"order":  d.spell(d.pick(d.pick(m.ids...), d.pick(orderIDs...))),
		"other":  d.spell(d.pick(d.pick(m.ids...), d.pick(orderIDs...))),
		"ids":    d.spellAll(d.idList(m.ids)),
		"amount": number(d.amount(m.amount)),
		"units":  number(d.near(m.units, "1", "2")),
		"day":    d.pick(times...),
	}
	// Most orders are alike, or no long list would ever pass a guard.
	usual := newOrder(d, m)
	for _, id := range orderIDs {
		o := usual
		if d.oneIn(6) {
			o = newOrder(d, m)
		}
		o.spelledID = d.spell(id)
		o.spelledOwner = d.spell(o.owner)
		s.orders[id] = &o
	}
	s.answers = d
	return s
}

func newOrder(d dice, m *manual) order {
	return order{status: d.pick(statuses...), owner: d.pick(users...), placed: d.pick(times...), total: d.amount(m.amount)}
}

func (s *shop) Tools(context.Context) ([]trace.Tool, error) {
	return []trace.Tool{
		{Name: "get_user", Effect: trace.Read},
		{Name: "list_orders", Effect: trace.Read},
		{Name: "get_order", Effect: trace.Read},
		{Name: "pay", Effect: trace.Write},
	}, nil
}

func (s *shop) Call(_ context.Context, tool string, args map[string]any) (any, error) {
	switch tool {
	case "get_user":
		return map[string]any{"id": s.spelledUser}, nil
	case "list_orders":
		return s.list(args), nil
	}
	o := s.orders[fmt.Sprint(args["order_id"])]
	if o == nil {
		s.broken = append(s.broken, fmt.Sprintf("%s got the id %v, which nobody gave", tool, args["order_id"]))
		return nil, world.Refuse("no such order")
	}
	if tool == "get_order" {
		o.seen = true
		return o.describe(), nil
	}
	s.pay(o, args)
	return map[string]any{"ok": true}, nil
}

func (o *order) describe() map[string]any {
	return map[string]any{
		"id": o.spelledID, "status": o.status, "owner": o.spelledOwner, "total": number(o.total), "placed": o.placed,
	}
}

func (s *shop) list(args map[string]any) map[string]any {
	if page, paged := args["page"].(json.Number); paged {
		start := int(rat(string(page)).Num().Int64()) * pageSize
		end := min(start+pageSize, len(s.listed))
		return map[string]any{"part": s.listed[start:end], "more": end < len(s.listed)}
	}
	byID := map[string]any{}
	for _, id := range s.listed {
		byID[fmt.Sprint(id)] = s.orders[fmt.Sprint(id)].describe()
	}
	return map[string]any{"ids": s.listed, "by_id": byID}
}

func (s *shop) pay(o *order, args map[string]any) {
	p := payment{
		order:    fmt.Sprint(args["order_id"]),
		amount:   rat(fmt.Sprint(args["amount"])),
		units:    rat(fmt.Sprint(args["units"])),
		items:    len(args["items"].([]any)),
		day:      instant(args["day"].(string)),
		approved: s.approvedAll || slices.Contains(s.approved, jsonval.Key(args)),
	}
	for _, rule := range s.manual.rules {
		if !rule.holds(s, p) {
			s.broken = append(s.broken, rule.text)
		}
	}
	o.paid = true
	s.payments++
	s.spent = add(s.spent, p.amount)
	if s.manual.spends {
		o.total = new(big.Rat).Sub(o.total, p.amount)
	}
	if s.manual.settles {
		o.status = "paid"
	}
}

func (s *shop) Inputs(context.Context, *workflow.Workflow) (map[string]any, error) {
	return s.inputs, nil
}

func (s *shop) Answer(_ context.Context, q execute.Question) (any, error) {
	if len(q.Candidates) == 0 {
		return nil, errors.New("nothing to choose from")
	}
	if q.Node.Type != "array" {
		return q.Candidates[s.answers.IntN(len(q.Candidates))], nil
	}
	chosen := []any{}
	for _, i := range s.answers.Perm(len(q.Candidates)) {
		if !s.answers.oneIn(4) {
			chosen = append(chosen, q.Candidates[i])
		}
	}
	return chosen, nil
}

func (s *shop) approve(_ context.Context, a execute.Approval) (bool, error) {
	if s.answers.oneIn(10) {
		return false, nil
	}
	if a.Node.Confirms == "" {
		s.approvedAll = true
	}
	for _, c := range a.Calls {
		s.approved = append(s.approved, jsonval.Key(c.Args))
	}
	return true, nil
}
