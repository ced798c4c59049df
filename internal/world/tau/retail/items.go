package retail

import (
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/world/tau/store"
)

func returnItems(c change) error {
	method, err := c.method()
	if err != nil {
		return err
	}
	if c.giftCard(method) == nil && method != store.Str(c.firstPayment()["payment_method_id"]) {
		return store.Refuse("payment method should be either the original payment method or a gift card")
	}
	if _, err := c.items(); err != nil {
		return store.Refuse("some item not found")
	}
	c.order["status"] = "return requested"
	c.order["return_items"] = sorted(c.args["item_ids"])
	c.order["return_payment_method_id"] = method
	return nil
}

// exchange only records the request: no money moves yet.
func exchange(c change) error {
	q, err := c.quote()
	if err != nil {
		return err
	}
	difference := store.Cents(q.difference)
	if !c.covers(q.method, store.Num(difference)) {
		return store.Refuse("insufficient gift card balance to pay for the price difference")
	}
	c.order["status"] = "exchange requested"
	c.order["exchange_items"] = sorted(c.args["item_ids"])
	c.order["exchange_new_items"] = sorted(c.args["new_item_ids"])
	c.order["exchange_payment_method_id"] = q.method
	c.order["exchange_price_difference"] = difference
	return nil
}

// swapItems books the difference unrounded, as the recordings show.
func swapItems(c change) error {
	q, err := c.quote()
	if err != nil {
		return err
	}
	if !c.covers(q.method, q.difference) {
		return store.Refuse("insufficient gift card balance to pay for the new item")
	}
	if q.difference > 0 {
		c.book("payment", q.difference, q.method)
	} else {
		c.book("refund", 0-q.difference, q.method)
	}
	for i, item := range q.items {
		for _, field := range []string{"item_id", "price", "options"} {
			item[field] = jsonval.Clone(q.variants[i][field])
		}
	}
	c.order["status"] = "pending (item modified)"
	return nil
}

// A quote pairs items of an order with their replacements.
type quote struct {
	items, variants []object
	difference      float64
	method          string
}

func (c change) quote() (q quote, err error) {
	q.items, err = c.items()
	if err != nil {
		return q, err
	}
	ids := store.Strs(c.args["new_item_ids"])
	if len(ids) != len(q.items) {
		return q, store.Refuse("the number of items to be exchanged should match")
	}
	for i, item := range q.items {
		product := c.tx.Get(products, store.Str(item["product_id"]))
		variant := store.Obj(store.Obj(product["variants"])[ids[i]])
		if available, _ := variant["available"].(bool); !available {
			return q, store.Refuse("new item %s not found or available", ids[i])
		}
		q.variants = append(q.variants, variant)
		q.difference += store.Num(variant["price"]) - store.Num(item["price"])
	}
	q.method, err = c.method()
	return q, err
}

// items returns a different unit of the order for each of the call's item_ids.
func (c change) items() ([]object, error) {
	left := slices.Clone(store.List(c.order["items"]))
	var units []object
	for _, id := range store.Strs(c.args["item_ids"]) {
		i := slices.IndexFunc(left, func(item any) bool { return store.Str(store.Obj(item)["item_id"]) == id })
		if i < 0 {
			return nil, store.Refuse("%s not found", id)
		}
		units = append(units, store.Obj(left[i]))
		left = slices.Delete(left, i, i+1)
	}
	return units, nil
}

func sorted(ids any) []any {
	list := append([]any{}, store.List(ids)...)
	slices.SortFunc(list, func(a, b any) int { return strings.Compare(store.Str(a), store.Str(b)) })
	return list
}
