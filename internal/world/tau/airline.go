package tau

import "github.com/tracebench/tracebench/trace"

// AirlineTools returns a new list of the airline's tools, sorted by name.
func AirlineTools() []trace.Tool {
	user := text("user_id", "The customer's id.")
	reservation := text("reservation_id", "The reservation's code.")
	origin := text("origin", "The code of the airport to leave from.")
	destination := text("destination", "The code of the airport to arrive at.")
	date := text("date", "The day of departure, as YYYY-MM-DD.")
	cabin := choice("cabin", "The class of every seat.", "basic_economy", "economy", "business")
	payment := text("payment_id", "The customer's payment method that is charged or refunded.")
	bags := scalar("total_baggages", "integer", "All checked bags.")
	paidBags := scalar("nonfree_baggages", "integer", "The checked bags beyond the allowance.")
	flights := list("flights", "Every leg of the trip, in order.",
		object(text("flight_number", "The flight's number."), date))
	passengers := list("passengers", "Everyone who travels.",
		object(text("first_name", "The given name."), text("last_name", "The family name."),
			text("dob", "The day of birth, as YYYY-MM-DD.")))
	return []trace.Tool{
		tool("book_reservation", trace.Irreversible, "Book a trip and charge for it.",
			user, origin, destination, choice("flight_type", "Whether the trip comes back.", "one_way", "round_trip"),
			cabin, flights, passengers,
			list("payment_methods", "Payments that add up to the price.",
				object(payment, scalar("amount", "number", "Dollars to charge."))),
			bags, paidBags, choice("insurance", "Whether to buy travel insurance.", "yes", "no")),
		calculate(),
		tool("cancel_reservation", trace.Irreversible, "Cancel a whole trip and refund it.", reservation),
		tool("get_reservation_details", trace.Read, "Look up a reservation: flights, passengers, bags and payments.",
			reservation),
		tool("get_user_details", trace.Read, "Look up a customer: membership, payment methods and reservations.", user),
		tool("list_all_airports", trace.Read, "List every airport's code and city."),
		tool("search_direct_flight", trace.Read, "Find nonstop flights on a day.", origin, destination, date),
		tool("search_onestop_flight", trace.Read, "Find pairs of connecting flights that leave on a day.",
			origin, destination, date),
		tool("send_certificate", trace.Irreversible, "Give a customer a travel certificate.",
			user, scalar("amount", "number", "Its worth in dollars.")),
		think(),
		transfer(),
		tool("update_reservation_baggages", trace.Write, "Set a reservation's checked bags, and charge for added ones.",
			reservation, bags, paidBags, payment),
		tool("update_reservation_flights", trace.Write, "Set a reservation's flights and cabin, and settle the difference.",
			reservation, cabin, flights, payment),
		tool("update_reservation_passengers", trace.Write, "Replace a reservation's passengers with as many others.",
			reservation, passengers),
	}
}
