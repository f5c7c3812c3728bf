package adopt

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A file is one to write. Its path is relative, with forward slashes.
type file struct {
	path    string
	content string
	// secrets names the values in it that look secret.
	secrets []string
}

func refuseExisting(dir string, paths []string) error {
	existing := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, err := os.Lstat(filepath.Join(dir, path))
		return err != nil // any other fault shows when the file is created
	})
	if len(existing) == 0 {
		return nil
	}
	return fmt.Errorf("init never overwrites a file, and found %s; nothing was written: run it in an empty folder", strings.Join(existing, ", "))
}

// writeAll writes every file or, having removed what it made, none. No link leads it out of dir.
func writeAll(dir string, files []file) (err error) {
	var paths []string
	for _, f := range files {
		paths = append(paths, f.path)
	}
	if err := refuseExisting(dir, paths); err != nil {
		return err
	}
	root, err := os.OpenRoot(filepath.Clean(dir))
	if err != nil {
		return err
	}
	defer root.Close()
	var made []string
	// Backward, so that a manifest appears only once its files are there.
	for _, f := range slices.Backward(files) {
		if folder := filepath.Dir(f.path); root.Mkdir(folder, 0o755) == nil {
			made = append(made, folder)
		}
		var created bool
		if created, err = f.create(root); created {
			made = append(made, f.path)
		}
		if err != nil {
			for _, path := range slices.Backward(made) {
				err = errors.Join(err, root.Remove(path))
			}
			return fmt.Errorf("cannot write %s, so nothing was written: %w", f.path, err)
		}
	}
	return nil
}

func (f file) create(root *os.Root) (created bool, err error) {
	mode := fs.FileMode(0o644)
	if len(f.secrets) > 0 {
		mode = 0o600
	}
	out, err := root.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return false, err
	}
	_, err = out.WriteString(f.content)
	return true, errors.Join(err, out.Close())
}
