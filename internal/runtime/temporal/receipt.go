package temporal

import (
	"context"
	"errors"
	"fmt"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/tracebench/tracebench/internal/runtime/journal"
)

// A receipt notes that a server has taken an id. The server forgets a run after the
// namespace's retention, and would then make its writes again. So the note is kept on this
// machine, and for all others as a workflow that never ends. A run with no id of the caller's has a nil one.
type receipt struct {
	Client
	id string
	// file is nil once others may have it.
	file *journal.File
	// onServer is set if the server had its note when the receipt was opened.
	onServer bool
}

const (
	// takenPrefix starts the id of a note's workflow. No worker serves its queue.
	takenPrefix = "tracebench-taken/"
	takenQueue  = "tracebench-taken"
	// takenDelay keeps a note from becoming a task that waits in that queue.
	takenDelay = 100 * 365 * 24 * time.Hour
)

// openReceipt waits for any other process that is sending the id.
func (c Client) openReceipt(ctx context.Context, id string) (*receipt, error) {
	file, err := c.Marks.Open(ctx, id)
	if err != nil {
		return nil, err
	}
	// The note is made after the run and read before it, so a run that is just starting is not taken for forgotten.
	note, err := c.client.DescribeWorkflow(ctx, takenPrefix+id, "")
	if _, absent := errors.AsType[*serviceerror.NotFound](err); err != nil && !absent {
		file.Close()
		return nil, fmt.Errorf("look for the run %s at %s: %w", id, c.address, err)
	}
	open := err == nil && note.Status == enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING
	return &receipt{c, id, file, open}, nil
}

// refuseForgotten is for an id that the server does not have.
func (r *receipt) refuseForgotten() error {
	if len(r.file.Records) == 0 && !r.onServer {
		return nil
	}
	const format = "the run %s was sent to Temporal before and may have made its writes, but %s does not have it, " +
		"as after the namespace's retention; to do it all again, give a new --id"
	return fmt.Errorf(format, r.id, r.address)
}

// keep notes that the server has the id, and releases the receipt.
func (r *receipt) keep(ctx context.Context) error {
	if r == nil {
		return nil
	}
	defer r.release()
	if len(r.file.Records) == 0 {
		if err := r.file.Append(map[string]string{"sent_to": r.address}); err != nil {
			return err
		}
	}
	if r.onServer {
		return nil
	}
	// The run has started, so an interruption must not cost it its note.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), slowAfter)
	defer cancel()
	options := client.StartWorkflowOptions{ID: takenPrefix + r.id, TaskQueue: takenQueue, StartDelay: takenDelay}
	_, err := r.client.ExecuteWorkflow(ctx, options, takenQueue)
	return err
}

func (r *receipt) release() {
	if r.file != nil {
		r.file.Close()
		r.file = nil
	}
}
