package calendar

import (
	"errors"
	"time"
)

const (
	daysInWeek = 7
	// leapGap is the most years from one February 29 to the next.
	leapGap = 8
)

var (
	errNoSuchDay = errors.New("there is no such day")
	errSameDay   = errors.New("it may mean today or a week away")
	errHalfway   = errors.New("it is as far ahead as it is behind")
)

// Midnight returns the start of the day that a clock shows at t, as a time in UTC.
func Midnight(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)
}

// WeekStart returns the midnight of the last Monday, which may be t's own day.
func WeekStart(t time.Time) time.Time {
	sinceMonday := (int(t.Weekday()-time.Monday) + daysInWeek) % daysInWeek
	return Midnight(t).AddDate(0, 0, -sinceMonday)
}

// Next returns the midnight of the first such day on or after that of now.
func (d Day) Next(now time.Time) (time.Time, error) { return d.seek(Midnight(now), 1) }

// Last returns the midnight of the last such day on or before that of now.
func (d Day) Last(now time.Time) (time.Time, error) { return d.seek(Midnight(now), -1) }

// Nearest returns the nearer of Next and Last.
func (d Day) Nearest(now time.Time) (time.Time, error) {
	next, err := d.Next(now)
	if err != nil {
		return time.Time{}, err
	}
	last, err := d.Last(now)
	if err != nil || next.Equal(last) {
		return last, err
	}
	ahead := next.Sub(Midnight(now))
	behind := Midnight(now).Sub(last)
	switch {
	case ahead < behind:
		return next, nil
	case behind < ahead:
		return last, nil
	}
	return time.Time{}, errHalfway
}

// seek goes forward from today if direction is 1, and back if it is -1.
func (d Day) seek(today time.Time, direction int) (time.Time, error) {
	switch d.kind {
	case relative:
		return today.AddDate(0, 0, d.offset), nil
	case weekly:
		distance := (direction*int(d.weekday-today.Weekday()) + daysInWeek) % daysInWeek
		if distance == 0 {
			return time.Time{}, errSameDay
		}
		return today.AddDate(0, 0, direction*distance), nil
	case yearly:
		for years := range leapGap + 1 {
			t, exists := d.in(today.Year() + direction*years)
			if exists && t.Compare(today) != -direction {
				return t, nil
			}
		}
	case fullDate:
		if t, exists := d.in(d.year); exists {
			return t, nil
		}
	}
	return time.Time{}, errNoSuchDay
}

func (d Day) in(year int) (t time.Time, exists bool) {
	t = time.Date(year, d.month, d.number, 0, 0, 0, 0, time.UTC)
	return t, t.Day() == d.number
}
