package route_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/runtime/route"
	"github.com/tracebench/tracebench/internal/workflow"
)

func TestVersion1TermsAreRoutedTo(t *testing.T) {
	w, err := workflow.Load("../../cli/testdata/v1/workflows/cancel_order.yaml")
	require.NoError(t, err)
	routed := func(request string) bool { return route.New([]*workflow.Workflow{w}).Route(request).Workflow != nil }
	assert.True(t, routed("Please cancel my order."))

	for request, terms := range map[string]map[string]float64{
		"Change the shipping place.":         {"chang": 1, "shipp": 1, "plac": 1},
		"Get the delivery status.":           {"get": 1, "delivery": 1, "statu": 1},
		"Cancelling available reservations.": {"cancell": 1, "availabl": 1, "reservation": 1},
		"Get the latest news.":               {"get": 1, "latest": 1, "new": 1},
	} {
		w.Terms = terms
		assert.True(t, routed(request), request)
		assert.False(t, routed("Get the weather."), request)
	}
}
