package doctor

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/slipway/slipway/config"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/access"
	"github.com/slipway/slipway/internal/cloud/access/awsaccess"
	"github.com/slipway/slipway/internal/lookup"
	"github.com/slipway/slipway/internal/permission"
	"github.com/slipway/slipway/internal/spec"
)

// A recorder makes a load's look-ups, and keeps how each went.
type recorder struct {
	lookUp func(context.Context, config.Lookup) (string, error)

	mu   sync.Mutex
	made []madeLookup
	// secrets stand in for the manifest's, should it not load.
	secrets []string
}

func newRecorder(opts access.Options) *recorder { return &recorder{lookUp: lookup.New(opts)} }

func (r *recorder) ask(ctx context.Context, q config.Lookup) (string, error) {
	answer, err := r.lookUp(ctx, q)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.made = append(r.made, madeLookup{q, err})
	if q.Kind == config.LookupParameter {
		r.secrets = append(r.secrets, answer)
	}
	return answer, err
}

type madeLookup struct {
	config.Lookup
	err error
}

// blocked reports whether the look-up failed for want of a permission or of credentials.
func (l madeLookup) blocked() bool {
	return awsaccess.Denied(l.err) || errors.Is(l.err, cloud.ErrNoAccess)
}

func (l madeLookup) where() spec.AWS {
	return spec.AWS{Region: l.Region, Profile: l.Profile, RoleARN: l.RoleARN}
}

// need returns the look-up's feature, and the resource that it reads.
func (l madeLookup) need(t *target) (*permission.Feature, string) {
	arn := func(service, resource string) string {
		if strings.HasPrefix(l.Name, "arn:") {
			return l.Name
		}
		return strings.Join([]string{"arn", t.partition(), service, cmp.Or(t.region(), "*"), cmp.Or(t.account(), "*"), resource}, ":")
	}
	switch l.Kind {
	case config.LookupParameter:
		name, _, _ := strings.Cut(l.Name, ":") // without its version or label
		return permission.Parameters, arn("ssm", "parameter/"+strings.TrimPrefix(name, "/"))
	case config.LookupSecretARN:
		return permission.Secrets, arn("secretsmanager", "secret:"+l.Name+"-??????")
	case config.LookupStackOutput:
		return permission.StackOutputs, arn("cloudformation", "stack/"+l.Name+"/*")
	case config.LookupStackExport:
		return permission.StackExports, "*"
	default:
		return permission.States, "arn:" + t.partition() + ":s3:::" + l.Name + "/" + l.Key
	}
}
