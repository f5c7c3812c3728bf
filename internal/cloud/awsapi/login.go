package awsapi

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/slipway/slipway/internal/cloud/access"
	"github.com/slipway/slipway/internal/cloud/access/awsaccess"
	"github.com/slipway/slipway/internal/spec"
)

// A login is the credentials of one profile. Its regions and roles share it.
type login struct {
	opts    access.Options
	where   spec.AWS
	current atomic.Pointer[aws.Config]
	// prompting is set while a code may be asked for: later, a console has the terminal.
	prompting atomic.Bool
}

func newLogin(ctx context.Context, opts access.Options, where spec.AWS) (*login, error) {
	l := &login{opts: opts, where: spec.AWS{Region: where.Region, Profile: where.Profile}}
	if ask := opts.MFA; ask != nil {
		l.opts.MFA = func(profile string) (string, error) {
			if !l.prompting.Load() {
				return "", errors.New("it needs a new MFA code: start slipway again or, on the home screen, press : and choose the place again")
			}
			return ask(profile)
		}
	}
	cfg, err := awsaccess.Load(ctx, l.opts, l.where)
	l.current.Store(&cfg)
	return l, err
}

// prompt signs in now, asking for an MFA code if it must.
func (l *login) prompt(ctx context.Context) error {
	l.prompting.Store(true)
	defer l.prompting.Store(false)
	_, err := l.Retrieve(ctx)
	return err
}

// Retrieve implements aws.CredentialsProvider.
func (l *login) Retrieve(ctx context.Context) (aws.Credentials, error) {
	return l.current.Load().Credentials.Retrieve(ctx)
}

// renew reads the credential chain again, which finds a sign-in made in another terminal, unless
// somebody has done so since refused was current.
func (l *login) renew(ctx context.Context, refused *aws.Config) {
	if l.current.Load() != refused {
		return
	}
	if cfg, err := awsaccess.Load(ctx, l.opts, l.where); err == nil {
		l.current.CompareAndSwap(refused, &cfg)
	}
}
