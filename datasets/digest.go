package datasets

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"sync"

	"github.com/tracebench/tracebench/internal/parallel"
	"github.com/tracebench/tracebench/trace"
)

var lineBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// digest hashes the records' JSON Lines form, so neither saving their source
// again nor converting it changes the digest.
func digest(records iter.Seq[*trace.Record]) string {
	sum := sha256.New()
	var enc trace.Encoder
	for line := range parallel.Map(records, 0, func(r *trace.Record) *bytes.Buffer {
		line := lineBuffers.Get().(*bytes.Buffer)
		line.Reset()
		r = judge(r)
		r.Synthetic = false // The label is no part of the data.
		if err := enc.Encode(line, r); err != nil {
			line.WriteString(r.Trace.ID + ": " + err.Error())
		}
		return line
	}) {
		sum.Write(line.Bytes())
		lineBuffers.Put(line)
	}
	return hex.EncodeToString(sum.Sum(nil))
}
