package harness

// A Summary holds a command's headline counts. Each command sets its own part,
// whose keys then appear directly under "summary", zeros included. No two
// parts may share a key.
type Summary struct {
	*ReplaySummary
	*LOOSummary
}

// A ReplaySummary counts what replay compared.
type ReplaySummary struct {
	// Calls counts the calls with a recorded output or error, and Matched those
	// to which the world gave the same answer.
	Calls   int `json:"calls"`
	Matched int `json:"matched"`
	// Unrecorded counts the other calls, which are made but not compared.
	Unrecorded int `json:"unrecorded"`
	// Verdicts counts the recorded state verdicts that were checked, and Agreed
	// those that the world bears out.
	Verdicts int `json:"verdicts"`
	Agreed   int `json:"agreed"`
}

// A LOOSummary counts the outcomes of leave-one-out state tests.
type LOOSummary struct {
	Cases     int `json:"cases"`
	Passed    int `json:"passed"`
	Escalated int `json:"escalated"`
	Wrong     int `json:"wrong"`
	// Unjudged counts the cases that recordings alone could not decide.
	Unjudged int `json:"unjudged"`
}

func (s *Summary) finding() bool {
	if s == nil {
		return false
	}
	return s.ReplaySummary != nil && (s.Matched < s.Calls || s.Agreed < s.Verdicts) || s.LOOSummary != nil && s.Wrong > 0
}
