package fileset

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type texts = map[string]string

var (
	older = texts{"same": "1", "changed": "old", "gone": "old", "sub/changed": "old", "sub/gone": "old"}
	newer = texts{"same": "1", "changed": "new", "added": "new", "sub/changed": "new", "deep/added": "new"}
)

func setOf(files texts) Set {
	s := Set{Kind: Suite, Files: map[string][]byte{}}
	for name, text := range files {
		s.Files[name] = []byte(text)
	}
	return s
}

func write(dir string, s Set, opts Options) error {
	return Update(dir, func() (Change, error) { return s.Plan(dir, opts) })
}

// load returns the set in dir, and the names of the package's own files.
func load(t *testing.T, dir string) (files texts, own []string) {
	files = texts{}
	visit := func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if strings.HasPrefix(entry.Name(), Prefix) {
			own = append(own, name)
			return nil
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	}
	require.NoError(t, Read(dir, func() error { return fs.WalkDir(os.DirFS(dir), ".", visit) }))
	return files, own
}

func put(t *testing.T, dir, name, text string) {
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
}

// TestMain lets a child write the newer set, and kill itself before a given step.
func TestMain(m *testing.M) {
	left, err := strconv.Atoi(os.Getenv("FILESET_STEPS"))
	if err != nil {
		os.Exit(m.Run())
	}
	beforeStep = func() {
		if left == 0 {
			self, _ := os.FindProcess(os.Getpid())
			_ = self.Kill()
			select {}
		}
		left--
	}
	if err := write(os.Args[1], setOf(newer), Options{}); err != nil {
		panic(err)
	}
}

// killedAt reports whether a writer of the newer set had more steps than these.
func killedAt(t *testing.T, dir string, steps int) bool {
	child := exec.Command(os.Args[0], dir)
	child.Env = append(os.Environ(), "FILESET_STEPS="+strconv.Itoa(steps))
	out, err := child.CombinedOutput()
	require.NotContains(t, string(out), "panic")
	return err != nil
}

func TestKillAtEachStepLeavesOneWholeSet(t *testing.T) {
	seen := map[string]int{}
	for steps, killed := 0, true; killed; steps++ {
		dir := t.TempDir()
		require.NoError(t, write(dir, setOf(older), Options{}))
		killed = killedAt(t, dir, steps)
		files, _ := load(t, dir)
		require.Contains(t, []texts{older, newer}, files, "step %d", steps)
		seen[files["changed"]]++

		// The manifest is of the same set, and the next writer leaves no litter.
		require.NoError(t, write(dir, setOf(older), Options{}), "step %d", steps)
		files, own := load(t, dir)
		require.Equal(t, older, files)
		require.Equal(t, []string{Suite.manifestName()}, own, "step %d", steps)
	}
	assert.Greater(t, seen["old"], len(newer))
	assert.Greater(t, seen["new"], len(newer))
}

// committed returns a folder whose writer died before it moved any file.
func committed(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, write(dir, setOf(older), Options{}))
	change, err := setOf(newer).Plan(dir, Options{})
	require.NoError(t, err)
	require.NoError(t, commit(dir, change))
	return dir
}

func TestKillWhileFinishingLeavesTheNewSet(t *testing.T) {
	for steps, killed := 0, true; killed; steps++ {
		dir := committed(t)
		killed = killedAt(t, dir, steps)
		files, _ := load(t, dir)
		require.Equal(t, newer, files, "step %d", steps)
	}
}

func TestEditAfterAKillIsKept(t *testing.T) {
	dir := committed(t)
	put(t, dir, "changed", "mine")
	put(t, dir, "gone", "mine")
	require.NoError(t, Settle(dir))
	assert.FileExists(t, filepath.Join(dir, "added"))
	files, _ := load(t, dir)
	assert.Subset(t, files, texts{"changed": "mine", "gone": "mine", "sub/changed": "new"})
}

func TestTwoWritersAndAReader(t *testing.T) {
	const rounds = 25
	dir := t.TempDir()
	require.NoError(t, write(dir, setOf(older), Options{}))
	var writers sync.WaitGroup
	defer writers.Wait()
	for _, files := range []texts{older, newer} {
		writers.Go(func() {
			for range rounds {
				assert.NoError(t, write(dir, setOf(files), Options{}))
			}
		})
	}
	for range 8 * rounds {
		files, _ := load(t, dir)
		require.Contains(t, []texts{older, newer}, files)
	}
}

func TestReadingWritesNothing(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, "a", "1")
	require.NoError(t, os.Chmod(dir, 0o500))
	t.Cleanup(func() { _ = os.Chmod(dir, 0o700) })
	files, own := load(t, dir)
	assert.Equal(t, texts{"a": "1"}, files)
	assert.Empty(t, own)
}

func TestWorkIsLostOnlyByForce(t *testing.T) {
	for _, name := range []string{"same", "changed", "gone", "added"} {
		dir := t.TempDir()
		require.NoError(t, write(dir, setOf(older), Options{}))
		put(t, dir, name, "mine")
		put(t, dir, "notes", "mine")
		before, _ := load(t, dir)
		require.ErrorContains(t, write(dir, setOf(newer), Options{}), filepath.Join(dir, name))
		after, _ := load(t, dir)
		require.Equal(t, before, after)

		require.NoError(t, write(dir, setOf(newer), Options{Force: true}))
		after, _ = load(t, dir)
		assert.Equal(t, "mine", after["notes"])
		delete(after, "notes")
		assert.Equal(t, newer, after)
	}
}

func TestLineEndingsAreNoEdit(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, write(dir, setOf(texts{"a": "1\n"}), Options{}))
	put(t, dir, "a", "1\r\n")
	assert.NoError(t, write(dir, setOf(texts{"a": "2\n"}), Options{}))
}

func TestGuardsAreLostOnlyByForce(t *testing.T) {
	guarded := func(name, text, policy string, rules ...string) Set {
		s := setOf(texts{name: text})
		s.Policy = policy
		s.Guards = map[string][]string{name: rules}
		return s
	}
	for _, c := range []struct {
		next Set
		lost bool
	}{
		{guarded("a", "2", "shop", "paid", "read", "more"), false},
		{guarded("renamed", "2", "shop", "paid"), false},
		{guarded("a", "2", "shop", "read"), true},
		{guarded("a", "2", "other", "paid", "read"), true},
		{guarded("a", "2", ""), true},
		{guarded("renamed", "2", ""), true},
	} {
		dir := t.TempDir()
		require.NoError(t, write(dir, guarded("a", "1", "shop", "paid", "read"), Options{}))
		err := write(dir, c.next, Options{})
		assert.Equal(t, c.lost, err != nil, "%+v: %v", c.next, err)
	}
}

func TestBadRecordsChangeNothing(t *testing.T) {
	const head = `{"format": "tracebench-manifest", "version": `
	for _, c := range [][3]string{
		{Suite.manifestName(), head + `2}`, "version 2, want"},
		{Suite.manifestName(), "<<<<<<< HEAD", "restore it"},
		{Suite.manifestName(), head + `1, "files": {"../a": {}}}`, "inside the folder"},
		{journalName, `{"version": 1, "steps": [{"name": "../a", "remove": true}]}`, "inside the folder"},
	} {
		dir := t.TempDir()
		put(t, dir, c[0], c[1])
		assert.ErrorContains(t, write(dir, setOf(newer), Options{Force: true}), c[2])
		assert.NoFileExists(t, filepath.Join(dir, "added"))
	}
}

func TestLinksAreFollowed(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	put(t, outside, "real", "old")
	for _, name := range []string{"a", "b"} {
		require.NoError(t, os.Symlink(filepath.Join(outside, "real"), filepath.Join(dir, name)))
	}
	assert.ErrorContains(t, write(dir, setOf(texts{"a": "1", "b": "2"}), Options{Force: true}), "links to one file")
	require.NoError(t, write(dir, setOf(texts{"a": "1"}), Options{Force: true}))
	files, _ := load(t, outside)
	assert.Equal(t, texts{"real": "1"}, files)
}
