package llm

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tracebench/tracebench/internal/files/atomicfile"
)

const cacheVersion = 1

// ErrNotCached is the outcome of an offline request that was never answered.
var ErrNotCached = errors.New("offline, and the cache has no answer for this endpoint, model, parameters and input: run once without --offline")

// An entry is one cached answer. It holds nothing of the request but a digest.
type entry[T any] struct {
	Version int    `json:"version"`
	Key     string `json:"key"`
	Reply   T      `json:"reply"`
	Usage   Usage  `json:"usage"`
	// Sum shows damage that leaves the JSON valid.
	Sum string `json:"sum"`
}

func cacheKey(endpoint, path, salt string, repeat int, body []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d %q %q %q %d %s", cacheVersion, endpoint, path, salt, repeat, body)))
}

func (c *Client) prepareCache() error {
	dir := c.cfg.CacheDir
	if dir == "" || c.cfg.Offline {
		return nil
	}
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = atomicfile.Probe(dir)
	}
	if err != nil {
		return fmt.Errorf("cannot write to the cache: %w; give another --cache, or --offline to only read it", err)
	}
	return nil
}

func (e *entry[T]) name() string { return filepath.Join(e.Key[:2], e.Key+".json") }

func (e entry[T]) sum() string {
	e.Sum = ""
	data, _ := json.Marshal(e) // A reply was decoded from JSON, so it encodes.
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

// load fills in the entry that has e's key. Its errors name no folder, because
// they end up in results.
func (e *entry[T]) load(dir string) error {
	if dir == "" {
		return ErrNotCached
	}
	data, err := os.ReadFile(filepath.Join(dir, e.name()))
	if errors.Is(err, fs.ErrNotExist) {
		return ErrNotCached
	}
	var got entry[T]
	if err != nil || json.Unmarshal(data, &got) != nil || got.Version != cacheVersion || got.Key != e.Key || got.Sum != got.sum() {
		return fmt.Errorf("the cache entry %s is corrupt or unreadable: run once without --offline to replace it", e.name())
	}
	*e = got
	return nil
}

func (e *entry[T]) save(dir string) error {
	if dir == "" {
		return nil
	}
	e.Sum = e.sum()
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(filepath.Join(dir, e.name()), append(data, '\n'))
}
