package calendar

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestANameHasOneMeaningInAllLanguages(t *testing.T) {
	meanings := map[string]string{}
	for _, l := range languages {
		assert.Len(t, l.Weekdays, daysInWeek, l.Name)
		if l.MonthMark == nil {
			assert.Len(t, l.Months, maxMonth, l.Name)
		}
		others := [][]string{l.Yesterday, l.Today, l.Tomorrow, l.Seconds, l.Minutes, l.Hours, l.HalfHour, l.AM, l.PM}
		for group, lists := range map[string][][]string{"month": l.Months, "weekday": l.Weekdays, "other": others} {
			for i, names := range lists {
				meaning := fmt.Sprint(group, i)
				for _, name := range names {
					assert.Equal(t, strings.ToLower(name), name)
					assert.Contains(t, []string{"", meaning}, meanings[name], "%s in %s", name, l.Name)
					meanings[name] = meaning
				}
			}
		}
	}
}
