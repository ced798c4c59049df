package retail

import (
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/world/tau/store"
)

// A change is a call that edits an order, and perhaps its owner's gift cards.
type change struct {
	tx                   *store.Tx
	args, order, methods object
}

// onOrder returns the tool that applies edit to an order with the given status.
func onOrder(status, done string, edit func(change) error) store.Handler {
	return func(tx *store.Tx, args object) (any, error) {
		order := tx.Edit(orders, store.Str(args["order_id"]))
		if order == nil {
			return nil, store.Refuse("order not found")
		}
		if store.Str(order["status"]) != status {
			return nil, store.Refuse("non-%s order cannot be %s", status, done)
		}
		owner := tx.Edit(users, store.Str(order["user_id"]))
		return order, edit(change{tx, args, order, store.Obj(owner["payment_methods"])})
	}
}

func cancel(c change) error {
	for _, entry := range c.history() {
		paid := store.Obj(entry)
		c.book("refund", store.Num(paid["amount"]), store.Str(paid["payment_method_id"]))
	}
	c.order["status"] = "cancelled"
	c.order["cancel_reason"] = c.args["reason"]
	return nil
}

func redirect(c change) error {
	c.order["address"] = address(c.args)
	return nil
}

func repay(c change) error {
	method, err := c.method()
	if err != nil {
		return err
	}
	paid := c.firstPayment()
	if len(c.history()) != 1 || store.Str(paid["transaction_type"]) != "payment" {
		return store.Refuse("there should be exactly one payment for a pending order")
	}
	old := store.Str(paid["payment_method_id"])
	amount := store.Num(paid["amount"])
	if method == old {
		return store.Refuse("the new payment method should be different from the current one")
	}
	if !c.covers(method, amount) {
		return store.Refuse("insufficient gift card balance to pay for the order")
	}
	c.book("payment", amount, method)
	c.book("refund", amount, old)
	return nil
}

func (c change) history() []any { return store.List(c.order["payment_history"]) }

func (c change) firstPayment() object {
	if history := c.history(); len(history) > 0 {
		return store.Obj(history[0])
	}
	return nil
}

// method returns the id of the payment method that the call names.
func (c change) method() (string, error) {
	id := store.Str(c.args["payment_method_id"])
	if c.methods[id] == nil {
		return "", store.Refuse("payment method not found")
	}
	return id, nil
}

// giftCard returns nil for any other kind of payment method.
func (c change) giftCard(method string) object {
	if card := store.Obj(c.methods[method]); store.Str(card["source"]) == "gift_card" {
		return card
	}
	return nil
}

func (c change) covers(method string, amount float64) bool {
	card := c.giftCard(method)
	return card == nil || store.Num(card["balance"]) >= amount
}

// book notes a payment or a refund. A gift card's balance follows at once.
func (c change) book(kind string, amount float64, method string) {
	store.Append(c.order, "payment_history",
		object{"transaction_type": kind, "amount": jsonval.Float(amount), "payment_method_id": method})
	if card := c.giftCard(method); card != nil {
		if kind == "payment" {
			amount = -amount
		}
		card["balance"] = store.Cents(store.Num(card["balance"]) + amount)
	}
}
