package statebench

import "github.com/tracebench/tracebench/trace"

const (
	// unconfirmed holds for a cancellation that only quotes its fee.
	unconfirmed = "!has(args.confirm) || args.confirm == false"
	// quoteOnly looks at the answer too: some updates are applied though they are not confirmed.
	quoteOnly = "args.confirm == false && output.status != 'updated'"
	// accepted is needed because a refused update answers with a status, not an error.
	accepted = "has(output.status) && output.status != 'rejected'"
)

// Every write in travel may charge a fee or a fare, so none can be undone.
var travelTools = []trace.Tool{
	{Name: "get_booking", Effect: trace.Read},
	{Name: "get_car_rental", Effect: trace.Read},
	{Name: "get_flight_status", Effect: trace.Read},
	{Name: "get_hotel_reservation", Effect: trace.Read},
	{Name: "get_policies", Effect: trace.Read},
	{Name: "get_user_details", Effect: trace.Read},
	{Name: "get_user_reservations", Effect: trace.Read},
	{Name: "search_car_rentals", Effect: trace.Read},
	{Name: "search_flights", Effect: trace.Read},
	{Name: "search_hotels", Effect: trace.Read},

	{Name: "book_car_rental", Effect: trace.Irreversible},
	{Name: "book_hotel", Effect: trace.Irreversible},
	{Name: "create_booking", Effect: trace.Irreversible},
	{Name: "cancel_booking", Effect: trace.Irreversible, Previews: unconfirmed},
	{Name: "cancel_car_rental", Effect: trace.Irreversible, Previews: unconfirmed},
	{Name: "cancel_hotel_reservation", Effect: trace.Irreversible, Previews: unconfirmed},
	{Name: "update_booking", Effect: trace.Irreversible, Previews: quoteOnly, Succeeds: accepted},
}

// The writes in shopping change only the cart, and each can be undone.
var shoppingTools = []trace.Tool{
	{Name: "check_compatibility", Effect: trace.Read},
	{Name: "get_cart", Effect: trace.Read},
	{Name: "get_customer_account", Effect: trace.Read},
	{Name: "get_policies", Effect: trace.Read},
	{Name: "get_product_details", Effect: trace.Read},
	{Name: "get_promotions", Effect: trace.Read},
	{Name: "get_shipping_options", Effect: trace.Read},
	{Name: "get_variants", Effect: trace.Read},
	{Name: "search_products", Effect: trace.Read},
	{Name: "validate_promo", Effect: trace.Read},

	{Name: "add_to_cart", Effect: trace.Write},
	{Name: "apply_promo", Effect: trace.Write},
	{Name: "cancel_loyalty_redemption", Effect: trace.Write},
	{Name: "redeem_loyalty_points", Effect: trace.Write},
	{Name: "remove_from_cart", Effect: trace.Write},
	{Name: "remove_promo", Effect: trace.Write},
	{Name: "set_shipping_option", Effect: trace.Write},
	{Name: "update_cart_item", Effect: trace.Write},
}
