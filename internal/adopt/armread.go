package adopt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/slipway/slipway/internal/cloud/access/azureaccess"
)

// networkVersion is an api-version that every Azure cloud serves, and that has all the fields below.
const networkVersion = "2023-09-01"

// A resource has the fields that a manifest can speak of, for every type that init reads.
type resource struct {
	ID, Name, Location string
	SKU                struct{ Name string }
	Properties         struct {
		ProvisioningState string

		SecurityRules []namedRule

		AddressSpace struct{ AddressPrefixes []string }
		Subnets      []resource

		AddressPrefix        string
		AddressPrefixes      []string
		NetworkSecurityGroup link

		PublicIPAllocationMethod string
		DNSSettings              struct{ DomainNameLabel string }

		IPConfigurations []struct {
			Properties struct{ Subnet, PublicIPAddress link }
		}
		PrivateEndpoint, PrivateLinkService link
		HostedWorkloads                     []string
	}
}

type link struct{ ID string }

type namedRule struct {
	Name       string
	Properties rule
}

type rule struct {
	Priority                                 int
	Direction, Access, Protocol, Description string

	SourceAddressPrefix, DestinationAddressPrefix     string
	SourceAddressPrefixes, DestinationAddressPrefixes []string
	SourcePortRange, DestinationPortRange             string
	SourcePortRanges, DestinationPortRanges           []string

	SourceApplicationSecurityGroups, DestinationApplicationSecurityGroups []link
}

// A lister reads the network resources of one resource group.
type lister struct {
	pipeline           runtime.Pipeline
	subscription, base string
}

func newLister(session *azureaccess.Session, group string) (lister, error) {
	// No screen shows a wait here, so the SDK's own retries serve; they honour Retry-After.
	options := *session.Options
	options.Retry = policy.RetryOptions{MaxRetries: 6, TryTimeout: 30 * time.Second, RetryDelay: 300 * time.Millisecond, MaxRetryDelay: 2 * time.Minute}
	options.Retry.ShouldRetry = worthRetrying
	client, err := arm.NewClient("adopt", "v1.0.0", session.Credential, &options)
	if err != nil {
		return lister{}, err
	}
	return lister{client.Pipeline(), session.Subscription, fmt.Sprintf("%s/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Network/",
		client.Endpoint(), url.PathEscape(session.Subscription), url.PathEscape(group))}, nil
}

func worthRetrying(resp *http.Response, err error) bool {
	if err != nil {
		return !errors.Is(err, azureaccess.ErrForeignHost)
	}
	return resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode == http.StatusRequestTimeout || resp.StatusCode >= 500
}

// list returns every resource of a type, in the order of their names.
func (l lister) list(ctx context.Context, resourceType string) ([]resource, error) {
	var all []resource
	for next := l.base + resourceType + "?api-version=" + networkVersion; next != ""; {
		p, err := l.get(ctx, next)
		if signIn, ok := errors.AsType[*azureaccess.SignInError](err); ok {
			return nil, signIn
		}
		if p.Error.Code == "ResourceGroupNotFound" {
			return nil, fmt.Errorf("there is none in subscription %s; check its name and --subscription", l.subscription)
		}
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", resourceType, err)
		}
		all, next = append(all, p.Value...), p.NextLink
	}
	slices.SortFunc(all, byName)
	return slices.CompactFunc(all, func(a, b resource) bool { return a.ID == b.ID }), nil
}

func byName(a, b resource) int { return strings.Compare(a.Name, b.Name) }

type page struct {
	Value    []resource
	NextLink string
	Error    struct{ Code, Message string }
}

func (l lister) get(ctx context.Context, address string) (p page, err error) {
	req, err := runtime.NewRequest(ctx, http.MethodGet, address)
	if err != nil {
		return p, err
	}
	resp, err := l.pipeline.Do(req)
	if err != nil {
		return p, err
	}
	defer resp.Body.Close()
	err = json.NewDecoder(resp.Body).Decode(&p)
	if resp.StatusCode != http.StatusOK {
		return p, fmt.Errorf("%s (%s)", cmp.Or(p.Error.Message, "Azure refused"), cmp.Or(p.Error.Code, resp.Status))
	}
	return p, err
}
