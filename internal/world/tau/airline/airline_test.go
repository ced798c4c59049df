package airline

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/internal/world/tau/store/storetest"
)

func small(t *testing.T) world.World {
	db, err := Open(storetest.Dir(t, "tau-airline", map[string]string{
		users: `{"kim": {"payment_methods": {"gift": {"source": "gift_card", "amount": 500}, "voucher": {"source": "certificate", "amount": 90}}}}`,
		flights: `{"F1": {"origin": "AAA", "destination": "BBB", "dates": {"2024-06-01": {"status": "available",
			"available_seats": {"economy": 1, "business": 0}, "prices": {"economy": 100, "business": 300}}}}}`,
		reservations: `{}`,
	}))
	require.NoError(t, err)
	return db.New()
}

func booking(cabin, payments string) string {
	return `{"user_id": "kim", "origin": "AAA", "destination": "BBB", "flight_type": "one_way", "cabin": "` + cabin + `",
		"flights": [{"flight_number": "F1", "date": "2024-06-01"}], "passengers": [{"first_name": "K", "last_name": "L", "dob": "2000-01-01"}],
		"payment_methods": [` + payments + `], "total_baggages": 1, "nonfree_baggages": 1, "insurance": "yes"}`
}

func TestBookChangeAndCancel(t *testing.T) {
	w := small(t)
	const voucher, gift = `{"payment_id": "voucher", "amount": 80}`, `{"payment_id": "gift", "amount": 100}`
	const bags = `{"reservation_id": "HATHAT", "total_baggages": 2, "payment_id": "gift", "nonfree_baggages": `
	for _, c := range [][3]string{
		{"book_reservation", booking("business", gift), "Error: not enough seats on flight F1"},
		{"book_reservation", booking("first", gift), "Error: invalid cabin"},
		{"book_reservation", booking("economy", voucher), "Error: payment amount does not add up, total price is 180, but paid 80"},
		{"book_reservation", booking("economy", voucher+","+gift), `"reservation_id":"HATHAT"`},
		{"book_reservation", booking("economy", voucher+","+gift), "Error: payment method voucher not found"},
		{"update_reservation_baggages", bags + "2}", `{"amount":50,"payment_id":"gift"}`},
		{"update_reservation_baggages", bags + "20}", "Error: gift card balance is not enough"},
		{"update_reservation_baggages", bags + "1.5}", "want integer"},
		{"update_reservation_baggages", bags + "1e999}", "Error: nonfree_baggages"},
		{"update_reservation_passengers", `{"reservation_id": "HATHAT", "passengers": []}`, "Error: number of passengers"},
		{"cancel_reservation", `{"reservation_id": "HATHAT"}`, `{"amount":-50,"payment_id":"gift"}`},
		{"get_user_details", `{"user_id": "kim"}`, `"amount":350`},
		{"send_certificate", `{"user_id": "kim", "amount": 50}`, "certificate_3221322"},
		{"send_certificate", `{"user_id": "kim", "amount": 50}`, "certificate_3221323"},
	} {
		assert.Contains(t, storetest.Call(t, w, c[0], c[1]), c[2])
	}
}

func TestReservationIDsCarry(t *testing.T) {
	assert.Equal(t, []string{"HATHAU", "HATHAZ", "HATHBA"}, []string{reservationID(1), reservationID(6), reservationID(7)})
}
