package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"github.com/slipway/slipway/internal/text"
)

// replacements are the files that resume is given in place of the run's pipes. A journal has only
// the path of a pipe, and never its content.
type replacements struct{ files, varFiles, envFiles, states []string }

func (r *replacements) addTo(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&r.files, "file", "f", nil, "the manifest at `PATH`, if the run read it from a pipe; repeatable")
	flags.StringArrayVar(&r.varFiles, "var-file", nil, "variables from `PATH`, if the run read them from a pipe; repeatable")
	flags.StringSliceVar(&r.envFiles, "envfile", nil, "ecspresso: the env file at `PATH`, if the run read it from a pipe; repeatable")
	flags.StringArrayVar(&r.states, "tfstate", nil, "ecspresso: the Terraform state at `PATH`, if the run read it from a pipe")
}

// A fileFlag is a flag that names files: where the source keeps them, and what replaces them.
type fileFlag struct {
	name  string
	paths []*string
	given []string
}

func (s *source) fileFlags(r replacements) []fileFlag {
	pointers := func(paths []string) (to []*string) {
		for i := range paths {
			to = append(to, &paths[i])
		}
		return to
	}
	o := &s.opts
	flags := []fileFlag{
		{"--file", pointers(o.Files), r.files},
		{"--var-file", pointers(o.VarFiles), r.varFiles},
		{"--envfile", pointers(o.Ecspresso.EnvFiles), r.envFiles},
		{"--tfstate", nil, r.states},
	}
	if o.Ecspresso.TFState != "" {
		flags[len(flags)-1].paths = []*string{&o.Ecspresso.TFState}
	}
	return flags
}

// replaceFiles changes the paths that the journal gave. The journal itself keeps naming the pipes, so
// the run's origin must be taken before this.
func (s *source) replaceFiles(r replacements) (err error) {
	for _, flag := range s.fileFlags(r) {
		err = errors.Join(err, flag.replace(s.opts.Dir))
	}
	return err
}

// needed returns the paths that cannot simply be read again: pipes, and files that are gone, as a
// FIFO often is. Relative paths start in dir.
func (f fileFlag) needed(dir string) []*string {
	return slices.DeleteFunc(slices.Clone(f.paths), func(path *string) bool {
		full := within(dir, *path)
		_, err := os.Stat(full)
		return !isPipe(full) && !errors.Is(err, fs.ErrNotExist)
	})
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// replace puts the given files in the places of the needed ones, in order. A flag may also be given
// once for each of the run's files, as it was at the start.
func (f fileFlag) replace(dir string) error {
	places := f.needed(dir)
	if len(f.given) == 0 {
		return f.checkReadable(dir, places)
	}
	if len(f.given) == len(f.paths) {
		places = f.paths
	}
	if len(f.given) != len(places) {
		return fmt.Errorf("%s is given %s, and the run needs it %s: once for each pipe that it read",
			f.name, counted(len(f.given), "time"), counted(len(places), "time"))
	}
	for i, path := range f.given {
		// The run's other paths start in its own folder, which need not be this one.
		absolute, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		*places[i] = absolute
	}
	return nil
}

// checkReadable accepts a pipe that is there again under its old name, as in `cat vars | slipway
// resume`. Reading it may block, so that is announced.
func (f fileFlag) checkReadable(dir string, paths []*string) error {
	for _, path := range paths {
		full := within(dir, *path)
		if !isPipe(full) {
			continue // loading reports a missing file
		}
		info, err := os.Stat(full)
		// Unless it is redirected, standard input is a device: the terminal, or /dev/null.
		if err != nil || info.Mode()&os.ModeDevice != 0 {
			return fmt.Errorf("the run read %s, whose content is not kept; give it again with %s PATH", *path, f.name)
		}
		fmt.Fprintf(os.Stderr, "Reading %s again; to read something else, give %s PATH.\n", text.Clean(*path), f.name)
	}
	return nil
}
