package airline

import (
	"fmt"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/world/tau/store"
)

// The manual's prices in dollars, and its present moment.
const (
	bagPrice       = 50
	insurancePrice = 30
	now            = "2024-05-15T15:00:00"
)

// New ids continue the series that the recordings show.
const firstCertificate = 3221322

func reservationID(n int) string {
	const letters, first = 26, 'T' - 'A'
	id := []byte("HATHAA")
	carry := first + rune(n)
	for i := len(id) - 1; carry > 0 && i >= 0; i-- {
		carry += rune(id[i] - 'A')
		id[i] = 'A' + byte(carry%letters)
		carry /= letters
	}
	return string(id)
}

func book(tx *store.Tx, args object) (any, error) {
	user := tx.Edit(users, store.Str(args["user_id"]))
	if user == nil {
		return nil, store.Refuse("user not found")
	}
	seats := len(store.List(args["passengers"]))
	legs := []any{}
	for _, request := range store.List(args["flights"]) {
		leg, err := priced(tx, store.Obj(request), store.Str(args["cabin"]), seats)
		if err != nil {
			return nil, err
		}
		legs = append(legs, leg)
	}
	price := fare(legs, seats) + bagPrice*store.Num(args["nonfree_baggages"])
	if store.Str(args["insurance"]) == "yes" {
		price += insurancePrice * float64(seats)
	}
	if err := pay(store.Obj(user["payment_methods"]), store.List(args["payment_methods"]), price); err != nil {
		return nil, err
	}
	id := reservationID(0)
	for n := 1; tx.Get(reservations, id) != nil; n++ {
		id = reservationID(n)
	}
	r := store.Obj(jsonval.Clone(args))
	r["reservation_id"] = id
	r["created_at"] = now
	r["flights"] = legs
	r["payment_history"] = r["payment_methods"]
	delete(r, "payment_methods")
	tx.Put(reservations, id, r)
	store.Append(user, "reservations", id)
	return r, nil
}

// pay takes a booking's payments. What is left of a certificate is lost.
func pay(methods object, payments []any, price float64) error {
	paid := 0.0
	for _, p := range payments {
		id := store.Str(store.Obj(p)["payment_id"])
		amount := store.Num(store.Obj(p)["amount"])
		if methods[id] == nil {
			return store.Refuse("payment method %s not found", id)
		}
		method := store.Obj(methods[id])
		source := store.Str(method["source"])
		if (source == "gift_card" || source == "certificate") && store.Num(method["amount"]) < amount {
			return store.Refuse("not enough balance in payment method %s", id)
		}
		if source == "certificate" {
			delete(methods, id)
		}
		debit(method, amount)
		paid += amount
	}
	if paid != price {
		return store.Refuse("payment amount does not add up, total price is %s, but paid %s",
			jsonval.Float(price), jsonval.Float(paid))
	}
	return nil
}

// debit changes only a gift card: other methods have no balance to keep.
func debit(method object, amount float64) {
	if store.Str(method["source"]) == "gift_card" {
		method["amount"] = jsonval.Float(store.Num(method["amount"]) - amount)
	}
}

func sendCertificate(tx *store.Tx, args object) (any, error) {
	user := tx.Edit(users, store.Str(args["user_id"]))
	if user == nil {
		return nil, store.Refuse("user not found")
	}
	methods := store.Obj(user["payment_methods"])
	user["payment_methods"] = methods
	for n := firstCertificate; ; n++ {
		if id := fmt.Sprintf("certificate_%d", n); methods[id] == nil {
			methods[id] = object{"source": "certificate", "amount": args["amount"], "id": id}
			return fmt.Sprintf("Certificate %s added to user %s with amount %v.", id, args["user_id"], args["amount"]), nil
		}
	}
}
