package tau

import "github.com/tracebench/tracebench/trace"

// RetailTools returns a new list of the shop's tools, sorted by name.
func RetailTools() []trace.Tool {
	user := text("user_id", "The customer's id.")
	order := text("order_id", "The order's id, with its leading #.")
	items := texts("item_ids", "Items of the order, one entry for each unit.")
	replacements := texts("new_item_ids", "For each of item_ids in turn, another variant of the same product.")
	payment := text("payment_method_id", "The customer's payment method that is charged or refunded.")
	address := func(owner field) []field {
		return []field{
			owner, text("address1", "Number and street."), text("address2", "Flat or suite; may be empty."),
			text("city", "The city."), text("state", "The state's two letters."),
			text("country", "The country."), text("zip", "The postal code."),
		}
	}
	return []trace.Tool{
		calculate(),
		tool("cancel_pending_order", trace.Irreversible, "Cancel an order that is still pending, and refund it.",
			order, choice("reason", "Why the customer cancels.", "no longer needed", "ordered by mistake")),
		tool("exchange_delivered_order_items", trace.Irreversible,
			"Request other variants for items that were delivered. An order allows one exchange or return.",
			order, items, replacements, payment),
		tool("find_user_id_by_email", trace.Read, "Identify a customer from an email address.",
			text("email", "The customer's email address.")),
		tool("find_user_id_by_name_zip", trace.Read, "Identify a customer from a name and postal code.",
			text("first_name", "The given name."), text("last_name", "The family name."), text("zip", "The postal code.")),
		tool("get_order_details", trace.Read, "Look up an order: status, items, address and payments.", order),
		tool("get_product_details", trace.Read, "Look up a product's variants, with prices and availability.",
			text("product_id", "The product's id, which is not an item's.")),
		tool("get_user_details", trace.Read, "Look up a customer: address, payment methods and orders.", user),
		tool("list_all_product_types", trace.Read, "List every product's name and id."),
		tool("modify_pending_order_address", trace.Write, "Send a pending order to another address.", address(order)...),
		tool("modify_pending_order_items", trace.Irreversible,
			"Swap items of a pending order for other variants. The order then cannot be cancelled or swapped again.",
			order, items, replacements, payment),
		tool("modify_pending_order_payment", trace.Write, "Pay for a pending order in another way.", order, payment),
		tool("modify_user_address", trace.Write, "Replace a customer's default address.", address(user)...),
		tool("return_delivered_order_items", trace.Irreversible,
			"Request a refund for items that were delivered. An order allows one exchange or return.",
			order, items, payment),
		think(),
		transfer(),
	}
}
