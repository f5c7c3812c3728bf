package awsapi

import (
	"context"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/spec"
)

// Logins are the sign-ins that outlive a pool. Pools that share them must have the same Access. The
// zero value holds none.
type Logins struct {
	profiles cloud.Cache[string, *login]
	roles    cloud.Cache[spec.AWS, *aws.CredentialsCache]
	// callers maps each spec.AWS to its caller.
	callers sync.Map
}

// A caller is what STS said of an access key.
type caller struct{ accessKey, account, identity string }

// recall fills in who a session is, if STS has said so of the very key that it has now. A profile
// can come to mean another account.
func (l *Logins) recall(ctx context.Context, s *Session) bool {
	found, _ := l.callers.Load(s.where)
	known, ok := found.(caller)
	if !ok {
		return false
	}
	keys, err := s.cfg.Credentials.Retrieve(ctx)
	if err != nil || keys.AccessKeyID != known.accessKey {
		return false
	}
	s.Account, s.Identity = known.account, known.identity
	return true
}

// remember is for a session that STS has just answered.
func (l *Logins) remember(ctx context.Context, s *Session) {
	if keys, err := s.cfg.Credentials.Retrieve(ctx); err == nil {
		l.callers.Store(s.where, caller{keys.AccessKeyID, s.Account, s.Identity})
	}
}
