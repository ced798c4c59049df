package soundness

import (
	"fmt"
	"strings"
)

// A draft is a random workflow as it is written. It pays for one order or many,
// and keeps the manual's rules only by luck.
type draft struct {
	dice
	manual *manual
	nodes  []string
	tools  map[string]bool
	// loop is the payment's for_each, if it has one, and id names the order that it pays.
	loop, id string
	// order names what get_order said of that order, if it is read.
	order string
	// after lists the nodes for which the payment waits.
	after []string
}

const workflowHead = `format: tracebench-workflow
version: 1
name: pay
inputs:
  - {name: order}
  - {name: other}
  - {name: ids, type: array}
  - {name: amount, type: number}
  - {name: units, type: integer}
  - {name: day, type: string}
nodes:
`

func newWorkflow(d dice, m *manual) string {
	w := &draft{dice: d, manual: m, tools: map[string]bool{}}
	w.chooseOrders()
	w.readOrders()
	w.guard()
	w.approve()
	w.pay()
	text := workflowHead + strings.Join(w.nodes, "") + "tools:\n  - {name: pay, effect: write}\n"
	for _, name := range []string{"list_orders", "get_order"} {
		if w.tools[name] {
			text += fmt.Sprintf("  - {name: %s, effect: read}\n", name)
		}
	}
	return text
}

func (w *draft) node(id, kind string, keys ...string) {
	text := fmt.Sprintf("  - id: %s\n    kind: %s\n", id, kind)
	for _, k := range keys {
		if k != "" {
			text += "    " + k + "\n"
		}
	}
	w.nodes = append(w.nodes, text)
}

func (w *draft) call(id, tool string, keys ...string) {
	w.tools[tool] = true
	w.node(id, "TOOL", append([]string{"tool: " + tool}, keys...)...)
}

// key is left out if it has no expression.
func key(name, expr string) string {
	if expr == "" {
		return ""
	}
	return fmt.Sprintf("%s: '%s'", name, expr)
}

// args takes names and expressions by turns.
func args(pairs ...string) string {
	text := "args:"
	for i := 0; i < len(pairs); i += 2 {
		text += fmt.Sprintf("\n      %s: {class: transform_edge, expr: '%s'}", pairs[i], pairs[i+1])
	}
	return text
}

func (w *draft) chooseOrders() {
	switch w.IntN(8) {
	case 0, 1:
		w.id = "inputs.order"
	case 2:
		w.node("choice", "LLM", "question: Which order?", key("candidates", w.list()))
		w.id = "choice"
	case 3:
		w.node("choice", "LLM", "question: Which orders?", "type: array", key("candidates", w.list()))
		w.loop = "choice"
		w.id = "item"
	default:
		w.loop = w.list()
		w.id = "item"
	}
}

// list returns an expression for a list of ids.
func (w *draft) list() string {
	list := "inputs.ids"
	switch w.IntN(6) {
	case 0, 1:
		w.call("listing", "list_orders")
		list = w.pick("keys(listing.by_id)", "listing.by_id.map(k, k)", "values(listing.by_id).map(o, o.id)",
			`listing.by_id.filter(k, listing.by_id[k].status == "pending")`)
	case 2:
		w.call("listing", "list_orders")
		list = "listing.ids"
	case 3:
		w.call("listing", "list_orders", args("page", "0"), "pages: {arg: page, more: page.more, next: cursor + 1}")
		list = "listing.map(p, p.part).flatten()"
	}
	if w.oneIn(4) {
		list += fmt.Sprintf(".filter(x, x != %s)", w.idLiteral(w.manual.ids[0]))
	}
	if w.oneIn(2) {
		list += ".distinct()"
	}
	return list
}

func (w *draft) readOrders() {
	if w.oneIn(3) {
		return
	}
	w.order = "order"
	if w.loop == "" || w.oneIn(2) {
		w.call("order", "get_order", key("for_each", w.loop), args("order_id", w.id))
		return
	}
	w.call("order", "get_order", key("for_each", w.loop), "keyed: true", args("order_id", "item"))
	if !w.oneIn(3) {
		w.loop = w.pick("keys(order)", "order.map(k, k)", `order.filter(k, order[k].status == "pending")`)
		w.order = "order[item]"
	}
}

// test returns a condition like those of the manual, which may or may not be one of them.
func (w *draft) test() string {
	m := w.manual
	k := rat(w.pick(decimals...))
	op := w.comparison().op
	tests := []string{
		fmt.Sprintf("inputs.amount + %s %s %s", literal(k), op, literal(add(m.amount, k))),
		fmt.Sprintf("inputs.units %s %s", op, literal(m.units)),
		fmt.Sprintf("%s != %s", w.id, w.idLiteral(m.ids[0])),
		fmt.Sprintf("%s in [%s, %s]", w.id, w.idLiteral(m.ids[1]), w.idLiteral(m.ids[2])),
	}
	if w.order != "" {
		tests = append(tests, w.order+`.status == "pending"`, fmt.Sprintf("inputs.amount %s %s.total", op, w.order))
	}
	return w.pick(tests...)
}

func (w *draft) guard() {
	if w.oneIn(5) {
		w.node("own_guard", "DECISION", key("for_each", w.loop), key("expr", w.test()), "escalate: Not this one.")
		w.after = append(w.after, "own_guard")
	}
	if w.loop != "" && w.oneIn(3) {
		// The limit is the manual's, or off by one.
		few := fmt.Sprintf("size(%s) <= %d", w.loop, w.manual.limit+w.IntN(3)-1)
		w.node("few", "DECISION", key("expr", few), "escalate: Too many.")
		w.after = append(w.after, "few")
	}
}

func (w *draft) approve() {
	if w.oneIn(4) {
		w.node("approval", "HUMAN", "question: Pay?", w.pick("confirms: payment", ""))
		w.after = append(w.after, "approval")
	}
}

func (w *draft) pay() {
	when := ""
	switch w.IntN(6) {
	case 0:
		when = w.test()
	case 1:
		w.node("wanted", "DECISION", key("for_each", w.loop), key("expr", w.test()))
		when = "wanted"
	}
	amount := "inputs.amount"
	if w.order != "" && w.oneIn(2) {
		amount = w.order + ".total"
	}
	amount += w.pick("", "", "", " + 0.1", " - 0.7", " + 0.7 - 0.7", " * 1.1", " * 3 / 3", " / 2")
	w.call("payment", "pay", key("for_each", w.loop), key("when", when), waits(w.after), w.payArgs(w.id, amount))
	if w.oneIn(6) {
		var after []string
		if w.oneIn(2) {
			after = []string{"payment"}
		}
		w.call("second", "pay", waits(after), w.payArgs("inputs.other", "inputs.amount"))
	}
}

func (w *draft) payArgs(id, amount string) string {
	return args("order_id", id, "amount", amount, "day", "inputs.day",
		"units", w.pick("inputs.units", "inputs.units", "inputs.units + 1", "inputs.units - 1"),
		"items", w.pick("inputs.ids", "inputs.ids.map(x, x)", "inputs.ids.distinct()", "inputs.ids + [inputs.order]"))
}

func waits(nodes []string) string {
	if len(nodes) == 0 {
		return ""
	}
	return "after: [{node: " + strings.Join(nodes, ", why: first}, {node: ") + ", why: first}]"
}
