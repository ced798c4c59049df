package llm

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/text/plain"
)

const openAI = "https://api.openai.com/v1"

// An endpoint is a base URL and the credentials that go with it.
type endpoint struct {
	url *url.URL
	key string
	// identity is the URL without credentials, so that a cache outlives them.
	identity string
	secrets  []string
}

func parseEndpoint(base, key string) (endpoint, error) {
	u, err := url.Parse(cmp.Or(strings.TrimSpace(base), openAI))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		// The value is not shown: it may hold a password.
		return endpoint{}, errors.New("OPENAI_BASE_URL is not a web address: want one such as http://localhost:8000/v1")
	}
	e := endpoint{url: u, key: strings.TrimSpace(key)}
	if strings.ContainsFunc(e.key, unicode.IsControl) {
		return endpoint{}, errors.New("OPENAI_API_KEY holds a line break or control character, want the key alone")
	}
	e.secrets = []string{e.key}
	if u.User != nil {
		password, _ := u.User.Password()
		basic := base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password))
		e.secrets = append(e.secrets, basic, u.User.String(), cmp.Or(password, u.User.Username()))
	}
	query := u.Query()
	for name, values := range query {
		if secret.Name(name) || slices.Contains([]string{"key", "sig", "code"}, strings.ToLower(name)) {
			for _, v := range values {
				e.secrets = append(e.secrets, v, url.QueryEscape(v))
			}
			query.Del(name)
		}
	}
	for _, s := range e.secrets {
		// A response is quoted raw, where JSON may have escaped a credential.
		quoted, _ := json.Marshal(s) // A string always encodes.
		escaped := string(quoted[1 : len(quoted)-1])
		e.secrets = append(e.secrets, escaped, strings.ReplaceAll(escaped, "/", `\/`))
	}
	slices.SortFunc(e.secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	e.identity = (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.TrimRight(u.Path, "/"), RawQuery: query.Encode()}).String()
	return e, nil
}

// withhold replaces the credentials of at least the given length.
func (e endpoint) withhold(text string, shortest int) string {
	for _, s := range e.secrets {
		if len(s) >= shortest {
			text = strings.ReplaceAll(text, s, secret.Withheld)
		}
	}
	return text
}

// quote makes a server's words fit for a message. It cuts last, so that no
// part of a credential is left.
func (e endpoint) quote(text string) string {
	text = strings.Join(strings.Fields(new(secret.Set).Scrub(e.withhold(text, 3))), " ")
	return plain.Clip(text, 300)
}
