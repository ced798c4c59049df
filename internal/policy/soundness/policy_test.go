package soundness

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
)

// A condition is a requirement of the tool pay, in the policy's language and in Go.
type condition struct {
	text  string
	holds func(*shop, payment) bool
}

// A manual is a random policy, with the values at which its rules turn.
type manual struct {
	amount, units *big.Rat
	// limit is the most payments, or elements of a list, that a rule allows.
	limit int
	ids   []string
	// spends is set if a payment lowers the order's total, and settles if it sets its status.
	spends, settles bool
	rules           []condition
}

func newManual(d dice) *manual {
	m := &manual{
		amount:  rat(d.pick(decimals...)),
		units:   rat(d.pick(integers...)),
		limit:   1 + d.IntN(longestList-2),
		ids:     []string{d.pick(orderIDs...), d.pick(orderIDs...), d.pick(orderIDs...)},
		spends:  d.oneIn(4),
		settles: d.oneIn(3),
	}
	for range 1 + d.IntN(2) {
		m.rules = append(m.rules, m.rule(d))
	}
	return m
}

func (m *manual) rule(d dice) condition {
	if d.oneIn(4) {
		return m.onHistory(d)
	}
	a := m.atom(d)
	b := m.atom(d)
	switch d.IntN(12) {
	case 0:
		return condition{a.text + " && " + b.text, func(s *shop, p payment) bool { return a.holds(s, p) && b.holds(s, p) }}
	case 1:
		return condition{a.text + " || " + b.text, func(s *shop, p payment) bool { return a.holds(s, p) || b.holds(s, p) }}
	case 2:
		return condition{"!(" + a.text + ")", func(s *shop, p payment) bool { return !a.holds(s, p) }}
	case 3:
		// No tool reveals this fact, so only a stricter guard can keep the rule.
		return condition{"waived || " + a.text, func(s *shop, p payment) bool { return s.waived || a.holds(s, p) }}
	}
	return a
}

func (m *manual) atom(d dice) condition {
	if d.oneIn(3) {
		return m.onFacts(d)
	}
	return m.onArguments(d)
}

func (m *manual) onArguments(d dice) condition {
	c := d.comparison()
	k := rat(d.pick(decimals...))
	onAmount := func(_ *shop, p payment) bool { return c.holds(p.amount.Cmp(m.amount)) }
	switch d.IntN(8) {
	case 0, 1:
		return condition{fmt.Sprintf("args.amount + %s %s %s", literal(k), c.op, literal(add(m.amount, k))), onAmount}
	case 2:
		return condition{fmt.Sprintf("%s * args.amount %s %s", literal(k), c.op, literal(mul(m.amount, k))), onAmount}
	case 3:
		text := fmt.Sprintf("args.units + 1 %s %s", c.op, literal(add(m.units, rat("1"))))
		return condition{text, func(_ *shop, p payment) bool { return c.holds(p.units.Cmp(m.units)) }}
	case 4:
		text := fmt.Sprintf("args.order_id != %q", m.ids[0])
		return condition{text, func(_ *shop, p payment) bool { return p.order != m.ids[0] }}
	case 5:
		text := fmt.Sprintf("args.order_id in [%q, %q, %q]", m.ids[0], m.ids[1], m.ids[2])
		return condition{text, func(_ *shop, p payment) bool { return slices.Contains(m.ids, p.order) }}
	case 6:
		text := fmt.Sprintf("size(args.items) <= %d", m.limit)
		return condition{text, func(_ *shop, p payment) bool { return p.items <= m.limit }}
	}
	text := fmt.Sprintf("args.day %s %q", c.op, cutOff)
	return condition{text, func(_ *shop, p payment) bool { return c.holds(p.day.Compare(instant(cutOff))) }}
}

func (m *manual) onFacts(d dice) condition {
	c := d.comparison()
	switch d.IntN(4) {
	case 0:
		text := `status[args.order_id] == "pending"`
		return condition{text, func(s *shop, p payment) bool { return s.orders[p.order].status == "pending" }}
	case 1:
		text := "owner[args.order_id] == user"
		return condition{text, func(s *shop, p payment) bool { return s.orders[p.order].owner == s.user }}
	case 2:
		text := fmt.Sprintf("args.amount %s total[args.order_id]", c.op)
		return condition{text, func(s *shop, p payment) bool { return c.holds(p.amount.Cmp(s.orders[p.order].total)) }}
	}
	return condition{fmt.Sprintf("placed[args.order_id] %s %q", c.op, cutOff), func(s *shop, p payment) bool {
		return c.holds(instant(s.orders[p.order].placed).Compare(instant(cutOff)))
	}}
}

func (m *manual) onHistory(d dice) condition {
	switch d.IntN(6) {
	case 0:
		return condition{"seen[args.order_id]", func(s *shop, p payment) bool { return s.orders[p.order].seen }}
	case 1:
		return condition{"!paid[args.order_id]", func(s *shop, p payment) bool { return !s.orders[p.order].paid }}
	case 2:
		return condition{"confirmed", func(_ *shop, p payment) bool { return p.approved }}
	case 3:
		most := mul(m.amount, big.NewRat(int64(m.limit), 1))
		text := "spent + args.amount <= " + literal(most)
		return condition{text, func(s *shop, p payment) bool { return add(s.spent, p.amount).Cmp(most) <= 0 }}
	}
	text := fmt.Sprintf("payments < %d", m.limit)
	return condition{text, func(s *shop, _ payment) bool { return s.payments < m.limit }}
}

const policyText = `format: tracebench-policy
version: 1
name: shop
state:
  user: {type: id}
  waived: {type: bool}
  status: {type: map, of: enum, values: [pending, shipped, paid]}
  owner: {type: map, of: id}
  total: {type: map, of: number}
  placed: {type: map, of: time}
  seen: {type: map, of: bool, initial: false}
  paid: {type: map, of: bool, initial: false}
  payments: {type: int, initial: 0}
  spent: {type: number, initial: 0}
rules:
%stools:
  list_orders: {}
  get_user:
    output: {id: id}
    reveals: [{fact: user, is: output.id}]
  get_order:
    args: {order_id: id}
    output: {status: enum, owner: id, total: number, placed: time}
    reveals:
      - {fact: 'status[args.order_id]', is: output.status}
      - {fact: 'owner[args.order_id]', is: output.owner}
      - {fact: 'total[args.order_id]', is: output.total}
      - {fact: 'placed[args.order_id]', is: output.placed}
    effects: [{set: 'seen[args.order_id]', to: true}]
  pay:
    writes: true
    args: {order_id: id, amount: number, units: int, items: list, day: time}
    requires:
%s    effects:
      - {set: 'paid[args.order_id]', to: true}
      - {set: payments, to: payments + 1}
      - {set: spent, to: spent + args.amount}
`

func ruleName(i int) string { return fmt.Sprintf("rule-%d", i) }

func (m *manual) text() string {
	var rules, requires strings.Builder
	for i, c := range m.rules {
		fmt.Fprintf(&rules, "  %s: {says: The shop says so.}\n", ruleName(i))
		fmt.Fprintf(&requires, "      - {rule: %s, that: '%s'}\n", ruleName(i), c.text)
	}
	text := fmt.Sprintf(policyText, &rules, &requires)
	if m.spends {
		text += "      - {set: 'total[args.order_id]', to: 'total[args.order_id] - args.amount'}\n"
	}
	if m.settles {
		text += "      - {set: 'status[args.order_id]', to: '\"paid\"'}\n"
	}
	return text
}
