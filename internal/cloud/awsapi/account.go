package awsapi

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/access/awsaccess"
)

// oneAccount provides a profile's keys only while they are of the session's account. A session takes
// up a sign-in that was made in another terminal, and that may have been to another account, with
// clusters and services of the same names.
type oneAccount struct {
	session *Session
	// cfg has the profile's own credentials.
	cfg aws.Config
	// accounts are by access key.
	accounts cloud.Cache[string, string]
}

// keepToAccount is for a session whose present keys are known to be of its Account.
func keepToAccount(ctx context.Context, s *Session) aws.CredentialsProvider {
	a := &oneAccount{session: s, cfg: s.cfg}
	if keys, err := a.cfg.Credentials.Retrieve(ctx); err == nil {
		_, _ = a.accounts.Get(ctx, keys.AccessKeyID, func() (string, error) { return s.Account, nil })
	}
	return a
}

// An unverifiedKeys is why a call was not sent. Its fault has been classified.
type unverifiedKeys struct{ fault error }

func (e *unverifiedKeys) Error() string { return e.fault.Error() }

// Retrieve implements aws.CredentialsProvider. It asks STS once about each new key.
func (a *oneAccount) Retrieve(ctx context.Context) (aws.Credentials, error) {
	s := a.session
	keys, err := a.cfg.Credentials.Retrieve(ctx)
	if err != nil {
		return keys, err
	}
	account, err := a.accounts.Get(ctx, keys.AccessKeyID, func() (string, error) {
		cfg := a.cfg
		cfg.Credentials = credentials.StaticCredentialsProvider{Value: keys}
		identity, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
		if err != nil {
			return "", classify("GetCallerIdentity", err, s.where)
		}
		return aws.ToString(identity.Account), nil
	})
	if err == nil && account != s.Account {
		err = NoAccess(fmt.Errorf("the AWS credentials of profile %s are now for account %s, not %s: sign in to that one again",
			awsaccess.ProfileName(s.where), account, s.Account))
	}
	if err != nil {
		return aws.Credentials{}, &unverifiedKeys{err}
	}
	return keys, nil
}
