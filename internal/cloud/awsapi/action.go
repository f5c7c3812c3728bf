package awsapi

import (
	"context"

	"golang.org/x/time/rate"

	"github.com/slipway/slipway/internal/cloud"
)

// An Action is one operation of an AWS API.
type Action[In, Out any] struct {
	session *Session
	name    string
	bucket  bucket
	region  string
	call    func(context.Context, *In) (*Out, error)
	// feature is set for an action that a deployment can do without.
	feature *feature
	// share, if set, holds routine polling to a part of the bucket.
	share *rate.Limiter
}

func bind[In, Out, Options any](s *Session, name string, b bucket, f *feature,
	call func(context.Context, *In, ...func(*Options)) (*Out, error),
) Action[In, Out] {
	return Action[In, Out]{
		session: s, name: name, bucket: b, region: s.Region, feature: f,
		call: func(ctx context.Context, in *In) (*Out, error) { return call(ctx, in) },
	}
}

// newShare returns the part of a bucket that polling may use, which leaves the rest to writes and to
// other people. That is a half or, in a session that stays open, a tenth: with that of AwaitTenth,
// and the calls that nothing holds back, it stays within a quarter.
func (s *Session) newShare(b bucket) *rate.Limiter {
	parts := 2
	switch {
	case s.staysOpen() && b == serviceReads:
		parts = 5 // all its polling has this one share
	case s.staysOpen():
		parts = 10
	}
	return rate.NewLimiter(rate.Limit(b.perSecond/float64(parts)), b.burst/parts)
}

// Op describes the action to the engine.
func (a *Action[In, Out]) Op() cloud.Op {
	// Looking through a family precedes each registration, so the first steps must get to do all
	// of theirs before the last steps do any.
	return cloud.Op{Name: a.name, Budget: a.session.budget(a.bucket, a.region), InOrder: a.bucket == definitionReads}
}

// Send makes one attempt, and a second with fresh credentials if AWS refused the first one's. A
// fault that will pass is a *cloud.Retry.
func (a *Action[In, Out]) Send(ctx context.Context, in *In) (*Out, error) {
	s := a.session
	used := s.login.current.Load()
	out, err := a.call(ctx, in)
	if needsOtherKeys(err) && ctx.Err() == nil {
		s.login.renew(ctx, used)
		if s.role != nil {
			s.role.Invalidate()
		}
		out, err = a.call(ctx, in)
	}
	return out, classify(a.name, err, s.where)
}

// Read makes the call until it succeeds or fails for good.
func (a *Action[In, Out]) Read(ctx context.Context, r cloud.Reader, in *In) (*Out, error) {
	return a.read(ctx, r, a.Op(), in)
}

func (a *Action[In, Out]) read(ctx context.Context, r cloud.Reader, op cloud.Op, in *In) (out *Out, err error) {
	err = r.Read(ctx, op, func(ctx context.Context) (err error) {
		out, err = a.Send(ctx, in)
		return err
	})
	return out, err
}
