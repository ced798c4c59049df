package calendar

import (
	"errors"
	"math/big"
	"strings"
	"time"

	"github.com/tracebench/tracebench/internal/text/amounts"
)

// A Duration is a count, as it is written, of a unit shorter than a day.
type Duration struct {
	count string
	unit  time.Duration
}

var (
	units = []time.Duration{time.Second, time.Minute, time.Hour}

	errSeparator = errors.New("its separator may be for decimals or for thousands")
)

// ScanDuration reads the duration that text starts with, such as 1.5 hours,
// 30-minute or half an hour. The length is 0 if there is none.
func ScanDuration(text string) (d Duration, length int) {
	count := amounts.Leading(text)
	name := skipSpace(strings.TrimPrefix(text[len(count):], "-"))
	for _, l := range languages {
		found := Duration{"0.5", time.Hour}
		rest, ok := cutName(text, l.HalfHour)
		if count != "" {
			var unit int
			unit, rest = cutOneOf(name, l.Seconds, l.Minutes, l.Hours)
			ok = unit >= 0
			found = Duration{count, units[max(unit, 0)]}
		}
		if ok && len(text)-len(rest) > length {
			d = found
			length = len(text) - len(rest)
		}
	}
	return d, length
}

// Minutes returns the length of d. It fails for a count such as 1,500.
func (d Duration) Minutes() (*big.Rat, error) {
	count, withPoint := amounts.Point.Read(d.count)
	other, withComma := amounts.Comma.Read(d.count)
	if withPoint == withComma && (!withPoint || count.Cmp(other) != 0) {
		return nil, errSeparator
	}
	if withComma {
		count = other
	}
	return count.Mul(count, big.NewRat(int64(d.unit), int64(time.Minute))), nil
}
