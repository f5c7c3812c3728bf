package azureaccess

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/slipway/slipway/internal/cloud/access"
	"github.com/slipway/slipway/internal/sandbox/wire"
	"github.com/slipway/slipway/internal/spec"
)

func setEnv(t *testing.T, endpoint, token string) {
	t.Setenv(envSubscription, "from-env")
	t.Setenv(envEndpoint, endpoint)
	t.Setenv(envToken, token)
	// This narrows the chain to the one link that makes no call when its variables are missing.
	t.Setenv("AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential")
	t.Setenv("AZURE_TENANT_ID", "")
}

// get asks for a URL, or for a path on the session's endpoint.
func get(t *testing.T, s *Session, target string) (status int, err error) {
	client, err := arm.NewClient("test", "v1.0.0", s.Credential, s.Options)
	if err != nil {
		t.Fatal(err)
	}
	if strings.HasPrefix(target, "/") {
		target = client.Endpoint() + target
	}
	req, _ := runtime.NewRequest(t.Context(), http.MethodGet, target)
	resp, err := client.Pipeline().Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	return resp.StatusCode, nil
}

// open returns a session that has no network, and a log of the host and token of each request.
func open(t *testing.T, o access.Options, where spec.Azure) (*Session, *[]string) {
	var seen []string
	o.Transport = wire.Transport(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		seen = append(seen, req.Host+" "+req.Header.Get("Authorization"))
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	s, err := Open(o, where.Cloud)
	if err != nil {
		t.Fatal(err)
	}
	return s, &seen
}

func TestEachCloudHasItsEndpointAndNoRetries(t *testing.T) {
	setEnv(t, "", " Bearer ready\n")
	for name, host := range map[spec.AzureCloud]string{
		"": "management.azure.com", spec.AzureGovernment: "management.usgovcloudapi.net", spec.AzureChina: "management.chinacloudapi.cn",
	} {
		s, seen := open(t, access.Options{}, spec.Azure{Cloud: name})
		id, _ := Subscription(access.Options{}, spec.Azure{Cloud: name})
		if _, err := get(t, s, "/x"); err != nil || id != "from-env" || fmt.Sprint(*seen) != "["+host+" Bearer ready]" {
			t.Errorf("%q: %v, %s, %v", name, err, id, *seen)
		}
	}
}

func TestASimulatorIgnoresTheEnvironment(t *testing.T) {
	setEnv(t, "https://elsewhere.invalid", "real")
	s, seen := open(t, access.Options{Simulator: wire.URL}, spec.Azure{})
	id, _ := Subscription(access.Options{Simulator: wire.URL}, spec.Azure{})
	if _, err := get(t, s, "/x"); err != nil || id != simulatorSubscription || fmt.Sprint(*seen) != "[127.0.0.1:1 Bearer simulator]" {
		t.Errorf("%v, %s, %v", err, id, *seen)
	}
}

func TestTheTokenStaysWithItsHost(t *testing.T) {
	setEnv(t, "https://arm.invalid/", "ready")
	s, seen := open(t, access.Options{}, spec.Azure{})
	for _, link := range []string{"https://other.invalid/x", "https://arm.invalid:8443/x", "https://arm.invalid@other.invalid/x"} {
		if _, err := get(t, s, link); !errors.Is(err, ErrForeignHost) || len(*seen) > 0 {
			t.Errorf("%s: %v, %v", link, err, *seen)
		}
	}
	if _, err := get(t, s, "https://ARM.invalid:443/x"); err != nil {
		t.Errorf("the same host, spelled out: %v", err)
	}
}

func TestNoRedirectIsFollowed(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer other.Close()
	endpoint := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer endpoint.Close()
	setEnv(t, endpoint.URL, "ready")
	s, _ := Open(access.Options{}, spec.AzurePublic)
	if status, err := get(t, s, "/x"); status != http.StatusTemporaryRedirect {
		t.Errorf("%d, %v", status, err)
	}
}

func TestBadSettings(t *testing.T) {
	for _, c := range []struct{ name, value, want string }{
		{envEndpoint, "http://arm.invalid", "loopback only"},
		{envEndpoint, "http://127.0.0.1.invalid", "loopback only"},
		{envEndpoint, "arm.invalid", "plain URL"},
		{envEndpoint, "https://me:hunter2@arm.invalid", "plain URL"},
		{envToken, `{"accessToken": "hunter2"}`, "the token alone"},
		{envSubscription, " ", "--subscription"},
	} {
		setEnv(t, "", "ready")
		t.Setenv(c.name, c.value)
		_, noSubscription := Subscription(access.Options{}, spec.Azure{})
		_, noSession := Open(access.Options{}, spec.AzurePublic)
		if err := errors.Join(noSubscription, noSession); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s=%s: %v", c.name, c.value, err)
		}
	}
}

func TestSignedOut(t *testing.T) {
	setEnv(t, wire.URL, "")
	s, seen := open(t, access.Options{}, spec.Azure{})
	_, err := get(t, s, "/x")
	signIn, ok := errors.AsType[*SignInError](err)
	if !ok || !strings.HasPrefix(signIn.Error(), "not signed in to Azure: run `az login`") || len(*seen) > 0 {
		t.Errorf("%v, %v", err, *seen)
	}
	refused := &SignInError{errors.New("failed\n{\"error_description\": \"AADSTS7000222: The secret has expired. Trace ID: 1\"}")}
	if !strings.Contains(refused.Error(), "(AADSTS7000222: The secret has expired): run") {
		t.Error(refused)
	}
}

type countingCredential struct{ atomic.Int32 }

func (c *countingCredential) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: fmt.Sprint("token", c.Add(1)), ExpiresOn: time.Now().Add(time.Hour)}, nil
}

func TestClientsShareATokenUntilItIsRejected(t *testing.T) {
	var tokens []string
	s, _ := Open(access.Options{Simulator: wire.URL, Transport: wire.Transport(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if tokens = append(tokens, req.Header.Get("Authorization")); len(tokens) == 2 {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))}, spec.AzurePublic)
	s.Credential.(*sharedCredential).source = &countingCredential{}
	for range 3 {
		_, _ = get(t, s, "/x")
	}
	if got := fmt.Sprint(tokens); got != "[Bearer token1 Bearer token1 Bearer token2]" {
		t.Error(got)
	}
}
