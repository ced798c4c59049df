package outside

import (
	"fmt"
	"io"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/text/plain"
)

// newBar counts a batch's answered traces on w, or nowhere if w is nil.
func newBar(w io.Writer, b harness.Batch) *progressbar.ProgressBar {
	if w == nil {
		return progressbar.DefaultSilent(int64(len(b.IDs)))
	}
	return progressbar.NewOptions(len(b.IDs),
		progressbar.OptionSetWriter(w), progressbar.OptionShowCount(), progressbar.OptionClearOnFinish(),
		progressbar.OptionSetDescription(fmt.Sprintf("%s, run %d", plain.Line(b.Dataset), b.Repeat+1)),
		progressbar.OptionSetRenderBlankState(true), progressbar.OptionThrottle(100*time.Millisecond))
}
