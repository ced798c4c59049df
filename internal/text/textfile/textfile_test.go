package textfile

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReadGivesUTF8UpToOneBytePastTheLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.txt")
	for _, saved := range []string{"éab", "\ufefféab", "\xff\xfe\xe9\x00a\x00b\x00", "\xfe\xff\x00\xe9\x00a\x00b"} {
		require.NoError(t, os.WriteFile(path, []byte(saved), 0o600))
		for limit, want := range map[int64]string{NoLimit: "éab", 2: "éa"} {
			got, err := Read(path, limit)
			require.NoError(t, err)
			require.Equal(t, want, string(got))
		}
	}
}
