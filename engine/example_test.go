package engine_test

import (
	"context"
	"fmt"
	"log"

	"github.com/slipway/slipway/config"
	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/clitest"
)

// A program deploys one image and acts on the verdict. To show the run as slipway does, pass it to
// ui.Show in place of the loop.
func Example() {
	url, stop := startSandbox()
	defer stop()

	// Without Simulator, the engine signs in through the standard chain.
	deployer := engine.New(engine.Options{Simulator: url})
	run, err := deployer.Start(context.Background(), engine.Request{
		Yes: true,
		Load: func(ctx context.Context) (config.Manifest, error) {
			return config.Load(ctx, config.Options{Cluster: "prod", Images: []string{"web=example/web:crash"}})
		},
	})
	if err != nil {
		log.Print(err)
		return
	}
	for e := range run.Events() {
		switch e := e.(type) {
		case *event.RevisionCreated:
			fmt.Println("registered", e.Revision)
		case *event.StepFinished:
			fmt.Println(e.Step, "ended", e.Verdict, "and serves", e.Serving)
		case *event.RunFinished:
			fmt.Println("exit code", e.ExitCode)
		}
	}
	// Output:
	// registered web:2
	// service/web ended rolled_back and serves web:1
	// exit code 3
}

// startSandbox stands in for `slipway sandbox`.
func startSandbox() (url string, stop func()) {
	clouds := sandbox.New(clitest.Quick)
	clouds.AWS.AddService(awssim.Service{Name: "web"})
	url, stop, err := clouds.Serve("127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	return url, stop
}
