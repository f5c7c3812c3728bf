package homehost

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/cloud/access/awsaccess"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/demo"
	"github.com/slipway/slipway/internal/host"
	"github.com/slipway/slipway/internal/spec"
)

// regions are those that every commercial account has. Any other can be typed.
var regions = []string{
	"us-east-1", "us-east-2", "us-west-1", "us-west-2", "ca-central-1", "sa-east-1",
	"eu-west-1", "eu-west-2", "eu-west-3", "eu-central-1", "eu-north-1",
	"ap-south-1", "ap-southeast-1", "ap-southeast-2", "ap-northeast-1", "ap-northeast-2", "ap-northeast-3",
}

// listingTime is how long the list of destinations waits for the clusters.
const listingTime = 3 * time.Second

// Destinations implements host.Host.
func (h *Host) Destinations(ctx context.Context, from host.Place) ([]host.Destination, error) {
	c := h.cloudsOf(from)
	var found []host.Destination
	add := func(kind, name string, change func(to *host.Place)) {
		to := from
		change(&to)
		found = append(found, host.Destination{Kind: kind, Name: name, Place: to})
	}
	manifest, environments := c.manifestFile(), c.environments()
	// Each environment has its own region and profile, which those of another place must not override.
	toManifest := func(environment string) func(*host.Place) {
		first := h.First()
		if from.Demo {
			first = host.Place{Demo: true}
		}
		first.Cluster, first.Environment = "", environment
		return func(to *host.Place) { *to = first }
	}
	for _, name := range environments {
		add("environment", name, toManifest(name))
	}
	if manifest != "" && len(environments) == 0 {
		add("manifest", manifest, toManifest(""))
	}

	ctx, cancel := context.WithTimeoutCause(ctx, listingTime, fmt.Errorf("no reply in %s", listingTime))
	defer cancel()
	where := c.account(ctx, from)
	clusters, region, err := c.clusters(ctx, where, awsapi.Report)
	if err != nil {
		err = fmt.Errorf("the clusters cannot be listed, so type cluster NAME to go to one: %w", err)
	}
	for _, name := range clusters {
		add("cluster", name, func(to *host.Place) { to.Cluster = name })
	}

	// Without a manifest, the clusters of the next region or account are listed afresh.
	move := func(to *host.Place) {
		if manifest == "" {
			to.Cluster = ""
		}
	}
	for _, name := range regionsFrom(from, region) {
		add("region", name, func(to *host.Place) {
			switch {
			case name == region:
			case to.Demo:
				to.Region, to.Cluster = name, demo.HomeCluster
			default:
				to.Region = name
				move(to)
			}
		})
	}
	switch {
	case h.opts.OnlyDemo:
	case from.Demo:
		add("profile", awsaccess.ProfileName(spec.AWS{Profile: h.First().Profile}), func(to *host.Place) { *to = h.First() })
	case c.reach.Simulator == "":
		for _, name := range awsaccess.Profiles() {
			add("profile", name, func(to *host.Place) {
				if name != awsaccess.ProfileName(where) {
					to.Profile = name
					move(to)
				}
			})
		}
	}
	return found, err
}

func regionsFrom(at host.Place, present string) []string {
	switch {
	case at.Demo:
		return demo.HomeRegions
	case present == "" || slices.Contains(regions, present):
		return regions
	}
	return slices.Concat([]string{present}, regions)
}
