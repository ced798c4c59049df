// Package airline is the airline of τ-bench as a world. It follows the recorded
// behaviour of the tools, which enforce only a part of the airline's manual:
// no booking takes a seat away, and no cancellation refills a gift card.
package airline

import (
	"github.com/tracebench/tracebench/internal/world/tau"
	"github.com/tracebench/tracebench/internal/world/tau/store"
)

// A DB is the airline's initial state, from which New makes worlds.
type DB = store.DB

type object = store.Object

const (
	flights      = "flights"
	reservations = "reservations"
	users        = "users"
)

// Open loads the airline from dataDir/tau-airline/db.
func Open(dataDir string) (*DB, error) {
	return store.Open(dataDir, store.Domain{
		Corpus: "tau-airline", Tables: []string{flights, reservations, users}, Tools: tau.AirlineTools(),
		Handlers: map[string]store.Handler{
			"book_reservation":              book,
			"calculate":                     store.Calculate,
			"cancel_reservation":            onReservation(cancel),
			"get_reservation_details":       store.Lookup(reservations, "reservation"),
			"get_user_details":              store.Lookup(users, "user"),
			"list_all_airports":             store.Always(airports),
			"search_direct_flight":          searchDirect,
			"search_onestop_flight":         searchOneStop,
			"send_certificate":              sendCertificate,
			"think":                         store.Always(""),
			"transfer_to_human_agents":      store.Always("Transfer successful"),
			"update_reservation_baggages":   onReservation(setBags),
			"update_reservation_flights":    onReservation(setFlights),
			"update_reservation_passengers": onReservation(setPassengers),
		},
	})
}

// airports are in no table of the database.
var airports = object{
	"ATL": "Atlanta", "BOS": "Boston", "CLT": "Charlotte", "DEN": "Denver", "DFW": "Dallas",
	"DTW": "Detroit", "EWR": "Newark", "IAH": "Houston", "JFK": "New York", "LAS": "Las Vegas",
	"LAX": "Los Angeles", "LGA": "LaGuardia", "MCO": "Orlando", "MIA": "Miami", "MSP": "Minneapolis",
	"ORD": "Chicago", "PHL": "Philadelphia", "PHX": "Phoenix", "SEA": "Seattle", "SFO": "San Francisco",
}
