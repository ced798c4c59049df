package retail

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/world/tau/store/storetest"
)

func shop(t *testing.T) *DB {
	db, err := Open(storetest.Dir(t, "tau-retail", map[string]string{
		users: "\ufeff" + `{"kim": {"email": "kim@example.com", "payment_methods": {"gift": {"source": "gift_card", "balance": 5}, "card": {"source": "credit_card"}},
			"address": {"address1": "1 Elm", "address2": "", "city": "Ely", "state": "NV", "country": "USA", "zip": "1"}}}`,
		products: `{"mug": {"name": "Mug", "variants": {"big": {"item_id": "big", "price": 14, "available": true, "options": {}},
			"gold": {"item_id": "gold", "price": 90, "available": true}, "gone": {"item_id": "gone", "price": 1, "available": false}}}}`,
		orders: `{"#1": {"user_id": "kim", "status": "pending", "items": [{"item_id": "small", "product_id": "mug", "price": 10}],
			"payment_history": [{"transaction_type": "payment", "amount": 10, "payment_method_id": "gift"}]}}`,
	}))
	require.NoError(t, err)
	return db
}

func TestWorldsAreIndependent(t *testing.T) {
	db := shop(t)
	a, b := db.New(), db.New()
	assert.Contains(t, storetest.Call(t, a, "cancel_pending_order", `{"order_id": "#1", "reason": "no longer needed"}`), `"cancelled"`)
	assert.Contains(t, storetest.State(t, a), `"balance":15`)
	assert.Contains(t, storetest.Call(t, b, "get_order_details", `{"order_id": "#1"}`), `"pending"`)
	assert.Equal(t, "{}", storetest.State(t, b))
	require.NoError(t, a.Reset(t.Context()))
	assert.Equal(t, "{}", storetest.State(t, a))
}

func TestUndoneChangeLeavesNoState(t *testing.T) {
	w := shop(t).New()
	move := func(zip string) string {
		storetest.Call(t, w, "modify_user_address",
			`{"user_id": "kim", "address1": "1 Elm", "address2": "", "city": "Ely", "state": "NV", "country": "USA", "zip": "`+zip+`"}`)
		return storetest.State(t, w)
	}
	assert.Contains(t, move("2"), `"zip":"2"`)
	assert.Equal(t, "{}", move("1"))
}

func TestAnswers(t *testing.T) {
	db := shop(t)
	const swap, paid = "modify_pending_order_items", `{"order_id": "#1", "payment_method_id": "gift", `
	for _, c := range [][3]string{
		{swap, paid + `"item_ids": ["small"], "new_item_ids": ["big"]}`, `{"amount":4,"payment_method_id":"gift","transaction_type":"payment"}`},
		{swap, paid + `"item_ids": ["small"], "new_item_ids": ["gold"]}`, "Error: insufficient gift card balance"},
		{swap, paid + `"item_ids": ["small"], "new_item_ids": ["gone"]}`, "Error: new item gone not found or available"},
		{swap, paid + `"item_ids": ["small", "small"], "new_item_ids": ["big", "big"]}`, "Error: small not found"},
		{swap, paid + `"item_ids": [1], "new_item_ids": []}`, "Error: item_ids[0]: got "},
		{"return_delivered_order_items", paid + `"item_ids": ["small"]}`, "Error: non-delivered order cannot be returned"},
		{"modify_pending_order_payment", `{"order_id": "#1", "payment_method_id": "card"}`, `"refund"`},
		{"cancel_pending_order", `{"order_id": "#1", "reason": "whim"}`, "Error: invalid reason"},
		{"cancel_pending_order", `{}`, "Error: missing argument order_id"},
		{"think", `{"thought": "", "more": 1}`, "Error: unexpected argument more"},
		{"fly", `{}`, "Error: unknown tool fly"},
		{"find_user_id_by_email", `{"email": "KIM@example.com"}`, `"kim"`},
		{"calculate", `{"expression": "7 / 2"}`, `3.5`},
		{"calculate", `{"expression": "(1.10 + .9) * -3"}`, `-6.0`},
		{"calculate", `{"expression": "1 / 0"}`, "Error: the expression has no value"},
		{"calculate", `{"expression": "7 // 2"}`, "Error: the expression has no value"},
		{"calculate", `{"expression": "2 + x"}`, "Error: invalid characters"},
	} {
		assert.Contains(t, storetest.Call(t, db.New(), c[0], c[1]), c[2])
	}
}

func TestBadDatabase(t *testing.T) {
	_, err := Open(t.TempDir())
	require.ErrorContains(t, err, "tracebench fetch tau-retail")
	_, err = Open(storetest.Dir(t, "tau-retail", map[string]string{orders: "{\n\"a\": {},}"}))
	require.ErrorContains(t, err, "orders.json: line 2")
	for _, text := range []string{"", `{"a": {`, "[]", `{"a": 1}`} {
		_, err = Open(storetest.Dir(t, "tau-retail", map[string]string{orders: text}))
		require.ErrorContains(t, err, "orders.json")
	}
}
