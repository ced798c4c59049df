package outside

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/text/textfile"
	"github.com/tracebench/tracebench/skills"
)

const (
	builtinSkill = "builtin"
	mainFile     = "SKILL.md"
	maxSkill     = 1 << 20
)

// instructions are a skill as a model is given it.
type instructions struct {
	text string
	// digest covers every file, even those that are not text.
	digest string
}

// loadSkill reads one file alone, or a folder with all that is in it.
func loadSkill(path string) (instructions, error) {
	if path == builtinSkill {
		return readSkill(skills.Dependencies(), mainFile, nil)
	}
	info, err := os.Stat(path)
	if err != nil {
		return instructions{}, fmt.Errorf("%w: want a %s, a folder with one, or %s", err, mainFile, builtinSkill)
	}
	if !info.IsDir() {
		return readSkill(anyFile{}, path, nil)
	}
	// A root keeps a link from sending the model a file outside the folder.
	root, err := os.OpenRoot(path)
	if err != nil {
		return instructions{}, err
	}
	defer root.Close()
	var others []string
	err = fs.WalkDir(root.FS(), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		hidden := strings.HasPrefix(d.Name(), ".") || d.Name() == "__pycache__"
		if hidden && d.IsDir() {
			return fs.SkipDir
		}
		if !hidden && name != mainFile && (d.Type().IsRegular() || d.Type() == fs.ModeSymlink) {
			others = append(others, name)
		}
		return nil
	})
	if err != nil {
		return instructions{}, err
	}
	return readSkill(root.FS(), mainFile, others)
}

// anyFile opens paths as the user typed them.
type anyFile struct{}

func (anyFile) Open(name string) (fs.File, error) { return os.Open(name) }

func readSkill(files fs.FS, main string, others []string) (instructions, error) {
	var text strings.Builder
	sum := sha256.New()
	left := maxSkill
	for i, name := range slices.Concat([]string{main}, others) {
		data, err := readText(files, name, left+1)
		if err != nil {
			return instructions{}, err
		}
		left -= len(data)
		if left < 0 {
			return instructions{}, fmt.Errorf("got over %d MiB by %s, want less: a skill is sent whole with every trace",
				maxSkill>>20, name)
		}
		binary := bytes.IndexByte(data, 0) >= 0
		if !binary {
			data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		}
		switch {
		case i == 0 && (binary || len(bytes.TrimSpace(data)) == 0):
			return instructions{}, fmt.Errorf("%s is empty or not text, want instructions", name)
		case i == 0:
			name = mainFile
			text.Write(data)
		case !binary:
			fmt.Fprintf(&text, "\n\n<file path=%q>\n%s\n</file>", name, data)
		}
		fmt.Fprintf(sum, "%q %d %s", name, len(data), data)
	}
	return instructions{text.String(), fmt.Sprintf("%x", sum.Sum(nil))}, nil
}

func readText(files fs.FS, name string, limit int) ([]byte, error) {
	f, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(textfile.NewReader(f), int64(limit)))
}
