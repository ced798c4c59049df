package agent

import "regexp"

// What the scripted user says after the prompt. Grading reads only the first as assent.
const (
	confirmation = "Yes, I confirm."
	nothingMore  = "I have nothing to add to my first message. Please work from that."
)

var (
	closing      = regexp.MustCompile(`(?i)[^.!?\n]*\b(anything else|(further|other|more) (help|assistance|questions))\b[^.!?\n]*[.!?]?`)
	question     = regexp.MustCompile(`(?i)\?|\byes ?(/|or) ?no\b|\b(please|kindly) (confirm|provide|reply|respond|tell|give|share|specify)\b|\blet me know (if|whether|which|what)\b`)
	askingAssent = regexp.MustCompile(`(?i)\b(confirm(ation)?|proceed|go ahead|yes|approve|(shall|should|may) i|would you like|do you want|are you sure|is (that|this) (ok|okay|correct|right))\b`)
)

// answer returns the user's reply to a message, or nothing if it asks nothing.
func answer(message string) string {
	message = closing.ReplaceAllString(message, "")
	switch {
	case !question.MatchString(message):
		return ""
	case askingAssent.MatchString(message):
		return confirmation
	}
	return nothingMore
}
