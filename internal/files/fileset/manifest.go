package fileset

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/tracebench/tracebench/internal/text/textfile"
)

const (
	manifestFormat  = "tracebench-manifest"
	manifestVersion = 1
)

// A Kind is a kind of set. Each has a manifest of its own, so two can share a folder.
type Kind string

// The kinds of set.
const (
	Workflows Kind = "workflows"
	Suite     Kind = "suite"
)

func (k Kind) manifestName() string { return Prefix + string(k) + ".json" }

// A manifest lists the files that a command wrote, as it wrote them.
type manifest struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// Policy is the name of the one that the guards come from.
	Policy string           `json:"policy,omitempty"`
	Files  map[string]entry `json:"files"`
}

type entry struct {
	Digest string   `json:"sha256"`
	Guards []string `json:"guards,omitempty"`
}

// readManifest returns one with nil Files if the folder has none.
func readManifest(dir string, kind Kind) (manifest, error) {
	path := filepath.Join(dir, kind.manifestName())
	data, err := textfile.Read(path, textfile.NoLimit)
	if errors.Is(err, fs.ErrNotExist) {
		return manifest{}, nil
	}
	if err != nil {
		return manifest{}, err
	}
	var m manifest
	if err := json.Unmarshal(data, &m); err != nil {
		return manifest{}, fmt.Errorf("%s: %w; restore it, or delete it and pass --force", path, err)
	}
	if m.Format != manifestFormat || m.Version != manifestVersion {
		return manifest{}, fmt.Errorf("%s: got format %q version %d, want %q version %d",
			path, m.Format, m.Version, manifestFormat, manifestVersion)
	}
	for name := range m.Files {
		if !filepath.IsLocal(name) {
			return manifest{}, fmt.Errorf("%s: got the name %q, want one inside the folder", path, name)
		}
	}
	return m, nil
}

// Listed reports whether a manifest of dir lists the name.
func Listed(dir, name string) bool {
	for _, kind := range []Kind{Workflows, Suite} {
		m, err := readManifest(dir, kind)
		if err == nil && m.Files[name].Digest != "" {
			return true
		}
	}
	return false
}
