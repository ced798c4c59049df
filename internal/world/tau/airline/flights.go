package airline

import (
	"maps"
	"strings"
	"time"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/world/tau/store"
)

const (
	departs = "scheduled_departure_time_est"
	arrives = "scheduled_arrival_time_est"
)

// onSale returns a flight's seats and prices on a day, or nil.
func onSale(flight object, date string) object {
	if day := store.Obj(store.Obj(flight["dates"])[date]); store.Str(day["status"]) == "available" {
		return day
	}
	return nil
}

// offers lists the flights on sale from origin on a date whose destination fits,
// each with its seats and prices on the day shown.
func offers(tx *store.Tx, origin, date, shown string, fits func(destination string) bool) []object {
	var found []object
	for _, flight := range tx.Scan(flights) {
		if store.Str(flight["origin"]) != origin || !fits(store.Str(flight["destination"])) {
			continue
		}
		if onSale(flight, date) != nil {
			offer := maps.Clone(flight)
			delete(offer, "dates")
			maps.Copy(offer, store.Obj(store.Obj(flight["dates"])[shown]))
			found = append(found, offer)
		}
	}
	return found
}

func goal(args object) func(string) bool {
	return func(destination string) bool { return destination == store.Str(args["destination"]) }
}

func searchDirect(tx *store.Tx, args object) (any, error) {
	found := []any{}
	date := store.Str(args["date"])
	for _, offer := range offers(tx, store.Str(args["origin"]), date, date, goal(args)) {
		found = append(found, offer)
	}
	return found, nil
}

// searchOneStop shows a second leg that leaves on the next day with the first
// day's seats and prices, as the recordings do.
func searchOneStop(tx *store.Tx, args object) (any, error) {
	found := []any{}
	date := store.Str(args["date"])
	for _, first := range offers(tx, store.Str(args["origin"]), date, date, func(string) bool { return true }) {
		first["date"] = date
		landing, onward := store.Str(first[arrives]), date
		if day, err := time.Parse(time.DateOnly, date); err == nil && strings.HasSuffix(landing, "+1") {
			onward = day.AddDate(0, 0, 1).Format(time.DateOnly)
		}
		for _, second := range offers(tx, store.Str(first["destination"]), onward, date, goal(args)) {
			if landing <= store.Str(second[departs]) {
				second["date"] = onward
				found = append(found, []any{first, second})
			}
		}
	}
	return found, nil
}

// priced returns a requested leg with its route and the price of one seat.
func priced(tx *store.Tx, request object, cabin string, seats int) (object, error) {
	number, date := store.Str(request["flight_number"]), store.Str(request["date"])
	flight := tx.Get(flights, number)
	day := onSale(flight, date)
	switch {
	case flight == nil:
		return nil, store.Refuse("flight %s not found", number)
	case store.Obj(flight["dates"])[date] == nil:
		return nil, store.Refuse("flight %s not found on date %s", number, date)
	case day == nil:
		return nil, store.Refuse("flight %s not available on date %s", number, date)
	case store.Num(store.Obj(day["available_seats"])[cabin]) < float64(seats):
		return nil, store.Refuse("not enough seats on flight %s", number)
	}
	leg := store.Obj(jsonval.Clone(request))
	leg["origin"] = flight["origin"]
	leg["destination"] = flight["destination"]
	leg["price"] = store.Obj(day["prices"])[cabin]
	return leg, nil
}

// fare is the price of some seats on every leg.
func fare(legs []any, seats int) (total float64) {
	for _, leg := range legs {
		total += store.Num(store.Obj(leg)["price"]) * float64(seats)
	}
	return total
}
