package fetch

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
)

const (
	t1           = "t1"
	t1Repository = "capitalone/T1"
	t1Revision   = "7a3e58355959426e3daeecc410c2b87139295140"
	t1Files      = 25 // in each split of each domain
	t1Credit     = "from " + t1Repository + " on Hugging Face (CC-BY-4.0 by third-party report); " +
		"tracebench has no digests of its own for it, " +
		"so it is checked against those the hub declares for the pinned revision"
	// maxHubBytes bounds a listing, and a file that a listing declares.
	maxHubBytes = 64 << 20
)

var t1Domains = []string{
	"flight", "hotel", "restaurant", "attraction", "flighthotel", "hotelrestaurant",
	"hotelattraction", "flighthotelrestaurant", "flighthotelattraction",
}

// checkSplit refuses a split that T1 does not have.
func checkSplit(split string) error {
	if !slices.Contains([]string{"train", "validation", "test"}, split) {
		return fmt.Errorf("got split %q, want train, validation or test", split)
	}
	return nil
}

// A hubEntry is one item of the hub's listing of a folder.
type hubEntry struct {
	Path string `json:"path"`
	Size int64  `json:"size"`
	// OID is a Git blob id. For a file in large-file storage it is the
	// pointer's, and LFS has the SHA-256 of the content.
	OID string `json:"oid"`
	LFS *struct {
		OID string `json:"oid"`
	} `json:"lfs"`
}

// listT1 asks the hub for sizes and digests only. The names are ours, so a
// listing can neither add a file nor quietly drop one.
func (f *fetcher) listT1(ctx context.Context) ([]file, error) {
	var files []file
	for _, domain := range t1Domains {
		folder := domain + "/" + f.Split
		address := fmt.Sprintf("%s/api/datasets/%s/tree/%s/%s", f.hub, t1Repository, t1Revision, folder)
		var entries []hubEntry
		err := f.get(ctx, address, func(body io.Reader) error {
			entries = nil
			if err := json.NewDecoder(io.LimitReader(body, maxHubBytes)).Decode(&entries); err != nil {
				return fmt.Errorf("want a JSON list of files: %w", err)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		for n := 1; n <= t1Files; n++ {
			x, err := f.t1File(entries, fmt.Sprintf("%s/output_file_%s_%s_%d.csv", folder, domain, f.Split, n))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", address, err)
			}
			files = append(files, x)
		}
	}
	return files, nil
}

func (f *fetcher) t1File(entries []hubEntry, path string) (file, error) {
	i := slices.IndexFunc(entries, func(e hubEntry) bool { return e.Path == path })
	if i < 0 {
		return file{}, fmt.Errorf("the listing has no %s", path)
	}
	e := entries[i]
	x := file{
		name: t1 + "/" + path, size: e.Size, digest: e.OID, gitBlob: true,
		url: fmt.Sprintf("%s/datasets/%s/resolve/%s/%s", f.hub, t1Repository, t1Revision, path),
	}
	if e.LFS != nil {
		x.digest = e.LFS.OID
		x.gitBlob = false
	}
	if _, err := hex.DecodeString(x.digest); err != nil || x.digest == "" {
		return file{}, fmt.Errorf("the listing has no digest for %s; %s", path, t1Access)
	}
	if x.size < 0 || x.size > maxHubBytes {
		return file{}, fmt.Errorf("%s: got a size of %d bytes, want at most %d", path, x.size, maxHubBytes)
	}
	return x, nil
}

const t1Access = "set HF_TOKEN to a token that may read https://huggingface.co/datasets/" + t1Repository

// withT1Cure says what to do when the hub turns a request away.
func withT1Cure(err error) error {
	status, ok := errors.AsType[*statusError](err)
	refusals := []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests}
	if ok && slices.Contains(refusals, status.code) {
		return fmt.Errorf("%w; %s", err, t1Access)
	}
	return err
}
