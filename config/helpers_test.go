package config

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/slipway/slipway/internal/spec"
)

type fileSet map[string]string

const (
	inCluster = "aws: {cluster: prod}\n"
	inGroup   = "azure: {resource_group: shop}\n"
)

func (f fileSet) write(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range f {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func fakeEnv(values map[string]string) func(string) (string, bool) {
	return func(name string) (string, bool) {
		value, ok := values[name]
		return value, ok
	}
}

func (f fileSet) try(t testing.TB, opts Options) (*spec.Manifest, error) {
	t.Helper()
	opts.Dir = f.write(t)
	if opts.LookupEnv == nil {
		opts.LookupEnv = fakeEnv(nil)
	}
	m, err := Load(t.Context(), opts)
	return m.open(), err
}

func (f fileSet) load(t testing.TB, opts Options) *spec.Manifest {
	t.Helper()
	m, err := f.try(t, opts)
	if err != nil {
		t.Fatalf("refused:\n%v", err)
	}
	return m
}

// refused checks that there is one line of error for each of want, which holds it.
func (f fileSet) refused(t *testing.T, opts Options, want ...string) string {
	t.Helper()
	_, err := f.try(t, opts)
	if err == nil {
		t.Fatalf("accepted; want %q", want)
	}
	wantLines(t, strings.Split(filepath.ToSlash(err.Error()), "\n"), want...)
	return err.Error()
}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	ok := len(got) == len(want)
	for i := 0; ok && i < len(got); i++ {
		ok = strings.Contains(got[i], want[i])
	}
	if !ok {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func yamlManifest(text string) fileSet { return fileSet{"slipway.yaml": text} }

type reporter interface {
	Helper()
	Errorf(string, ...any)
}

func wantSame(t reporter, got, want any) {
	t.Helper()
	documents := cmp.Transformer("json", func(raw json.RawMessage) (v any) {
		if raw != nil && json.Unmarshal(raw, &v) != nil {
			t.Errorf("not JSON: %s", raw)
		}
		return v
	})
	if diff := cmp.Diff(want, got, cmpopts.IgnoreTypes(spec.Position{}, spec.Declared{}), documents); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
