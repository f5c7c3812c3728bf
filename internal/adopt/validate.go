package adopt

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/config"
)

// validatedFiles returns the draft's files, once they load. A cloud can hold what the loader refuses, such as
// a rule from before Azure checked them; that step or rule is left out, with the loader's reason.
func (d *draft) validatedFiles(ctx context.Context) ([]file, error) {
	for {
		manifest, places := d.manifest()
		files, owners := []file{{path: manifestName, content: manifest}}, map[string]place{}
		for _, section := range d.root.children {
			for _, step := range section.children {
				for _, f := range step.files {
					files, owners[f.path] = append(files, f), place{section, step}
				}
			}
		}
		faults, err := load(ctx, files)
		if err != nil || faults == nil {
			return files, err
		}
		handled := map[*entry]bool{}
		for _, fault := range faults {
			path, line, message := splitFault(fault)
			at := owners[path]
			if path == manifestName && line >= 1 && line <= len(places) {
				at = places[line-1]
			}
			if at.entry != nil && !handled[at.entry] {
				handled[at.entry] = true
				d.fixOrLeaveOut(at, message)
			}
		}
		if len(handled) == 0 {
			return nil, fmt.Errorf("the manifest would not load, so nothing was written: %s", faults[0])
		}
	}
}

func (d *draft) fixOrLeaveOut(at place, fault string) {
	// A live definition may hold text such as {{name}} for its own use.
	if step := at.entry; step.files != nil && !step.literal && strings.Contains(fault, "literal: true") {
		step.literal = true
		step.add(&entry{key: "literal", value: "true", comment: "Its files hold text that looks like a placeholder, and is meant as it is."})
		for i := range step.files {
			step.files[i].content = unescape(step.files[i].content)
		}
		return
	}
	at.parent.children = slices.DeleteFunc(at.parent.children, func(e *entry) bool { return e == at.entry })
	d.skip(at.entry.subject, "a manifest cannot hold it as it is ("+fault+")")
}

// load returns what config.Load finds wrong with the files, in a folder that only the user can read.
func load(ctx context.Context, files []file) (faults []string, err error) {
	dir, err := os.MkdirTemp("", "slipway-init-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := writeAll(dir, files); err != nil {
		return nil, err
	}
	if _, err := config.Load(ctx, config.Options{Dir: dir}); err != nil {
		return strings.Split(err.Error(), "\n"), ctx.Err()
	}
	return nil, nil
}

// splitFault takes "path:line:column: message" apart.
func splitFault(fault string) (path string, line int, message string) {
	position, message, _ := strings.Cut(fault, ": ")
	path, position, _ = strings.Cut(position, ":")
	number, _, _ := strings.Cut(position, ":")
	line, _ = strconv.Atoi(number)
	return filepath.ToSlash(path), line, message
}
