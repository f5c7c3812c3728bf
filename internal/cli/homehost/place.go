package homehost

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/slipway/slipway/config"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/access/awsaccess"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/host"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/text"
)

// First implements host.Host.
func (h *Host) First() host.Place {
	if h.opts.OnlyDemo {
		return host.Place{Demo: true}
	}
	given := h.opts.Source
	first := host.Place{Environment: given.Environment, Region: given.Region, Profile: given.Profile}
	if h.real.skipsManifest() {
		first.Cluster = given.Cluster
	}
	return first
}

// skipsManifest reports whether the command line has --cluster without -f.
func (c *clouds) skipsManifest() bool { return !c.source.ReadsFiles() }

// manifestFile returns the first file that the place without a cluster is read from, or "".
func (c *clouds) manifestFile() string {
	if len(c.source.Files) > 0 {
		return c.source.Files[0]
	}
	for _, file := range spec.ManifestFiles {
		if _, err := os.Stat(filepath.Join(c.source.Dir, file)); err == nil {
			return file
		}
	}
	return ""
}

// manifestSource returns how to load the manifest with a place's environment, region and profile.
func (c *clouds) manifestSource(at host.Place) config.Options {
	source := c.source
	if c.skipsManifest() {
		source.Cluster = ""
	}
	source.Environment, source.Region, source.Profile, source.Lenient = at.Environment, at.Region, at.Profile, true
	source.NoProfile = source.NoProfile && at.Profile == ""
	return source
}

// source returns how to load a place.
func (h *Host) source(ctx context.Context, at host.Place) config.Options {
	c := h.cloudsOf(at)
	source := c.manifestSource(at)
	if at.Cluster != "" {
		where := c.account(ctx, at)
		source = config.Options{
			Dir: source.Dir, Cluster: at.Cluster, Region: where.Region, Profile: where.Profile, Account: source.Account, Lenient: true,
		}
	}
	return source
}

// account says where the clusters of a place are. What the place leaves open is as for the manifest's
// first step on AWS, so that going from a manifest to a cluster stays in its region and with its profile.
func (c *clouds) account(ctx context.Context, at host.Place) spec.AWS {
	where := spec.AWS{Region: at.Region, Profile: at.Profile}
	if c.skipsManifest() || c.manifestFile() == "" {
		return where
	}
	// A manifest that cannot be read leaves them to the environment.
	if m, err := load(ctx, c.manifestSource(at)); err == nil {
		if i := slices.IndexFunc(m.Steps, func(s *spec.Step) bool { return s.Kind.OnAWS() }); i >= 0 {
			where.Region, where.Profile = cmp.Or(at.Region, m.Steps[i].AWS.Region), cmp.Or(at.Profile, m.Steps[i].AWS.Profile)
		}
	}
	return where
}

func load(ctx context.Context, source config.Options) (*spec.Manifest, error) {
	loaded, err := config.Load(ctx, source)
	return spec.Open(spec.Sealed(loaded)), err
}

// settle fills in what a place leaves open: a manifest's environment, or without a manifest the cluster.
func (h *Host) settle(ctx context.Context, at host.Place) (host.Place, error) {
	if h.opts.OnlyDemo {
		at.Demo, at.Profile = true, ""
	}
	c := h.cloudsOf(at)
	switch {
	case at.Cluster != "":
		return at, nil
	case c.manifestFile() != "":
		return c.settleEnvironment(at)
	}
	return c.settleCluster(ctx, at)
}

// environments returns none for a manifest that cannot be read, which a load of it then explains.
func (c *clouds) environments() []string {
	if c.manifestFile() == "" {
		return nil
	}
	names, _ := config.Environments(c.manifestSource(host.Place{}))
	return names
}

func (c *clouds) settleEnvironment(at host.Place) (host.Place, error) {
	names := c.environments()
	if len(names) == 0 {
		return at, nil
	}
	wanted := cmp.Or(at.Environment, c.source.DefaultEnvironment)
	if wanted == "" && len(names) == 1 {
		wanted = names[0]
	}
	if !slices.Contains(names, wanted) {
		return at, fmt.Errorf("%w: the manifest has the environments %s", host.ErrChoose, text.Some(names, text.ManyNames))
	}
	at.Environment = wanted
	return at, nil
}

func (c *clouds) settleCluster(ctx context.Context, at host.Place) (host.Place, error) {
	names, region, err := c.clusters(ctx, c.account(ctx, at), awsapi.Required)
	switch {
	case errors.Is(err, awsaccess.ErrNoRegion):
		return at, errors.New("no AWS region is set: press : and choose one, or start slipway with --region, or set AWS_REGION")
	case awsapi.Denied(err):
		return at, fmt.Errorf("%w\nTo do without it, press : and type cluster NAME, or start slipway with --cluster NAME", err)
	case err != nil:
		return at, err
	case len(names) == 0:
		return at, fmt.Errorf("there is no ECS cluster in %s for profile %s, and no slipway.yaml here: "+
			"press : to go to another region or profile, or start slipway with --region, --profile or -f", region, awsaccess.ProfileName(spec.AWS{Profile: at.Profile}))
	case len(names) > 1:
		return at, fmt.Errorf("%w: %s has the clusters %s", host.ErrChoose, region, text.Some(names, text.ManyNames))
	}
	at.Cluster = names[0]
	return at, nil
}

// clusters returns the region even if they cannot be listed, unless there is none.
func (c *clouds) clusters(ctx context.Context, where spec.AWS, effort awsapi.Effort) (names []string, region string, err error) {
	pool := c.newPool()
	defer pool.Close()
	session, err := pool.Connect(ctx, where)
	if err != nil {
		return nil, where.Region, err
	}
	names, err = session.ClusterNames(ctx, cloud.Standalone{}, effort)
	return names, session.Region, err
}
