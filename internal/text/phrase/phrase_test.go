package phrase

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// describe writes words and marks bare, and other spans with their kinds.
func describe(text string) string {
	var parts []string
	for _, span := range Split(text) {
		part := text[span.Start:span.End]
		if span.Kind != Word && span.Kind != Mark {
			part = string(span.Kind) + "<" + part + ">"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "|")
}

func TestTextsThatAreOneSpan(t *testing.T) {
	for kind, texts := range map[Kind][]string{
		Date: {
			"December 13", "13th of Dec", "13. März", "13. MÄRZ 2031", "December 13, 2031", "Dec. 13th 2031",
			"2023-09-04", "2023/09/04", "3月5日", "2031年3月5号", "Friday", "today", "Tomorrow", "yesterday", "May 5",
			"1er août", "13 de marzo de 2031", "3 maggio", "terça-feira", "5 mei", "aujourd’hui", "星期五", "金曜日", "明天",
		},
		Duration: {
			"1.5 hour", "30-minute", "2 hours", "30 minutes", "half hour", "half-hour", "Half an hour", "45min",
			"1,5 Stunden", "demi-heure", "30分钟", "2個小時", "2時間", "90\u00a0seconds",
		},
		Number: {"11", "-3", "732,26", "1,200.50", "1.200,50", "007", "3:30", "10:30", "3pm", "9 am", "9:15 P.M."},
		Quoted: {"'a'", `"a b"`, "“a”", "‘Raj’s’", "„a“", "«a»", "「あ」", "''", "'We haven't met.'", "'a\r\nb'"},
		Word: {
			"W17412", "B-200", "kim@a.com", "front-end", "haven't", "may", "march", "next", "hier", "3rd", "a/b.txt",
			"todays", "today.txt", "2023-13-04", "2023-09-04-a", "1.2.3", "3-day", "a__b", "cafe\u0301", "退", "किताब",
		},
		Mark: {"'", "“", "$", "-", "。", "\xff"},
	} {
		for _, text := range texts {
			assert.Equal(t, []Span{{0, len(text), kind}}, Split(text), text)
		}
	}
}

func TestWhereSpansEnd(t *testing.T) {
	for text, want := range map[string]string{
		"Raj's and Kim's":                "Raj|'|s|and|Kim|'|s",
		"tomorrow's 30-minute call":      "date<tomorrow>|'|s|duration<30-minute>|call",
		"say ('hi'), 'We haven't met.'?": "say|(|quoted<'hi'>|)|,|quoted<'We haven't met.'>|?",
		"say 'hi to Raj's team":          "say|'|hi|to|Raj|'|s|team",
		"the Smiths' and Lees' cars":     "the|Smiths|'|and|Lees|'|cars",
		"'Re: 'Plan', I've won' as 'B'":  "quoted<'Re: 'Plan', I've won'>|as|quoted<'B'>",
		"'wait 'til noon' as 'B'":        "quoted<'wait 'til noon'>|as|quoted<'B'>",
		"«a «b» c»":                      "quoted<«a «b» c»>",
		"next Friday, in 2 weeks":        "next|date<Friday>|,|in|number<2>|weeks",
		"on December 13. Then 13 Dec.":   "on|date<December 13>|.|Then|date<13 Dec>|.",
		"in May. 3 of them":              "in|May|.|number<3>|of|them",
		"Dec 13, 10:30":                  "date<Dec 13>|,|number<10:30>",
		"December 10:30":                 "December|number<10:30>",
		"December 2023":                  "December|number<2023>",
		"May 5, 4711":                    "date<May 5>|,|number<4711>",
		"May\n5":                         "May|number<5>",
		"9:00-11:30":                     "number<9:00>|-|number<11:30>",
		"9am-5pm":                        "9am-5pm",
		"1,2,3":                          "number<1>|,|number<2>|,|number<3>",
		"$1,200.50.":                     "$|number<1,200.50>|.",
		"9 amps":                         "number<9>|amps",
		"um 3 am Montag":                 "um|number<3>|am|date<Montag>",
		"um 3 am 13. April":              "um|number<3>|am|date<13. April>",
		"9 am Monday":                    "number<9 am>|date<Monday>",
		"mail kim@a.com.":                "mail|kim@a.com|.",
		"订单W95448在3月5日退款":                "订|单|W95448|在|date<3月5日>|退|款",
		`把"你好"发出`:                        `把|quoted<"你好">|发|出`,
	} {
		assert.Equal(t, want, describe(text))
	}
}

func TestUnquote(t *testing.T) {
	for text, want := range map[string]string{
		"'We haven't met.'": "We haven't met.", "„a“": "a", "「あ」": "あ", `""`: "", "'": "'", "'a": "'a", "a": "a", "": "",
	} {
		assert.Equal(t, want, Unquote(text))
	}
}

func TestSpansLeaveOutOnlyWhiteSpace(t *testing.T) {
	pieces := strings.Split("1|13|2031|May|Dec|th|of|am|hour|half|s|月|日|é|\u0301|\xff|'|\"|„|“|-|_|.|,|:| | |\n", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		text := ""
		for range random.IntN(12) {
			text += pieces[random.IntN(len(pieces))]
		}
		end := 0
		for _, span := range Split(text) {
			require.Less(t, span.Start, span.End, text)
			require.Empty(t, strings.TrimSpace(text[end:span.Start]), text)
			part := text[span.Start:span.End]
			require.Equal(t, strings.TrimSpace(part), part, text)
			end = span.End
		}
		require.Empty(t, strings.TrimSpace(text[end:]), text)
	}
}
