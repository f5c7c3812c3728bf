package awsapi_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/access"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/cloud/pace"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/sandbox/wire"
	"github.com/slipway/slipway/internal/spec"
)

func TestASessionDoesNotFollowItsProfileToAnotherAccount(t *testing.T) {
	const own, other = awssim.DefaultAccount, "999999999999"
	none := filepath.Join(t.TempDir(), "none")
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": wire.URL, "AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": none, "AWS_SHARED_CREDENTIALS_FILE": none,
		"AWS_PROFILE": "", "AWS_CA_BUNDLE": "", "AWS_ACCESS_KEY_ID": "morning", "AWS_SECRET_ACCESS_KEY": "sandbox",
	} {
		t.Setenv(name, value)
	}
	simulated := sandbox.New(sandbox.Options{})
	simulated.AWS.AddService(awssim.Service{Name: "web", Desired: 2})
	simulated.AWS.In(other, "").AddService(awssim.Service{Name: "web", Desired: 2})
	pool := awsapi.NewPool(awsapi.Options{Access: access.Options{Transport: wire.Transport(simulated)}, Budgets: &pace.Budgets{}, Note: func(string) {}})
	defer pool.Close()
	session, err := pool.Session(t.Context(), cloud.Standalone{}, spec.AWS{Region: awssim.DefaultRegion})
	if err != nil {
		t.Fatal(err)
	}
	scale := func() error {
		_, err := session.UpdateService.Send(t.Context(), &ecs.UpdateServiceInput{Cluster: new("prod"), Service: new("web"), DesiredCount: new(int32(7))})
		return err
	}

	simulated.AWS.ExpireKey("morning", 0)
	t.Setenv("AWS_ACCESS_KEY_ID", "noon"+other)
	if err := scale(); !errors.Is(err, cloud.ErrNoAccess) || !strings.Contains(err.Error(), "now for account "+other+", not "+own) {
		t.Errorf("with the keys of another account: %v", err)
	}
	t.Setenv("AWS_ACCESS_KEY_ID", "evening")
	if err := scale(); err != nil {
		t.Errorf("with new keys of its own account: %v", err)
	}
	if here, there := simulated.AWS.Service("prod", "web").Desired, simulated.AWS.In(other, "").Service("prod", "web").Desired; here != 7 || there != 2 {
		t.Errorf("the counts are %d in its own account and %d in the other; want 7 and 2", here, there)
	}
}
