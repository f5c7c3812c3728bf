// Package sandbox is both simulated clouds behind one HTTP endpoint.
package sandbox

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/sandbox/armsim"
	"github.com/slipway/slipway/internal/sandbox/awssim"
)

// A Sandbox is an http.Handler that answers for AWS and for Azure.
type Sandbox struct {
	AWS   *awssim.Cloud
	Azure *armsim.Cloud
}

// Options shape the two clouds.
type Options struct {
	AWS   awssim.Options
	Azure armsim.Options
}

// New returns an empty sandbox.
func New(opts Options) *Sandbox { return &Sandbox{awssim.New(opts.AWS), armsim.New(opts.Azure)} }

func (s *Sandbox) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if strings.HasPrefix(strings.ToLower(req.URL.Path), "/subscriptions/") {
		s.Azure.ServeHTTP(w, req)
	} else {
		s.AWS.ServeHTTP(w, req)
	}
}

// Serve answers on a loopback address, such as "127.0.0.1:0", until stop is called. It refuses any
// other address, since the sandbox checks no credentials.
func (s *Sandbox) Serve(address string) (url string, stop func(), err error) {
	host, port, err := net.SplitHostPort(address)
	if host == "localhost" {
		host = "127.0.0.1"
	}
	if ip, ipErr := netip.ParseAddr(host); err != nil || ipErr != nil || !ip.IsLoopback() {
		return "", nil, fmt.Errorf("the sandbox listens on loopback only, as in 127.0.0.1:4566, not on %q", address)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return "", nil, err
	}
	server := &http.Server{Handler: s, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	return "http://" + listener.Addr().String(), func() { _ = server.Close() }, nil
}

// Environment returns the NAME=VALUE pairs that point slipway, or any AWS client, at the sandbox
// at url. They also replace any real credentials in the environment.
func Environment(url string) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + url,
		// These win over the general one, so any that the shell has must go too.
		"AWS_ENDPOINT_URL_ECS=" + url,
		"AWS_ENDPOINT_URL_STS=" + url,
		"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=false",
		"AWS_REGION=" + awssim.DefaultRegion,
		"AWS_ACCESS_KEY_ID=sandbox",
		"AWS_SECRET_ACCESS_KEY=sandbox",
		"AWS_SESSION_TOKEN=",
		"AWS_EC2_METADATA_DISABLED=true",
		"AZURE_SUBSCRIPTION_ID=" + armsim.DefaultSubscription,
		"SLIPWAY_AZURE_ENDPOINT=" + url,
		"SLIPWAY_AZURE_TOKEN=sandbox",
	}
}
