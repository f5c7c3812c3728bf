package homehost

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strings"

	"github.com/slipway/slipway/config"
	"github.com/slipway/slipway/internal/cloud/access"
	"github.com/slipway/slipway/internal/demo"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/wire"
	"github.com/slipway/slipway/internal/text"
)

// newDemo returns the simulated account. It is in this process, and touches no file.
func newDemo(opts Options) *clouds {
	simulated := sandbox.New(demo.Options)
	demo.Home.Stage(simulated)
	reach := access.Options{Simulator: wire.URL, Transport: wire.Transport(simulated), Debug: opts.Access.Debug}
	return newClouds(reach, config.Options{
		// The folder's name is what the screen calls the manifest.
		Dir: filepath.FromSlash("/shop"), Files: []string{"slipway.yaml"},
		Open: func(file string) (io.ReadCloser, error) {
			if opts.Examples == nil {
				return nil, errors.New("this build has no examples")
			}
			return opts.Examples.Open(path.Join("examples", demo.Home.Name, filepath.Base(file)))
		},
	}, "")
}

// simulate stands in for the plugin in the demo, where no container runs.
func (c *connection) simulate(ctx context.Context, t terminal) error {
	if f := c.req.Forward; f != nil {
		t.tell(fmt.Sprintf("simulated: in a real account, localhost:%d would now lead to %s, through %s", f.Local, f.Destination(), c.target))
		t.pause(ctx)
		return nil
	}
	c.announce(t, c.target)
	t.tell("this shell is simulated: it runs nothing, and knows only hostname, whoami and exit")
	for {
		line, err := t.ask(ctx, "simulated # ")
		command := strings.TrimSpace(line)
		if err != nil || command == "exit" {
			return nil // Ctrl+D and Ctrl+C end it too
		}
		answer, known := map[string]string{"hostname": c.target.Task, "whoami": "root"}[command]
		if !known {
			answer = text.Clean(command) + ": not in this simulated shell"
		}
		if command != "" {
			fmt.Fprint(t.out, answer+"\r\n")
		}
	}
}
