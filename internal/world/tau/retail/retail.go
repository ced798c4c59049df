// Package retail is the shop of τ-bench as a world. It follows the recorded
// behaviour of the tools, which enforce only a part of the shop's manual.
package retail

import (
	"strings"

	"github.com/tracebench/tracebench/internal/world/tau"
	"github.com/tracebench/tracebench/internal/world/tau/store"
)

// A DB is the shop's initial state, from which New makes worlds.
type DB = store.DB

type object = store.Object

const (
	orders   = "orders"
	products = "products"
	users    = "users"
)

// Open loads the shop from dataDir/tau-retail/db.
func Open(dataDir string) (*DB, error) {
	return store.Open(dataDir, store.Domain{
		Corpus: "tau-retail", Tables: []string{orders, products, users}, Tools: tau.RetailTools(),
		Handlers: map[string]store.Handler{
			"calculate":                      store.Calculate,
			"cancel_pending_order":           onOrder("pending", "cancelled", cancel),
			"exchange_delivered_order_items": onOrder("delivered", "exchanged", exchange),
			"find_user_id_by_email":          findByEmail,
			"find_user_id_by_name_zip":       findByName,
			"get_order_details":              store.Lookup(orders, "order"),
			"get_product_details":            store.Lookup(products, "product"),
			"get_user_details":               store.Lookup(users, "user"),
			"list_all_product_types":         listProducts,
			"modify_pending_order_address":   onOrder("pending", "modified", redirect),
			"modify_pending_order_items":     onOrder("pending", "modified", swapItems),
			"modify_pending_order_payment":   onOrder("pending", "modified", repay),
			"modify_user_address":            moveUser,
			"return_delivered_order_items":   onOrder("delivered", "returned", returnItems),
			"think":                          store.Always(""),
			"transfer_to_human_agents":       store.Always("Transfer successful"),
		},
	})
}

func findByEmail(tx *store.Tx, args object) (any, error) {
	return findUser(tx, func(user object) bool { return same(user, args, "email") })
}

func findByName(tx *store.Tx, args object) (any, error) {
	return findUser(tx, func(user object) bool {
		name := store.Obj(user["name"])
		return same(name, args, "first_name") && same(name, args, "last_name") &&
			same(store.Obj(user["address"]), args, "zip")
	})
}

func same(a, b object, field string) bool {
	return strings.EqualFold(store.Str(a[field]), store.Str(b[field]))
}

func findUser(tx *store.Tx, fits func(object) bool) (any, error) {
	for id, user := range tx.Scan(users) {
		if fits(user) {
			return id, nil
		}
	}
	return nil, store.Refuse("user not found")
}

func listProducts(tx *store.Tx, _ object) (any, error) {
	ids := object{}
	for id, product := range tx.Scan(products) {
		ids[store.Str(product["name"])] = id
	}
	return ids, nil
}

func moveUser(tx *store.Tx, args object) (any, error) {
	user := tx.Edit(users, store.Str(args["user_id"]))
	if user == nil {
		return nil, store.Refuse("user not found")
	}
	user["address"] = address(args)
	return user, nil
}

func address(args object) object {
	a := object{}
	for _, field := range []string{"address1", "address2", "city", "state", "country", "zip"} {
		a[field] = args[field]
	}
	return a
}
