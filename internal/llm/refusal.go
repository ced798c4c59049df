package llm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A complaint is what a server says of a request that it did not answer.
type complaint struct {
	Message, Type string
	// Code is a word or a status, as the server likes.
	Code    any
	Details []struct {
		RetryDelay string
		Violations []struct{ QuotaID string }
	}
}

// readComplaint reads {"error": {…}}, which Gemini puts in a list. Any other
// response is the message itself.
func readComplaint(data []byte) complaint {
	var list []struct{ Error complaint }
	if json.Unmarshal(data, &list) != nil {
		// A field of another type is skipped, and the others are still read.
		_ = json.Unmarshal(fmt.Appendf(nil, "[%s]", data), &list)
	}
	if len(list) == 0 || list[0].Error.Message == "" {
		return complaint{Message: string(data)}
	}
	return list[0].Error
}

// gistBytes holds a complaint's own words. Further on it may quote the request,
// and a trace that mentions a bad key must not stop the run.
const gistBytes = 160

func (c complaint) gist() string {
	return fmt.Sprint(c.Code, " ", c.Message[:min(len(c.Message), gistBytes)])
}

// Servers give one status to unlike causes, so their words have to decide.
var (
	badKey = regexp.MustCompile(`(?i)api[_ -]?key[_ ](is )?(not valid|invalid|expired)|` +
		`(invalid|incorrect)[_ ](x-)?api[_ -]?key|pass a valid api key`)
	noCredit = regexp.MustCompile(`(?i)credit balance|insufficient[_ ](quota|credit|balance|funds)|` +
		`billing[_ ](hard[_ ]limit|not[_ ]active)|specified (workspace )?api usage limits`)
	badAccount = regexp.MustCompile(`(?i)location is not supported|organization has been disabled`)
	moderated  = regexp.MustCompile(`(?i)moderation|(input|prompt|message|content) was flagged|guardrail|` +
		`content[_ ](filter|policy|management)`)
	// badSetting matches what servers say of a model or parameter that they lack.
	badSetting = regexp.MustCompile(`(?i)model_not_found|unsupported_(parameter|value)|(invalid|unknown|no such) model|` +
		`not a valid model|model\b.{0,100}(not found|not exist)|response_format|does not support tools`)
	// tooLong matches the refusal of one long request, which may name the
	// response format among what it counted.
	tooLong = regexp.MustCompile(`(?i)context[_ ](length|window|size)|too (long|large|many tokens)|` +
		`(max\w*|less than|exceeds?)\b.{0,60}tokens|max_tokens_per_request`)
	noMaxTokens = regexp.MustCompile(`(?i)(unsupported|unrecognized|unknown)\b.{0,40}\bmax_tokens|` +
		`\bmax_tokens\b.{0,40}not (supported|permitted|allowed)`)
	lostState = regexp.MustCompile(`thought_signature|reasoning_content`)
	namedWait = regexp.MustCompile(`(?i)(?:retry|try again) in ((?:[\d.]+(?:ms|h|m|s))+)`)
)

// refused explains an error status, and says whether it is the request's
// failure, the account's, or one that will pass.
func (c *Client) refused(status int, header http.Header, data []byte) *failure {
	said := readComplaint(data)
	gist := said.gist()
	f := &failure{text: fmt.Sprintf("the model endpoint answered HTTP %d %s", status, http.StatusText(status))}
	if quoted := c.endpoint.quote(said.Message); quoted != "" {
		f.text += ": " + quoted
	}
	cure := ""
	switch {
	case (status == http.StatusForbidden || status == http.StatusBadRequest) && moderated.MatchString(gist):
		// The next request has other content.
	case status == http.StatusUnauthorized, status == http.StatusForbidden, badKey.MatchString(gist):
		cure = "check OPENAI_API_KEY"
	case status == http.StatusPaymentRequired, noCredit.MatchString(gist), said.Type == "insufficient_quota":
		cure = "check the account's credit"
	case badAccount.MatchString(gist):
		cure = "check the account"
	case said.spentForToday():
		cure = "the day's quota is spent: run again later"
	case status == http.StatusTooManyRequests, status == http.StatusRequestTimeout, status >= 500:
		f.passing = true
		f.retryAfter = cmp.Or(retryAfter(header.Get("Retry-After")), said.wait())
		f.quota = status == http.StatusTooManyRequests && f.retryAfter > 0
	case status < 400, status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		cure = "check --model, and OPENAI_BASE_URL, which usually ends in /v1"
	case noMaxTokens.MatchString(gist):
		f.noMaxTokens = true
	case status == http.StatusRequestEntityTooLarge, tooLong.Match(data):
		f.tooLong = true
	case lostState.MatchString(gist):
		f.text += "; an earlier answer in the cache may lack it: give another --cache"
	case badSetting.Match(data):
		cure = "check --model and its settings"
	}
	if cure != "" {
		f.text += "; " + cure
		f.general = true
	}
	return f
}

// spentForToday matters because such a quota still names a wait of seconds.
func (c complaint) spentForToday() bool {
	for _, detail := range c.Details {
		for _, violation := range detail.Violations {
			if strings.Contains(violation.QuotaID, "PerDay") {
				return true
			}
		}
	}
	return false
}

// wait returns the wait that the complaint names, or 0.
func (c complaint) wait() time.Duration {
	var named []string
	for _, detail := range c.Details {
		named = append(named, detail.RetryDelay)
	}
	if match := namedWait.FindStringSubmatch(c.Message); match != nil {
		named = append(named, match[1])
	}
	// One of them may be rounded down.
	var longest time.Duration
	for _, text := range named {
		if d, err := time.ParseDuration(text); err == nil {
			longest = max(longest, d)
		}
	}
	return longest
}

// retryAfter reads a number of seconds or a date.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	if t, err := http.ParseTime(header); err == nil {
		return max(time.Until(t), 0)
	}
	return 0
}
