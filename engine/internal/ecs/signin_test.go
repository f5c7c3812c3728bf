package ecs_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/config"
	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/cloud/access"
	"github.com/slipway/slipway/internal/lookup"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/sandbox/wire"
	"github.com/slipway/slipway/internal/test/enginetest"
)

const mfaRole = "arn:aws:iam::123456789012:role/admin"

// withStandardChain signs in as a user's machine would, from files. Every call, the chain's own
// included, stays in memory, and fails the test unless it is addressed to the sandbox.
func withStandardChain(t *testing.T) rig {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "") // so that it is restored
			os.Unsetenv(name)
		}
	}
	r := enginetest.New(t, sandbox.Options{AWS: awssim.Options{Latency: -1}})
	r.Engine.Simulator = ""
	r.Engine.Transport = wire.Transport(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if "http://"+req.Host != wire.URL {
			t.Errorf("a call was addressed to %s, in spite of AWS_ENDPOINT_URL", req.Host)
		}
		r.ServeHTTP(w, req)
	}))
	r.File("config", "[profile keys]\naws_access_key_id = test\naws_secret_access_key = test\n"+
		"[profile admin]\nsource_profile = keys\nrole_arn = "+mfaRole+"\nmfa_serial = arn:aws:iam::123456789012:mfa/device\n")
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(r.Config.Dir, "config"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(r.Config.Dir, "none"))
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_ENDPOINT_URL", wire.URL)
	r.AWS.AddService(awssim.Service{Name: "web"})
	r.AWS.RequireMFA(mfaRole, "123456")
	return rig{r, t}
}

func TestEachWayNotToBeSignedInSaysWhatToDo(t *testing.T) {
	r := withStandardChain(t)
	for where, want := range map[string]string{
		"profile: keys":                     "no AWS region: set aws.region",
		"region: us-east-1":                 "no AWS credentials: set AWS_PROFILE",
		"region: us-east-1, profile: typo":  `there is no AWS profile "typo"`,
		"region: us-east-1, profile: admin": "needs an MFA code",
		"region: us-east-1, profile: keys, role_arn: '" + mfaRole + "'": "cannot assume the AWS role",
	} {
		r.Manifest("aws: {cluster: prod, " + where + "}\nservices: {web: {}}")
		out := r.Deploy()
		out.WantRefusal(want)
		lacks(t, out.String(), "operation error")
	}
}

func TestAnMFACodeIsAskedForOnceAndBeforeTheRunStarts(t *testing.T) {
	r := withStandardChain(t)
	r.AWS.In("", "eu-west-1").AddService(awssim.Service{Name: "far"})
	r.Manifest("aws: {cluster: prod, region: us-east-1, profile: admin}\nservices: {web: {}, far: {aws: {region: eu-west-1}}}")
	asked := make(chan string, 10)
	r.Engine.MFA = func(profile string) (string, error) {
		asked <- profile
		return "123456", nil
	}
	out := r.Start(engine.Request{Yes: true})
	equal(t, "prompts before the run", len(asked), 1)
	out.Wait().WantExit(0).Want("service/far", event.Unchanged)
	equal(t, "prompts", len(asked), 1)
	equal(t, "profile", <-asked, "admin")
}

func TestLookUpsAndTheEngineShareOneMFACode(t *testing.T) {
	r := withStandardChain(t)
	r.Manifest("aws: {cluster: prod, region: us-east-1, profile: admin}\nservices: {web: {}}")
	prompts := 0
	r.Engine.MFA = func(string) (string, error) {
		prompts++
		return "123456", nil
	}
	look := lookup.New(access.Options{Transport: r.Engine.Transport, MFA: r.Engine.MFA})
	for _, region := range []string{"us-east-1", "eu-west-1"} {
		r.AWS.In("", region).PutParameter("/tag", "String", "v2")
		if _, err := look(t.Context(), config.Lookup{Kind: config.LookupParameter, Name: "/tag", Region: region, Profile: "admin"}); err != nil {
			t.Fatal(err)
		}
	}
	r.Deploy().WantExit(0)
	equal(t, "prompts", prompts, 1)
}

func TestAWrongMFACodeIsNotBlamedOnTheTrustPolicy(t *testing.T) {
	r := withStandardChain(t)
	r.Manifest("aws: {cluster: prod, region: us-east-1, profile: admin}\nservices: {web: {}}")
	r.Engine.MFA = func(string) (string, error) { return "654321", nil }
	r.Deploy().WantRefusal(`refused the MFA code for profile "admin"`)
}
