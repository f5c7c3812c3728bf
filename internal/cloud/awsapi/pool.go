// Package awsapi is how slipway calls AWS: signed in, paced to the documented buckets, batched where
// the API allows it, and with every error sorted into those that pass and those that do not.
package awsapi

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/access"
	"github.com/slipway/slipway/internal/cloud/access/awsaccess"
	"github.com/slipway/slipway/internal/cloud/pace"
	"github.com/slipway/slipway/internal/spec"
)

// Options are what a Pool needs of its owner.
type Options struct {
	Access  access.Options
	Budgets *pace.Budgets
	// Logins, if set, are shared with other pools.
	Logins *Logins
	// Note tells the operator that an optional call is denied or keeps failing.
	Note func(text string)
	// StaysOpen, if set, reports whether the owner is a watch that is left open all day. Its polling
	// then takes smaller shares of the buckets, and a denial is not taken to be for good.
	StaysOpen func() bool
}

// A Pool holds sessions: one for each profile, role and region.
type Pool struct {
	options  Options
	logins   *Logins
	sessions cloud.Cache[spec.AWS, *Session]
	// unverified holds the sessions of Connect.
	unverified cloud.Cache[spec.AWS, *Session]

	// life ends the calls that belong to no single step.
	life    context.Context
	end     context.CancelFunc
	workers sync.WaitGroup
	closing sync.Mutex
}

// NewPool returns an empty pool, which must be closed.
func NewPool(options Options) *Pool {
	p := &Pool{options: options, logins: cmp.Or(options.Logins, &Logins{})}
	p.life, p.end = context.WithCancel(context.Background())
	return p
}

// Close ends the pool's goroutines and waits for them.
func (p *Pool) Close() {
	p.closing.Lock()
	p.end()
	p.closing.Unlock()
	p.workers.Wait()
}

// spawn runs f in a goroutine that Close waits for. It reports false, and does not, once Close has
// begun: a plan or a query can outlast its run.
func (p *Pool) spawn(f func(context.Context)) bool {
	p.closing.Lock()
	defer p.closing.Unlock()
	if p.life.Err() != nil {
		return false
	}
	p.workers.Go(func() { f(p.life) })
	return true
}

// Prompt asks for the MFA code of where's profile now, if it needs one.
func (p *Pool) Prompt(ctx context.Context, where spec.AWS) error {
	if p.options.Access.MFA == nil || !awsaccess.NeedsMFA(ctx, p.options.Access, where) {
		return nil
	}
	l, err := p.login(ctx, where)
	if err == nil {
		err = l.prompt(ctx)
	}
	return awsaccess.Explain(err, where)
}

// Session signs in, once, and refuses credentials of another account than where names.
func (p *Pool) Session(ctx context.Context, r cloud.Reader, where spec.AWS) (*Session, error) {
	key := spec.AWS{Region: where.Region, Profile: where.Profile, RoleARN: where.RoleARN}
	s, err := p.sessions.Get(ctx, key, func() (*Session, error) { return p.signIn(ctx, r, key) })
	if err != nil {
		return nil, err
	}
	if where.Account != "" && where.Account != s.Account {
		return nil, fmt.Errorf("the AWS credentials are for account %s, not %s: choose another with --profile, aws.profile or aws.role_arn",
			s.Account, where.Account)
	}
	return s, nil
}

// Connect is Session without its call to STS, for a caller that may reach only the API it needs. The
// session's Account is empty. It may ask for an MFA code.
func (p *Pool) Connect(ctx context.Context, where spec.AWS) (*Session, error) {
	if err := p.Prompt(ctx, where); err != nil {
		return nil, err
	}
	key := spec.AWS{Region: where.Region, Profile: where.Profile, RoleARN: where.RoleARN}
	return p.unverified.Get(ctx, key, func() (*Session, error) {
		s, err := p.newSession(ctx, key)
		if err == nil {
			s.connect(s.cfg)
		}
		return s, err
	})
}

func (p *Pool) login(ctx context.Context, where spec.AWS) (*login, error) {
	return p.logins.profiles.Get(ctx, where.Profile, func() (*login, error) { return newLogin(ctx, p.options.Access, where) })
}

// newSession sets up the credentials, and makes no call.
func (p *Pool) newSession(ctx context.Context, where spec.AWS) (*Session, error) {
	cfg, err := awsaccess.Load(ctx, p.options.Access, spec.AWS{Region: where.Region, Profile: where.Profile})
	if err != nil {
		return nil, err
	}
	s := &Session{Region: cfg.Region, pool: p, where: where}
	if s.login, err = p.login(ctx, where); err != nil {
		return nil, err
	}
	cfg.Credentials = s.login
	if where.RoleARN != "" {
		s.role, err = p.logins.roles.Get(ctx, where, func() (*aws.CredentialsCache, error) { return awsaccess.Assume(cfg, where.RoleARN), nil })
		if err != nil {
			return nil, err
		}
		cfg.Credentials = s.role
	}
	s.cfg = cfg
	return s, nil
}

func (p *Pool) signIn(ctx context.Context, r cloud.Reader, where spec.AWS) (*Session, error) {
	s, err := p.newSession(ctx, where)
	if err != nil {
		return nil, err
	}
	if !p.logins.recall(ctx, s) {
		whoAmI := bind(s, "GetCallerIdentity", bucket{}, nil, sts.NewFromConfig(s.cfg).GetCallerIdentity)
		identity, err := whoAmI.Read(ctx, r, &sts.GetCallerIdentityInput{})
		if err != nil {
			return nil, err
		}
		s.Account, s.Identity = aws.ToString(identity.Account), aws.ToString(identity.Arn)
		p.logins.remember(ctx, s)
	}
	if s.role == nil { // a role's ARN names its account
		s.cfg.Credentials = keepToAccount(ctx, s)
	}
	s.connect(s.cfg)
	return s, nil
}
