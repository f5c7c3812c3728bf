package main

import (
	"context"
	_ "embed" // Terraform's files
	"fmt"
	"log"
	"strings"

	"github.com/slipway/slipway/internal/sandbox/awssim"
)

var (
	//go:embed terraform/provider.tf
	providerTF string
	//go:embed terraform/services.tf
	servicesTF string
	//go:embed terraform/family.tf
	familyTF string
)

const (
	defaultParallelism = 10
	highParallelism    = 100
	definitions        = 10
	manifestHead       = "version: 1\nvars: {tag: v0}\naws: {region: us-east-1, cluster: prod}\n"
)

// rollServices has each tool in turn move the same services to a new image.
func (b *bench) rollServices(ctx context.Context, count int) error {
	var manifest strings.Builder
	manifest.WriteString(manifestHead + "services:\n")
	for i := range count {
		fmt.Fprintf(&manifest, "  app-%d: {image: \"example/app:${tag}\"}\n", i)
	}
	dir, err := b.project(ctx, map[string]string{
		"provider.tf": providerTF, "services.tf": servicesTF, "slipway.yaml": manifest.String(),
		"terraform.tfvars": fmt.Sprintln("services =", count),
	})
	if err != nil {
		return err
	}
	log.Printf("creating %d services with Terraform, which is not measured", count)
	b.cloud.AddCluster(awssim.DefaultCluster)
	if err := prepare(b.invocation(ctx, b.terraformAt(highParallelism), dir, "tag=v0")); err != nil {
		return err
	}

	printHeading(fmt.Sprintf("A new image for %d services, each of its own family, with 10 s rollouts", count))
	for i, c := range []tool{b.terraformAt(defaultParallelism), b.terraformAt(highParallelism), b.slipwayDeploy()} {
		tag := fmt.Sprint("v", i+1)
		if err := b.runTool(ctx, c, b.invocation(ctx, c, dir, "tag="+tag), count, func() int { return b.serving(count, tag) }); err != nil {
			return err
		}
	}
	return nil
}

// serving counts the services whose rollout of the tag has succeeded.
func (b *bench) serving(count int, tag string) (done int) {
	for i := range count {
		last := b.cloud.Service(awssim.DefaultCluster, fmt.Sprint("app-", i)).Last()
		if last.Outcome == awssim.Succeeded && b.cloud.Revision(last.Revision).Containers[0].Image == "example/app:"+tag {
			done++
		}
	}
	return done
}

// registerFamily has each tool register different definitions in one new family.
func (b *bench) registerFamily(ctx context.Context) error {
	var manifest strings.Builder
	manifest.WriteString(manifestHead + "task_definitions:\n")
	for i := range definitions {
		fmt.Fprintf(&manifest, `  job-%d:
    family: jobs-${tag}
    task_definition: {containerDefinitions: [{name: job-%[1]d, image: "example/job:${tag}", memory: 128}]}
`, i)
	}

	printHeading(fmt.Sprintf("%d definitions of one family", definitions))
	for i, c := range []tool{b.terraformAt(defaultParallelism), b.terraformAt(highParallelism), b.terraformAt(1), b.slipwayDeploy()} {
		dir, err := b.project(ctx, map[string]string{
			"provider.tf": providerTF, "family.tf": familyTF, "slipway.yaml": manifest.String(),
			"terraform.tfvars": fmt.Sprintln("definitions =", definitions),
		})
		if err != nil {
			return err
		}
		tag := fmt.Sprint("v", i+1)
		if err := b.runTool(ctx, c, b.invocation(ctx, c, dir, "tag="+tag), definitions, func() int { return b.registered("jobs-" + tag) }); err != nil {
			return err
		}
	}
	return nil
}

// registered counts the different definitions in a family.
func (b *bench) registered(family string) int {
	containers := map[string]bool{}
	for _, revision := range b.cloud.Revisions(family) {
		containers[revision.Containers[0].Name] = true
	}
	return len(containers)
}
