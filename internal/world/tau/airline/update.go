package airline

import (
	"slices"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/world/tau/store"
)

// onReservation returns the tool that applies edit to the reservation named.
func onReservation(edit func(tx *store.Tx, r, args object) error) store.Handler {
	return func(tx *store.Tx, args object) (any, error) {
		r := tx.Edit(reservations, store.Str(args["reservation_id"]))
		if r == nil {
			return nil, store.Refuse("reservation not found")
		}
		return r, edit(tx, r, args)
	}
}

func cancel(_ *store.Tx, r, _ object) error {
	for _, entry := range store.List(r["payment_history"]) {
		paid := store.Obj(entry)
		refund := jsonval.Float(0 - store.Num(paid["amount"]))
		store.Append(r, "payment_history", object{"payment_id": paid["payment_id"], "amount": refund})
	}
	r["status"] = "cancelled"
	return nil
}

// setBags gives nothing back for a bag that is taken off.
func setBags(tx *store.Tx, r, args object) error {
	added := max(0, store.Num(args["nonfree_baggages"])-store.Num(r["nonfree_baggages"]))
	r["total_baggages"] = args["total_baggages"]
	r["nonfree_baggages"] = args["nonfree_baggages"]
	return settle(tx, r, args, bagPrice*added)
}

// setFlights prices the legs in the new cabin but, as in the recordings, leaves
// the reservation's "cabin" as it was.
func setFlights(tx *store.Tx, r, args object) error {
	cabin := store.Str(args["cabin"])
	seats := len(store.List(r["passengers"]))
	old := store.List(r["flights"])
	legs := []any{}
	for _, item := range store.List(args["flights"]) {
		request := store.Obj(item)
		kept := slices.IndexFunc(old, func(leg any) bool {
			return jsonval.Equal(store.Obj(leg)["flight_number"], request["flight_number"]) &&
				jsonval.Equal(store.Obj(leg)["date"], request["date"])
		})
		if kept >= 0 && cabin == store.Str(r["cabin"]) {
			legs = append(legs, old[kept])
			continue
		}
		leg, err := priced(tx, request, cabin, seats)
		if err != nil {
			return err
		}
		legs = append(legs, leg)
	}
	r["flights"] = legs
	return settle(tx, r, args, fare(legs, seats)-fare(old, seats))
}

func setPassengers(_ *store.Tx, r, args object) error {
	if len(store.List(args["passengers"])) != len(store.List(r["passengers"])) {
		return store.Refuse("number of passengers does not match")
	}
	r["passengers"] = jsonval.Clone(args["passengers"])
	return nil
}

// settle charges an update to the call's payment method, or refunds it there.
func settle(tx *store.Tx, r, args object, amount float64) error {
	id := store.Str(args["payment_id"])
	methods := store.Obj(tx.Edit(users, store.Str(r["user_id"]))["payment_methods"])
	method := store.Obj(methods[id])
	switch source := store.Str(method["source"]); {
	case methods[id] == nil:
		return store.Refuse("payment method not found")
	case source == "certificate":
		return store.Refuse("certificate cannot be used to update reservation")
	case source == "gift_card" && store.Num(method["amount"]) < amount:
		return store.Refuse("gift card balance is not enough")
	}
	if amount != 0 {
		debit(method, amount)
		store.Append(r, "payment_history", object{"payment_id": id, "amount": jsonval.Float(amount)})
	}
	return nil
}
