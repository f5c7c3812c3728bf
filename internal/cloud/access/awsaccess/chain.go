package awsaccess

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// chainSTS sends the credential chain's STS calls where all others go. The SDK builds the chain
// before it reads AWS_ENDPOINT_URL, so a profile's role would be asked of the real AWS even when
// everything else is pointed at a sandbox.
type chainSTS struct{ endpoint *string }

func (c *chainSTS) redirect(o *sts.Options) { o.BaseEndpoint = cmp.Or(o.BaseEndpoint, c.endpoint) }

type roleClient struct {
	next stscreds.AssumeRoleAPIClient
	*chainSTS
}

func (c roleClient) AssumeRole(ctx context.Context, in *sts.AssumeRoleInput, opts ...func(*sts.Options)) (*sts.AssumeRoleOutput, error) {
	return c.next.AssumeRole(ctx, in, append(opts, c.redirect)...)
}

type webIdentityClient struct {
	next stscreds.AssumeRoleWithWebIdentityAPIClient
	*chainSTS
}

func (c webIdentityClient) AssumeRoleWithWebIdentity(ctx context.Context, in *sts.AssumeRoleWithWebIdentityInput, opts ...func(*sts.Options),
) (*sts.AssumeRoleWithWebIdentityOutput, error) {
	return c.next.AssumeRoleWithWebIdentity(ctx, in, append(opts, c.redirect)...)
}
