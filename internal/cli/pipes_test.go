//go:build unix

package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/slipway/slipway/config"
)

func TestARetryRereadsFilesAndRemembersPipes(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	fmt.Fprintln(writer, "tag=v2")
	_ = writer.Close()
	opts := config.Options{Dir: t.TempDir(), Cluster: "prod", Files: []string{"slipway.yaml"}, Open: new(pipeCache).open}
	opts.VarFiles = []string{fmt.Sprintf("/dev/fd/%d", reader.Fd())}
	for _, key := range []string{"first", "edited"} {
		manifest := "services: {" + key + ": {image: 'web:${tag}'}}"
		if err := os.WriteFile(filepath.Join(opts.Dir, "slipway.yaml"), []byte(manifest), 0o600); err != nil {
			t.Fatal(err)
		}
		if m, err := config.Load(t.Context(), opts); err != nil || !slices.Equal(m.Steps(), []string{"service/" + key}) {
			t.Errorf("%s load: %v, %v", key, m.Steps(), err)
		}
	}
}
