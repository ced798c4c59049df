// Package secret recognises credentials, so that they stay out of workflows
// and reports. It may import trace, jsonval and the text packages.
//
//	var s secret.Set
//	s.AddTrace(t)
//	shown := s.Scrub(message) // without the credentials that t holds
package secret

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tracebench/tracebench/internal/jsonval"
)

// Withheld stands in for a secret.
const Withheld = "[secret]"

var (
	inName    = newKeywords("passwor", "kennwort", "contrase", "motdepasse", "wachtwoord", "passwd", "passphrase", "passcode", "secret", "token", "apikey", "accesskey", "privatekey", "credential", "authorization", "cookie", "sessionid", "sessionkey", "cardnumber", "cvv", "bearer")
	wholeName = map[string]bool{"pin": true, "pwd": true, "pw": true, "pass": true, "otp": true, "cvc": true, "ssn": true, "jwt": true, "auth": true, "session": true,
		"senha": true, "пароль": true, "密码": true, "パスワード": true}
	// Counts and page cursors are called tokens too.
	harmless = newKeywords("maxtoken", "pagetoken", "nexttoken", "tokentype", "tokencount")
	// A change to shape needs one to mayBeShaped.
	shape = regexp.MustCompile(keyShapes + `|(?i:\bbearer\s+[\w.~+/=-]{8,})|://[^/\s:@]+:[^/\s@]+@|` +
		`(?i:\b(?:password|passwd|secret|token|api[_-]?key)["']?\s*[=:]\s*["']?[^\s&"']{4,})`)
)

// keyShapes matches the keys that announce themselves.
const keyShapes = `\beyJ[\w-]{6,}\.[\w-]{6,}\.[\w-]*|\b(?:sk|pk|rk|ghp|gho|ghs|hf|xox[abp]|glpat)[-_][\w-]{12,}|` +
	`\bAKIA[0-9A-Z]{16}\b|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*`

// Name reports whether a field of this name holds a credential.
func Name(name string) bool {
	flat := make([]byte, 0, 64)
	for _, r := range name {
		switch {
		case r > unicode.MaxASCII:
			flat = utf8.AppendRune(flat, unicode.ToLower(r))
		case r != '_' && r != '-' && r != ' ':
			flat = append(flat, lowerByte(byte(r)))
		}
	}
	text := string(flat)
	return wholeName[text] || inName.in(text) && !harmless.in(text)
}

// Path reports whether a path passes through a field that holds credentials.
func Path(path jsonval.Path) bool {
	for _, s := range path {
		if !s.InList && Name(s.Key) {
			return true
		}
	}
	return false
}

// Shaped reports whether text holds something that looks like a credential,
// whatever it is called.
func Shaped(text string) bool {
	return len(text) >= 10 && strings.ContainsAny(text, "-_.:= A") && mayBeShaped(text) && shape.MatchString(text)
}
