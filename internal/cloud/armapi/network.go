package armapi

import (
	"context"
	"errors"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"

	"github.com/slipway/slipway/internal/spec"
)

// calls are the methods of an armnetwork client that act on one resource. As closures, they let the
// linker drop the rest, which it must keep for any client that an interface value can reach.
type calls struct {
	get, put func(context.Context, ID) error
}

// pagers are the clients' list methods, held without the clients for the same reason.
type pagers struct {
	securityGroups  func(string, *armnetwork.SecurityGroupsClientListOptions) *runtime.Pager[armnetwork.SecurityGroupsClientListResponse]
	virtualNetworks func(string, *armnetwork.VirtualNetworksClientListOptions) *runtime.Pager[armnetwork.VirtualNetworksClientListResponse]
	publicIPs       func(string, *armnetwork.PublicIPAddressesClientListOptions) *runtime.Pager[armnetwork.PublicIPAddressesClientListResponse]
	interfaces      func(string, *armnetwork.InterfacesClientListOptions) *runtime.Pager[armnetwork.InterfacesClientListResponse]
}

func networkCalls(subscription string, credential azcore.TokenCredential, options *arm.ClientOptions) (map[spec.Kind]calls, pagers, error) {
	groups, groupsErr := armnetwork.NewSecurityGroupsClient(subscription, credential, options)
	vnets, vnetsErr := armnetwork.NewVirtualNetworksClient(subscription, credential, options)
	subnets, subnetsErr := armnetwork.NewSubnetsClient(subscription, credential, options)
	ips, ipsErr := armnetwork.NewPublicIPAddressesClient(subscription, credential, options)
	nics, nicsErr := armnetwork.NewInterfacesClient(subscription, credential, options)
	lists := pagers{groups.NewListPager, vnets.NewListPager, ips.NewListPager, nics.NewListPager}
	return map[spec.Kind]calls{
		spec.KindNSG: {
			get: func(ctx context.Context, id ID) error { return errorOf(groups.Get(ctx, id.Group, id.Name, nil)) },
			put: func(ctx context.Context, id ID) error {
				return errorOf(groups.BeginCreateOrUpdate(ctx, id.Group, id.Name, armnetwork.SecurityGroup{}, nil))
			},
		},
		spec.KindVNet: {
			get: func(ctx context.Context, id ID) error { return errorOf(vnets.Get(ctx, id.Group, id.Name, nil)) },
			put: func(ctx context.Context, id ID) error {
				return errorOf(vnets.BeginCreateOrUpdate(ctx, id.Group, id.Name, armnetwork.VirtualNetwork{}, nil))
			},
		},
		spec.KindSubnet: {
			get: func(ctx context.Context, id ID) error {
				return errorOf(subnets.Get(ctx, id.Group, id.VNet, id.Name, nil))
			},
			put: func(ctx context.Context, id ID) error {
				return errorOf(subnets.BeginCreateOrUpdate(ctx, id.Group, id.VNet, id.Name, armnetwork.Subnet{}, nil))
			},
		},
		spec.KindIP: {
			get: func(ctx context.Context, id ID) error { return errorOf(ips.Get(ctx, id.Group, id.Name, nil)) },
			put: func(ctx context.Context, id ID) error {
				return errorOf(ips.BeginCreateOrUpdate(ctx, id.Group, id.Name, armnetwork.PublicIPAddress{}, nil))
			},
		},
		spec.KindNIC: {
			get: func(ctx context.Context, id ID) error { return errorOf(nics.Get(ctx, id.Group, id.Name, nil)) },
			put: func(ctx context.Context, id ID) error {
				return errorOf(nics.BeginCreateOrUpdate(ctx, id.Group, id.Name, armnetwork.Interface{}, nil))
			},
		},
	}, lists, errors.Join(groupsErr, vnetsErr, subnetsErr, ipsErr, nicsErr)
}

// errorOf drops a typed result: the raw reply is captured instead.
func errorOf[T any](_ T, err error) error { return err }
