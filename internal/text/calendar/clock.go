package calendar

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A Clock is a time of day as it is written.
type Clock struct {
	hour, minute, second int
	padded               bool // the hour has a leading zero
	am, pm               bool
}

const (
	noon       = 12
	hoursInDay = 24
	// doubtfulHour is as likely in the morning as in the evening. People who name
	// an earlier hour mean the afternoon.
	doubtfulHour = 7
)

var (
	clockDigits = regexp.MustCompile(`^(\d\d?)(?::([0-5]\d)(?::([0-5]\d))?)?`)

	errNoSuchTime = errors.New("there is no such time of day")
	errDoubtful   = errors.New("it may be in the morning or in the evening")
)

// ScanClock reads the time of day that text starts with, such as 12, 3:30 or
// 9 am. The length is 0 if there is none.
func ScanClock(text string) (clock Clock, length int) {
	m := clockDigits.FindStringSubmatch(text)
	if m == nil {
		return Clock{}, 0
	}
	// A part that is absent reads as 0.
	clock.hour, _ = strconv.Atoi(m[1])
	clock.minute, _ = strconv.Atoi(m[2])
	clock.second, _ = strconv.Atoi(m[3])
	clock.padded = text[0] == '0'
	rest := text[len(m[0]):]
	suffix := skipSpace(rest)
	spaced := len(suffix) < len(rest)
	for _, l := range languages {
		half, after := cutOneOf(suffix, l.AM, l.PM)
		if half < 0 || spaced && introducesDay(suffix) {
			continue
		}
		clock.am = half == 0
		clock.pm = half == 1
		return clock, len(text) - len(after)
	}
	startsRange := m[2] != "" && strings.HasPrefix(rest, "-")
	if !startsRange && !numberEnds(rest) {
		return Clock{}, 0
	}
	return clock, len(m[0])
}

// introducesDay reports whether text starts as "am Montag" does, where am is no
// half of the day. It is one before a day that is English too, such as 3 April.
func introducesDay(text string) bool {
	for _, l := range languages {
		rest, found := cutName(text, l.On)
		if !found {
			continue
		}
		_, own := l.scanDay(skipSpace(rest))
		_, english := English().scanDay(skipSpace(rest))
		if own > english {
			return true
		}
	}
	return false
}

// Literal returns the time since midnight, reading 3:30 as half past three at night.
func (c Clock) Literal() (time.Duration, error) {
	hour := c.hour
	if hour >= hoursInDay {
		return 0, errNoSuchTime
	}
	if c.am || c.pm {
		if hour < 1 || hour > noon {
			return 0, errNoSuchTime
		}
		hour %= noon
	}
	if c.pm {
		hour += noon
	}
	sinceHour := time.Duration(c.minute)*time.Minute + time.Duration(c.second)*time.Second
	return time.Duration(hour)*time.Hour + sinceHour, nil
}

// Daytime is Literal for the waking hours: it reads 3:30 as in the afternoon.
func (c Clock) Daytime() (time.Duration, error) {
	if c.am || c.pm || c.padded || c.hour > doubtfulHour {
		return c.Literal()
	}
	if c.hour == doubtfulHour {
		return 0, errDoubtful
	}
	c.pm = true
	return c.Literal()
}
