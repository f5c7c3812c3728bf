// Package awsaccess signs in to AWS the same way for every command, and says what to do when that
// fails.
package awsaccess

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
	"github.com/aws/smithy-go/middleware"

	"github.com/slipway/slipway/internal/cloud/access"
	"github.com/slipway/slipway/internal/spec"
)

// roleSession is the longest session that every role allows. The SDK's own 15 minutes would ask
// for a second MFA code in mid-rollout.
const roleSession = time.Hour

// ErrNoRegion is the error of Load when nothing names a region.
var ErrNoRegion = errors.New("no AWS region: set aws.region in the manifest, pass --region, or set AWS_REGION")

// Load returns the configuration for where's region and profile. It makes no call itself:
// credentials are resolved by the first one. The SDK's retries are off, and its logger is silent.
// A call whose reply is empty or cut off fails with access.ErrIncompleteReply. Load's own errors
// have been through Explain.
func Load(ctx context.Context, opts access.Options, where spec.AWS) (aws.Config, error) {
	cfg, err := base(ctx, opts, where)
	if err != nil {
		return aws.Config{}, Explain(err, where)
	}
	if cfg.Region == "" {
		return aws.Config{}, ErrNoRegion
	}
	cfg.HTTPClient = opts.Client(cfg.HTTPClient)
	cfg.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	cfg.RetryMaxAttempts = 0
	return cfg, nil
}

// Assume returns the credentials of a role, which those of cfg obtain on first use.
func Assume(cfg aws.Config, roleARN string) *aws.CredentialsCache {
	return aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), roleARN,
		func(o *stscreds.AssumeRoleOptions) { o.RoleSessionName, o.Duration = "slipway", roleSession }))
}

func base(ctx context.Context, opts access.Options, where spec.AWS) (aws.Config, error) {
	apiOptions := []func(*middleware.Stack) error{rejectIncompleteReplies}
	if opts.Simulator != "" {
		return aws.Config{
			APIOptions:   apiOptions,
			Region:       cmp.Or(where.Region, "us-east-1"),
			BaseEndpoint: aws.String(opts.Simulator),
			Credentials:  credentials.NewStaticCredentialsProvider("sandbox", "sandbox", ""),
			HTTPClient:   awshttp.NewBuildableClient().WithTransportOptions(withoutProxy),
			Logger:       logging.Nop{},
		}, nil
	}
	var client access.Doer = awshttp.NewBuildableClient().WithTransportOptions(keepConnections)
	if opts.Transport != nil {
		client = access.Options{Transport: opts.Transport}.Client(client) // for the chain's own calls
	}
	chain := &chainSTS{}
	cfg, err := config.LoadDefaultConfig(ctx,
		config.WithRegion(where.Region),
		config.WithSharedConfigProfile(where.Profile),
		config.WithLogger(logging.Nop{}),
		config.WithHTTPClient(client),
		config.WithAPIOptions(apiOptions),
		config.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) {
			o.Client = roleClient{o.Client, chain}
			if o.Duration == 0 {
				o.Duration = roleSession
			}
			if opts.MFA != nil {
				o.TokenProvider = func() (string, error) { return opts.MFA(ProfileName(where)) }
			}
		}),
		config.WithWebIdentityRoleCredentialOptions(func(o *stscreds.WebIdentityRoleOptions) {
			o.Client = webIdentityClient{o.Client, chain}
		}))
	chain.endpoint = cfg.BaseEndpoint
	if profile, needed := mfaProfileOf(ctx, opts, where); needed && err == nil {
		cfg.Credentials = profile.share(cfg.Credentials)
	}
	return cfg, err
}

// ProfileName returns the profile that where leads to, whether it or the environment names it.
func ProfileName(where spec.AWS) string {
	return cmp.Or(where.Profile, os.Getenv("AWS_PROFILE"), os.Getenv("AWS_DEFAULT_PROFILE"), "default")
}

func withoutProxy(t *http.Transport) {
	keepConnections(t)
	t.Proxy = nil
}

// keepConnections spares a fleet's bursts of calls a TLS handshake each.
func keepConnections(t *http.Transport) { t.MaxIdleConnsPerHost = 64 }
