// Compare gives Terraform and slipway the same work on one sandbox, and prints what each took. It
// reads memory from /proc, so it needs Linux.
//
//	micromamba create -y -p /tmp/tf -c conda-forge terraform=1.15.5 terraform-provider-aws=6.46.0
//	go run ./scripts/compare -terraform /tmp/tf
//
// Both tools see only the sandbox, on loopback, with dummy credentials and an empty home folder.
// Terraform takes its provider from the given folder and asks no registry.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/slipway/slipway/internal/sandbox"
)

// refill is how long ECS's slowest token bucket, 20 registrations at one a second, takes to fill.
const refill = 20 * time.Second

func main() {
	log.SetFlags(log.Ltime)
	prefix := flag.String("terraform", "", "the conda `FOLDER` that holds terraform and terraform-provider-aws")
	services := flag.Int("services", 50, "how many services to roll")
	flag.Parse()
	if *prefix == "" || *services < 1 || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := compare(*prefix, *services); err != nil {
		log.Fatal(err)
	}
}

func compare(prefix string, services int) error {
	ctx, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer release()
	scratch, err := os.MkdirTemp("", "slipway-compare-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	clouds := sandbox.New(sandbox.Options{})
	url, stop, err := clouds.Serve("127.0.0.1:0")
	if err != nil {
		return err
	}
	defer stop()
	b, err := newBench(ctx, clouds.AWS, url, prefix, scratch)
	if err != nil {
		return err
	}

	fmt.Printf("%s/%s, %d cores\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	if err := b.rollServices(ctx, services); err != nil {
		return err
	}
	fmt.Println()
	return b.registerFamily(ctx)
}
