package dates

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestInFindsTheSameDayOnly(t *testing.T) {
	for _, spelling := range []string{"May 20th, 2031", "20 may 2031", "2031/05/20"} {
		got, _ := In("not 2031-05-21 but "+spelling+".", "2031-05-20")
		assert.Equal(t, spelling, got)
	}
	_, found := In("on 05/06/2031", "2031-05-06")
	assert.False(t, found, "the order of day and month is not known")
}

func TestOtherSpellings(t *testing.T) {
	assert.Subset(t, Spellings("2031-05-20"), []string{"may20", "20ofmay", "05202031"})
	assert.Empty(t, Spellings("2031-13-20"))
	assert.Equal(t, "20", Cardinal("20th"))
	assert.Equal(t, "th", Cardinal("th"))
	assert.True(t, Is("2031-05-20 15:04"))
	assert.False(t, Is("W-2031-0520"))
}
