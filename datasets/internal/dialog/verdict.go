package dialog

import (
	"fmt"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
)

// verdict reads a run's label of success. One that cannot be read is an error,
// since a run with no label is learnt from.
func verdict(v any) (*bool, error) {
	text, _ := v.(string)
	text = strings.ToLower(text)
	number, isNumber := jsonval.AsFloat(v)
	switch {
	case v == nil, v == "":
		return nil, nil
	case v == true, text == "true", text == "1", isNumber && number == 1:
		return new(true), nil
	case v == false, text == "false", text == "0", isNumber && number == 0:
		return new(false), nil
	}
	return nil, fmt.Errorf("success: got %.40s, want true, false, 1 or 0", jsonval.Text(v))
}
