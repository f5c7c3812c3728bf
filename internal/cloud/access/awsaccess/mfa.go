package awsaccess

import (
	"cmp"
	"context"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/slipway/slipway/internal/cloud/access"
	"github.com/slipway/slipway/internal/spec"
)

// NeedsMFA reports whether signing in as where says will ask for a one-time code. It reads the
// shared configuration files and nothing else.
func NeedsMFA(ctx context.Context, opts access.Options, where spec.AWS) bool {
	_, needed := mfaProfileOf(ctx, opts, where)
	return needed
}

// An mfaProfile tells apart the profiles that need a code.
type mfaProfile struct{ file, name, role, device string }

func mfaProfileOf(ctx context.Context, opts access.Options, where spec.AWS) (mfaProfile, bool) {
	if opts.Simulator != "" {
		return mfaProfile{}, false
	}
	env, err := config.NewEnvConfig()
	usesEnvironmentKeys := where.Profile == "" && env.Credentials.HasKeys()
	if err != nil || usesEnvironmentKeys {
		return mfaProfile{}, false
	}
	file := cmp.Or(env.SharedConfigFile, config.DefaultSharedConfigFilename())
	shared, err := config.LoadSharedConfigProfile(ctx, ProfileName(where), func(o *config.LoadSharedConfigOptions) {
		o.ConfigFiles = []string{file}
		o.CredentialsFiles = []string{cmp.Or(env.SharedCredentialsFile, config.DefaultSharedCredentialsFilename())}
	})
	for profile := &shared; err == nil && profile != nil; profile = profile.Source {
		if profile.MFASerial != "" && profile.RoleARN != "" {
			return mfaProfile{file, ProfileName(where), shared.RoleARN, profile.MFASerial}, true
		}
	}
	return mfaProfile{}, false
}

// mfaSessions are the process's, like the terminal that codes are typed on. A code works only once,
// so whoever signs in first, be it a look-up or the engine, does so for all.
var mfaSessions = struct {
	sync.Mutex
	of map[mfaProfile]*mfaSession
}{of: map[mfaProfile]*mfaSession{}}

type mfaSession struct {
	// turn is full while somebody reads or obtains the credentials.
	turn        chan struct{}
	credentials aws.Credentials
}

// share returns the profile's credentials, which signIn obtains unless the process has them.
func (p mfaProfile) share(signIn aws.CredentialsProvider) aws.CredentialsProviderFunc {
	mfaSessions.Lock()
	defer mfaSessions.Unlock()
	s := cmp.Or(mfaSessions.of[p], &mfaSession{turn: make(chan struct{}, 1)})
	mfaSessions.of[p] = s
	return func(ctx context.Context) (_ aws.Credentials, err error) {
		select {
		case s.turn <- struct{}{}:
			defer func() { <-s.turn }()
		case <-ctx.Done():
			return aws.Credentials{}, context.Cause(ctx)
		}
		if !s.credentials.HasKeys() || s.credentials.Expired() {
			s.credentials, err = signIn.Retrieve(ctx)
		}
		return s.credentials, err
	}
}
