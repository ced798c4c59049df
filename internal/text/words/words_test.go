package words

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestContains(t *testing.T) {
	for _, c := range []struct {
		text, value string
		want        bool
	}{
		{"order #W-1042.", "#w-1042", true},
		{"order W-10421", "W-1042", false},
		{"order XW-1042", "W-1042", false},
		{"pay $1,250.50 now", "1250.5", true},
		{"pay 12.00", "12", true},
		{"pay 112", "12", false},
		{"订单A1042已发货", "A1042", true},
		{"我住在北京市", "北京", true},
		{"Привет, Олег!", "олег", true},
		{"Олегович", "Олег", false},
		{"anything", "", false},
	} {
		assert.Equal(t, c.want, Contains(c.text, c.value), "%q in %q", c.value, c.text)
	}
}

func TestPartOfACodeIsNotWhole(t *testing.T) {
	whole := map[string]bool{}
	for _, text := range []string{"w-1042", "1042.75", "id 1042."} {
		NewFinder([]string{"1042"}).Find(text, func(_ int, w bool) { whole[text] = w })
	}
	assert.Equal(t, map[string]bool{"w-1042": false, "1042.75": false, "id 1042.": true}, whole)
}

func TestTerms(t *testing.T) {
	assert.Equal(t, Terms("order_id"), Terms("orderIDs"))
	assert.Equal(t, []string{"citi", "address"}, Terms("cities, address"))
	assert.True(t, Related("new_item_ids", "itemId"))
	assert.False(t, Related("amount", "balance"))
}
