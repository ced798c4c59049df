package datasets

import (
	"fmt"
	"sync/atomic"

	"github.com/tracebench/tracebench/datasets/internal/source"
	"github.com/tracebench/tracebench/internal/progress"
	"github.com/tracebench/tracebench/trace"
)

// opening starts a task that is measured in the stored bytes of files.
func opening(name string, files []source.File, opts Options) *progress.Task {
	if opts.Progress == nil {
		return nil
	}
	var size int64
	for _, f := range files {
		size += f.Size()
	}
	return opts.Progress.Start("reading "+name, size)
}

// showPasses makes a task of each pass over the records. The reader's pace is
// that of the work on them.
func (d *Dataset) showPasses(display *progress.Display) {
	records := d.Records
	var passes atomic.Int32
	d.Records = func(yield func(*trace.Record, error) bool) {
		var task *progress.Task
		// Until it is known how many there are, the reader counts bytes.
		if d.Digest != "" {
			task = display.Start(fmt.Sprintf("%s, pass %d", d.Name, passes.Add(1)), int64(d.size))
		}
		defer task.Done()
		for r, err := range records {
			if !yield(r, err) {
				return
			}
			task.Add(1)
		}
	}
}
