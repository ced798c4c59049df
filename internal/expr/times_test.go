package expr

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tracebench/tracebench/internal/jsonval"
)

// thursday is 2023-11-30 at 14:05.
const thursday = 1701353100

func evalOnThursday(source string) (any, error) {
	return Eval(source, func(name string) (any, bool) { return jsonval.Int(thursday), name == "now" })
}

func TestInstants(t *testing.T) {
	for source, want := range map[string]string{
		`now`:                                         "2023-11-30 14:05",
		`today(now)`:                                  "2023-11-30 00:00",
		`today(-1)`:                                   "1969-12-31 00:00",
		`weekStart(now)`:                              "2023-11-27 00:00",
		`weekStart(now + days(3))`:                    "2023-11-27 00:00",
		`weekStart(now + days("4"))`:                  "2023-12-04 00:00",
		`nextDay("December 13", now)`:                 "2023-12-13 00:00",
		`lastDay("December 13", now)`:                 "2022-12-13 00:00",
		`nextDay("Nov 30", now)`:                      "2023-11-30 00:00",
		`lastDay("Nov 30", now)`:                      "2023-11-30 00:00",
		`nextDay("29th of Nov", now)`:                 "2024-11-29 00:00",
		`nearestDay("3月5日", now)`:                     "2024-03-05 00:00",
		`nearestDay("13. Oktober", now)`:              "2023-10-13 00:00",
		`lastDay("Feb 29", now)`:                      "2020-02-29 00:00",
		`nextDay("Wednesday", now)`:                   "2023-12-06 00:00",
		`lastDay("Friday", now)`:                      "2023-11-24 00:00",
		`nearestDay("dimanche", now)`:                 "2023-12-03 00:00",
		`nearestDay("Montag", now)`:                   "2023-11-27 00:00",
		`lastDay("tomorrow", now)`:                    "2023-12-01 00:00",
		`nextDay("yesterday", now)`:                   "2023-11-29 00:00",
		`nextDay("2023-09-04", now)`:                  "2023-09-04 00:00",
		`lastDay("December 13, 2031", now)`:           "2031-12-13 00:00",
		`nearestDay("today", now) + daytime("3:30")`:  "2023-11-30 15:30",
		`today(now) + 60 * minutes("half an hour")`:   "2023-11-30 00:30",
		`nextDay("Feb 29", seconds("2096-03-01"))`:    "2104-02-29 00:00",
		`nearestDay("Dec 31", seconds("2024-01-02"))`: "2023-12-31 00:00",
	} {
		got, err := evalOnThursday(`formatTime(` + source + `, "2006-01-02 15:04")`)
		assert.NoError(t, err, source)
		assert.Equal(t, want, got, source)
	}
}

func TestValuesOfPhrases(t *testing.T) {
	for source, want := range map[string]string{
		`["12", "3:30", "15:30", "3pm", "12 am", "12pm", 7].map(x, timeOfDay(x) / 3600)`:       `[12,3.5,15.5,15,0,12,7]`,
		`["1", "6:30", "06:30", "3am", "7pm", "07:00", "8", "0:30"].map(x, daytime(x) / 3600)`: `[13,18.5,6.5,3,19,7,8,0.5]`,
		`["1.5 hour", "30-minute", "1,5 Stunden", "90 seconds"].map(x, minutes(x))`:            `[90,30,90,1.5]`,
		`["1,200.50", "-3", "1,200", "1.200", 2.5].map(x, amount(x))`:                          `[1200.5,-3,1200,1.2,2.5]`,
		`["732,26", "1.200,50", "1.200", 1.234].map(x, commaAmount(x))`:                        `[732.26,1200.5,1200,1.234]`,
		`[hasWord("Paula Nash", "Paul"), hasWord("paul.nash@x.org", "Paul"), hasWord("", "")]`: `[false,true,false]`,
		`[baseName("a/b/c.txt"), baseName("c"), title("élan de McKay-lee")]`:                   `["c.txt","c","Élan De McKay-lee"]`,
		`least([{"n": "10"}, {"n": 9}, {"n": 9}], "n")`:                                        `{"n":9}`,
		`greatest([{"n": "a", "id": 1}, {"n": "a", "id": 2}, {"n": "b"}], "n")`:                `{"n":"b"}`,
	} {
		got, err := evalOnThursday(source)
		assert.NoError(t, err, source)
		assert.Equal(t, want, jsonval.Text(got), source)
	}
}

func TestPhrasesAreNotGuessed(t *testing.T) {
	for source, want := range map[string]string{
		`nextDay("Thursday", now)`:                   "today or a week away",
		`lastDay("Thursday", now)`:                   "today or a week away",
		`nearestDay("Thursday", now)`:                "today or a week away",
		`nearestDay("Jan 1", seconds("2024-07-02"))`: "as far ahead as it is behind",
		`nextDay("February 30", now)`:                "no such day",
		`nextDay("2023-02-29", now)`:                 "no such day",
		`nextDay("next Friday", now)`:                "want a day",
		`nextDay("Friday week", now)`:                "want a day",
		`nextDay("", now)`:                           "want a day",
		`today(now * 1000)`:                          "want whole seconds",
		`today(0.5)`:                                 "want whole seconds",
		`days(0.000001)`:                             "whole seconds",
		`daytime("7:30")`:                            "morning or in the evening",
		`timeOfDay("24")`:                            "no such time",
		`timeOfDay("13pm")`:                          "no such time",
		`timeOfDay("3:75")`:                          "want a time of day",
		`timeOfDay("3.30")`:                          "want a time of day",
		`minutes("2 days")`:                          "want a duration",
		`minutes("1,500 minutes")`:                   "decimals or for thousands",
		`amount("732,26")`:                           "want a number such as 1,200.50",
		`amount("0,500")`:                            "want a number",
		`commaAmount("732.26")`:                      "want a number such as 1.200,50",
		`baseName("a/")`:                             "ends in a name",
		`least([{"n": 1}, {}], "n")`:                 "no such key",
		`least([{"n": 1}, {"n": null}], "n")`:        "cannot order",
	} {
		_, err := evalOnThursday(source)
		assert.ErrorContains(t, err, want, source)
	}
}

func TestAnExtremeIsOneObject(t *testing.T) {
	for source, want := range map[string]error{
		`least([], "n")`: ErrEmpty,
		`greatest([{"n": 1, "id": 1}, {"n": "1.0", "id": 2}], "n")`: ErrAmbiguous,
		`least([{"n": "9"}, {"n": "10"}, {"n": "1x"}], "n")`:        ErrAmbiguous,
	} {
		_, err := evalOnThursday(source)
		assert.ErrorIs(t, err, want, source)
	}
}
