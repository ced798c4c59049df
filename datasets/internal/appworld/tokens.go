package appworld

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/trace"
)

// An account holds the logins of one user of one app. A log does not say which
// of them failed.
type account struct {
	// latest gives, for each password tried, the last call that tried it.
	latest map[string]int
	// right is the password that a token has shown to work, or "".
	right string
}

// issuer returns the login that gave the token now in use. That is in doubt if
// several passwords were tried before any was seen to work.
func (a *account) issuer() (login int, sure bool) {
	if len(a.latest) == 1 {
		for password := range a.latest {
			a.right = password
		}
	}
	login, sure = a.latest[a.right]
	return login, sure
}

// reference links each token to the latest earlier login of its app and user.
func (r *reader) reference(calls []*trace.Call) (edges []trace.Edge, known bool) {
	accounts := map[string]*account{}
	readable := 0
	unreadable := 0
	for i, c := range calls {
		subjects, others := tokensIn(c.Args)
		readable += len(subjects)
		unreadable += others
		for _, sub := range subjects {
			a := accounts[strings.ToLower(sub)]
			if a == nil {
				r.Counts["tokens_without_login"]++
				continue
			}
			login, sure := a.issuer()
			if !sure {
				r.Counts["doubtful_edges"]++
				continue
			}
			edges = append(edges, trace.Edge{Producer: login, Consumer: i})
		}
		if app, ok := strings.CutSuffix(c.Tool, "."+loginAction); ok {
			user, _ := jsonval.Scalar(c.Args["username"])
			name := strings.ToLower(app + "+" + user)
			if accounts[name] == nil {
				accounts[name] = &account{latest: map[string]int{}}
			}
			accounts[name].latest[jsonval.Key(c.Args["password"])] = i
		}
	}
	if readable == 0 && unreadable > 0 {
		r.Counts["masked_logs"]++
		return nil, false
	}
	r.Counts["tokens"] += readable
	r.Counts["unreadable_tokens"] += unreadable
	return trace.SortEdges(edges), true
}

// tokensIn returns the subject of each access token in the arguments, at any
// depth, and the number of places for a token that hold none that can be read.
func tokensIn(args any) (subjects []string, unreadable int) {
	jsonval.Walk(args, func(path jsonval.Path, v any) bool {
		if !isToken(path.Name()) || v == nil || v == "" {
			return true
		}
		found := subjectsIn(v)
		if len(found) == 0 {
			unreadable++
		}
		subjects = append(subjects, found...)
		return false
	})
	return subjects, unreadable
}

// subjectsIn looks inside v, because agents pass a login's whole answer as the token.
func subjectsIn(v any) []string {
	var subjects []string
	jsonval.Leaves(v, func(_ jsonval.Path, leaf any) {
		if sub, ok := subject(leaf); ok && !slices.Contains(subjects, sub) {
			subjects = append(subjects, sub)
		}
	})
	return subjects
}

// A masker masks one log's tokens, numbered by first use, and removes every other secret.
type masker struct {
	secrets *scrubber
	numbers map[string]int
}

func hide(calls []*trace.Call, secrets *scrubber) {
	m := masker{secrets: secrets, numbers: map[string]int{}}
	for _, c := range calls {
		c.Args = m.value(c.Args, false).(map[string]any)
	}
}

// value returns a clean copy of v. If inToken, v stands where a token belongs.
func (m *masker) value(v any, inToken bool) any {
	_, isJWT := subject(v)
	_, isMask := trace.Masked(v)
	switch {
	case inToken && (isJWT || isMask):
		token := jsonval.Key(v)
		m.numbers[token] = cmp.Or(m.numbers[token], len(m.numbers)+1)
		return trace.Mask("k" + strconv.Itoa(m.numbers[token]))
	case inToken && v != nil && len(subjectsIn(v)) == 0:
		return redacted
	}
	switch v := v.(type) {
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = m.value(item, inToken)
		}
		return out
	case map[string]any:
		out := make(map[string]any, len(v))
		for _, key := range jsonval.Keys(v) {
			held, _ := tokensIn(v[key])
			if v[key] != nil && isPassword(key) && len(held) == 0 {
				out[key] = redacted
			} else {
				out[key] = m.value(v[key], inToken || isToken(key) || isPassword(key))
			}
		}
		return out
	}
	return m.secrets.value(v)
}
