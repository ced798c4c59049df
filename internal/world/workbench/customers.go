package workbench

import (
	"slices"

	"github.com/tracebench/tracebench/internal/world"
)

var (
	statuses = []string{"Qualified", "Won", "Lost", "Lead", "Proposal"}
	products = []string{"Software", "Hardware", "Services", "Consulting", "Training"}
)

func searchCustomers(w *office, a args) (any, error) {
	if len(a) == 0 {
		return nil, world.Refuse("No search parameters provided.")
	}
	found, err := matching(w.tables[customers].rows, a,
		"customer_name", "customer_email", "product_interest", "status", "assigned_to_email")
	if err != nil {
		return nil, err
	}
	for _, column := range []string{"last_contact_date", "follow_up_by"} {
		found = slices.DeleteFunc(found, func(r *row) bool {
			return !within(r.text(column), a[column+"_min"], a[column+"_max"])
		})
	}
	return first(found, pageSize), nil
}

func checkCustomer(_ *office, column, value string) error {
	switch column {
	case "status":
		return oneOf("Status", value, statuses)
	case "product_interest":
		return oneOf("Product interest", value, products)
	}
	return nil
}

func addCustomer(w *office, a args) (any, error) {
	if a.lacks("customer_name", "assigned_to_email", "status") {
		return nil, world.Refuse("Please provide all required fields: customer_name, assigned_to_email, status.")
	}
	t := &w.tables[customers]
	id, err := t.nextID()
	if err != nil {
		return nil, err
	}
	// Absent notes are empty text, where any other absent field is null.
	t.add(t.rowFrom(id, a).with("notes", a["notes"]))
	return id, nil
}
