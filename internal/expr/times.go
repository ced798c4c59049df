package expr

import (
	"encoding/json"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/tracebench/tracebench/internal/text/calendar"
)

// An instant is the whole seconds from 1970 to what a wall clock shows, with no zone.
const (
	secondsInDay = 24 * 60 * 60
	// Instants lie in the years 1 to 9999, which refuses a count of milliseconds.
	firstInstant = -62135596800
	lastInstant  = 253402300799
)

func asInstant(v any) (time.Time, error) {
	r, err := Rat(v)
	if err != nil {
		return time.Time{}, err
	}
	n := r.Num().Int64()
	if !r.IsInt() || !r.Num().IsInt64() || n < firstInstant || n > lastInstant {
		return time.Time{}, fmt.Errorf("got %.20s, want whole seconds from 1970 to a year from 1 to 9999", FromRat(r))
	}
	return time.Unix(n, 0).UTC(), nil
}

func fromInstant(t time.Time) json.Number { return json.Number(strconv.FormatInt(t.Unix(), 10)) }

// scanAll reads a text that must be one phrase and nothing more.
func scanAll[T any](v any, scan func(string) (T, int), want string) (T, error) {
	text, err := asText(v)
	text = strings.TrimSpace(text)
	found, length := scan(text)
	if err == nil && (length == 0 || length < len(text)) {
		err = fmt.Errorf("got %.60q, want %s", text, want)
	}
	return found, err
}

// onDay makes an operator of a way to choose among the days that a phrase fits.
func onDay(choose func(calendar.Day, time.Time) (time.Time, error)) func([]any) (any, error) {
	return func(a []any) (any, error) {
		day, err := scanAll(a[0], calendar.ScanDay, "a day such as December 13, Friday or tomorrow")
		if err != nil {
			return nil, err
		}
		now, err := asInstant(a[1])
		if err != nil {
			return nil, err
		}
		chosen, err := choose(day, now)
		if err != nil {
			return nil, fmt.Errorf("got %.60q, but %w", a[0], err)
		}
		return fromInstant(chosen), nil
	}
}

func onInstant(f func(time.Time) time.Time) func([]any) (any, error) {
	return func(a []any) (any, error) {
		now, err := asInstant(a[0])
		if err != nil {
			return nil, err
		}
		return fromInstant(f(now)), nil
	}
}

// onClock makes an operator of a way to read a time of day.
func onClock(read func(calendar.Clock) (time.Duration, error)) func([]any) (any, error) {
	return func(a []any) (any, error) {
		clock, err := scanAll(a[0], calendar.ScanClock, "a time of day such as 15:30 or 3pm")
		if err != nil {
			return nil, err
		}
		since, err := read(clock)
		if err != nil {
			return nil, fmt.Errorf("got %.60q, but %w", a[0], err)
		}
		return FromRat(big.NewRat(int64(since), int64(time.Second))), nil
	}
}

func days(a []any) (any, error) {
	n, err := Rat(a[0])
	if err != nil {
		return nil, err
	}
	total := new(big.Rat).Mul(n, big.NewRat(secondsInDay, 1))
	if !total.IsInt() {
		return nil, fmt.Errorf("got %.20s, want days that make whole seconds", FromRat(n))
	}
	return FromRat(total), nil
}

func minutes(a []any) (any, error) {
	duration, err := scanAll(a[0], calendar.ScanDuration, "a duration such as 30 minutes or 1.5 hours")
	if err != nil {
		return nil, err
	}
	n, err := duration.Minutes()
	if err != nil {
		return nil, fmt.Errorf("got %.60q, but %w", a[0], err)
	}
	return FromRat(n), nil
}

func formatTime(a []any) (any, error) {
	t, err := asInstant(a[0])
	if err != nil {
		return nil, err
	}
	layout, err := asText(a[1])
	if err != nil {
		return nil, err
	}
	return t.Format(layout), nil
}
