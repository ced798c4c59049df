package calendar

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tracebench/tracebench/internal/text/letters"
)

type dayKind int

const (
	fullDate dayKind = iota // December 13, 2031
	yearly                  // December 13
	weekly                  // Friday
	relative                // tomorrow
)

// A Day is what a phrase says about a day, which may fit several.
type Day struct {
	kind    dayKind
	year    int
	month   time.Month
	number  int // in the month
	weekday time.Weekday
	offset  int // in days from today
}

const (
	maxMonth = 12
	maxDay   = 31
	// Another number after a date is more likely an amount or an id than its year.
	minYear = 1900
	maxYear = 2199
)

var numericDate = regexp.MustCompile(`^(\d{4})(?:-(\d\d)-(\d\d)|/(\d\d)/(\d\d))`)

// ScanDay reads the day that text starts with. The length is 0 if there is none.
func ScanDay(text string) (day Day, length int) {
	day, length = scanNumericDate(text)
	for _, l := range languages {
		found, n := l.scanDay(text)
		if n > length {
			day = found
			length = n
		}
	}
	return day, length
}

func scanNumericDate(text string) (Day, int) {
	m := numericDate.FindStringSubmatch(text)
	if m == nil || !letters.Ends(text[len(m[0]):]) {
		return Day{}, 0
	}
	year, _ := strconv.Atoi(m[1])
	month, _ := cutNumber(m[2]+m[4], 1, maxMonth)
	number, _ := cutNumber(m[3]+m[5], 1, maxDay)
	if month == 0 || number == 0 {
		return Day{}, 0
	}
	return Day{kind: fullDate, year: year, month: time.Month(month), number: number}, len(m[0])
}

func (l *Language) scanDay(text string) (Day, int) {
	forms := []func(string) (Day, string, bool){l.cutNamedDay, l.cutMonthFirst}
	if letters.Digits(text) != "" {
		forms = []func(string) (Day, string, bool){l.cutDayFirst, l.cutMarked}
	}
	for _, cut := range forms {
		if day, rest, ok := cut(text); ok {
			return day, len(text) - len(rest)
		}
	}
	return Day{}, 0
}

// cutNamedDay reads Friday and tomorrow.
func (l *Language) cutNamedDay(text string) (Day, string, bool) {
	if i, rest := cutOneOf(text, l.Weekdays...); i >= 0 {
		return Day{kind: weekly, weekday: time.Weekday(i)}, rest, true
	}
	i, rest := cutOneOf(text, l.Yesterday, l.Today, l.Tomorrow)
	return Day{kind: relative, offset: i - 1}, rest, i >= 0
}

// cutMonthFirst reads December 13 and Dec. 13th, 2031.
func (l *Language) cutMonthFirst(text string) (Day, string, bool) {
	month, rest := cutOneOf(text, l.Months...)
	if month < 0 {
		return Day{}, "", false
	}
	rest = l.skipPoint(month, text, rest)
	number, rest := cutNumber(skipSpace(rest), 1, maxDay)
	if number == 0 {
		return Day{}, "", false
	}
	// A point after the number ends the sentence, and is no ordinal here.
	if !strings.HasPrefix(rest, ".") {
		rest, _ = cutName(rest, l.Ordinals)
	}
	day := Day{kind: yearly, month: time.Month(month + 1), number: number}
	if dated, after, ok := l.cutYear(day, rest); ok {
		return dated, after, true
	}
	return day, rest, numberEnds(rest)
}

// cutDayFirst reads 13th of Dec and 13. März 2031.
func (l *Language) cutDayFirst(text string) (Day, string, bool) {
	number, rest := cutNumber(text, 1, maxDay)
	if number == 0 {
		return Day{}, "", false
	}
	rest, _ = cutName(rest, l.Ordinals)
	rest, _ = cutName(skipSpace(rest), l.Of)
	name := skipSpace(rest)
	month, rest := cutOneOf(name, l.Months...)
	if month < 0 {
		return Day{}, "", false
	}
	day := Day{kind: yearly, month: time.Month(month + 1), number: number}
	if dated, after, ok := l.cutYear(day, l.skipPoint(month, name, rest)); ok {
		return dated, after, true
	}
	return day, rest, true
}

// skipPoint drops the point after a month's name, which text starts with and rest
// follows. After a full name the point ends a sentence, and stays.
func (l *Language) skipPoint(month int, text, rest string) string {
	if len(text)-len(rest) >= len(l.Months[month][0]) {
		return rest
	}
	return strings.TrimPrefix(rest, ".")
}

// cutYear adds to day the year that text starts with.
func (l *Language) cutYear(day Day, text string) (Day, string, bool) {
	rest := skipSpace(strings.TrimPrefix(text, ","))
	rest, _ = cutName(rest, l.Of)
	day.kind = fullDate
	day.year, rest = cutNumber(skipSpace(rest), minYear, maxYear)
	return day, rest, day.year != 0 && numberEnds(rest)
}

// cutMarked reads 3月5日 and 2031年3月5日.
func (l *Language) cutMarked(text string) (Day, string, bool) {
	year, rest := cutMarkedNumber(text, minYear, maxYear, l.YearMark)
	month, rest := cutMarkedNumber(skipSpace(rest), 1, maxMonth, l.MonthMark)
	number, rest := cutMarkedNumber(skipSpace(rest), 1, maxDay, l.DayMark)
	day := Day{kind: fullDate, year: year, month: time.Month(month), number: number}
	if year == 0 {
		day.kind = yearly
	}
	return day, rest, month != 0 && number != 0
}

func cutMarkedNumber(text string, least, most int, marks []string) (int, string) {
	n, rest := cutNumber(text, least, most)
	rest, marked := cutName(skipSpace(rest), marks)
	if n == 0 || !marked {
		return 0, text
	}
	return n, rest
}

// cutNumber returns 0 and text unless text starts with a number in the range,
// with no more digits than the range needs.
func cutNumber(text string, least, most int) (int, string) {
	digits := letters.Digits(text)
	if digits == "" || len(digits) > len(strconv.Itoa(most)) {
		return 0, text
	}
	n, _ := strconv.Atoi(digits)
	if n < least || n > most {
		return 0, text
	}
	return n, text[len(digits):]
}

// numberEnds reports whether the number before rest is whole, unlike the 10 of 10:30 or 10,5.
func numberEnds(rest string) bool {
	separated := strings.HasPrefix(rest, ":") || strings.HasPrefix(rest, ",")
	if separated && letters.Digits(rest[1:]) != "" {
		return false
	}
	return letters.Ends(rest)
}
