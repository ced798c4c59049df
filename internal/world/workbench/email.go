package workbench

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tracebench/tracebench/internal/world"
)

func findAddress(w *office, a args) (any, error) {
	if a.lacks("name") {
		return nil, world.Refuse("Name not provided.")
	}
	name, err := pattern(a["name"])
	if err != nil {
		return nil, err
	}
	found := []any{}
	for _, address := range w.db.addresses {
		if name.MatchString(address) {
			found = append(found, address)
		}
	}
	return found, nil
}

func searchEmails(w *office, a args) (any, error) {
	low, high, err := a.bounds("date", time.DateOnly)
	if err != nil {
		return nil, err
	}
	words := strings.Fields(strings.ToLower(a["query"]))
	var found []*row
	for _, r := range w.tables[emails].rows {
		day, _, _ := strings.Cut(r.text("sent_datetime"), " ")
		if !within(day, low, high) {
			continue
		}
		text := strings.ToLower(r.text("subject") + " " + r.text("body") + " " + r.text("sender/recipient"))
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
			found = append(found, r)
		}
	}
	if len(found) == 0 {
		return noEmails, nil
	}
	slices.SortStableFunc(found, func(x, y *row) int {
		return strings.Compare(y.text("sent_datetime"), x.text("sent_datetime"))
	})
	return first(found, pageSize), nil
}

func sendEmail(w *office, a args) (any, error) {
	if a.lacks("recipient", "subject", "body") {
		return nil, world.Refuse("Recipient, subject, or body not provided.")
	}
	return w.send("sent", a["recipient"], a["subject"], a["body"])
}

func forwardEmail(w *office, a args) (any, error) {
	if a.lacks("email_id", "recipient") {
		return nil, world.Refuse("Email ID or recipient not provided.")
	}
	r, err := w.named(emails, a)
	if err != nil {
		return nil, err
	}
	return w.send("forwarded", a["recipient"], "FW: "+r.text("subject"), r.text("body"))
}

func replyEmail(w *office, a args) (any, error) {
	if a.lacks("email_id", "body") {
		return nil, world.Refuse("Email ID or body not provided.")
	}
	r, err := w.named(emails, a)
	if err != nil {
		return nil, err
	}
	return w.send("replied", r.text("sender/recipient"), r.text("subject"), a["body"])
}

// send adds a row to the outbox, and confirms it with the verb.
func (w *office) send(verb, recipient, subject, body string) (any, error) {
	if !strings.Contains(recipient, "@") || !strings.Contains(recipient, ".") {
		return nil, world.Refuse("Invalid recipient email address.")
	}
	t := &w.tables[emails]
	n, err := t.nextNumber()
	if err != nil {
		return nil, err
	}
	t.add(t.rowFrom(strconv.Itoa(n), args{
		"inbox/outbox": "outbox", "sender/recipient": recipient, "subject": subject,
		"sent_datetime": Now().Format(time.DateTime), "body": body,
	}))
	return "Email " + verb + " successfully.", nil
}
