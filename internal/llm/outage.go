package llm

// An OutageError is a failure of the endpoint, such as HTTP 503 or a time-out, that
// outlasted the retries. It says nothing about the model.
type OutageError struct{ Text string }

func (e OutageError) Error() string { return e.Text }
