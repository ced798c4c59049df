package trace

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// An instant is a time in RFC 3339 form. Any other value reads as unknown: a
// version-1 file may use the key for something of its own, and must still open.
type instant struct{ at time.Time }

func (i *instant) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	v, err := ReadValue(dec)
	if err != nil {
		return err
	}
	text, _ := v.(string)
	// Text that is no time gives the zero time.
	at, _ := time.Parse(time.RFC3339, text)
	// Parse accepts some offsets that cannot be written again.
	if _, err := at.MarshalJSON(); err == nil {
		i.at = at
	}
	return nil
}
