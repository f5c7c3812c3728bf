package armapi

import (
	"context"
	"fmt"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"

	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/spec"
)

// SecurityGroups lists those of a resource group.
func (s *Subscription) SecurityGroups(ctx context.Context, r cloud.Reader, group string) ([]*armnetwork.SecurityGroup, error) {
	return list(ctx, r, s.listOp(spec.KindNSG), s.Client.pagers.securityGroups(group, nil),
		func(page armnetwork.SecurityGroupsClientListResponse) []*armnetwork.SecurityGroup { return page.Value })
}

// VirtualNetworks lists those of a resource group, each with its subnets.
func (s *Subscription) VirtualNetworks(ctx context.Context, r cloud.Reader, group string) ([]*armnetwork.VirtualNetwork, error) {
	return list(ctx, r, s.listOp(spec.KindVNet), s.Client.pagers.virtualNetworks(group, nil),
		func(page armnetwork.VirtualNetworksClientListResponse) []*armnetwork.VirtualNetwork {
			return page.Value
		})
}

// PublicIPs lists those of a resource group.
func (s *Subscription) PublicIPs(ctx context.Context, r cloud.Reader, group string) ([]*armnetwork.PublicIPAddress, error) {
	return list(ctx, r, s.listOp(spec.KindIP), s.Client.pagers.publicIPs(group, nil),
		func(page armnetwork.PublicIPAddressesClientListResponse) []*armnetwork.PublicIPAddress {
			return page.Value
		})
}

// Interfaces lists the network interfaces of a resource group.
func (s *Subscription) Interfaces(ctx context.Context, r cloud.Reader, group string) ([]*armnetwork.Interface, error) {
	return list(ctx, r, s.listOp(spec.KindNIC), s.Client.pagers.interfaces(group, nil),
		func(page armnetwork.InterfacesClientListResponse) []*armnetwork.Interface { return page.Value })
}

func (s *Subscription) listOp(kind spec.Kind) cloud.Op {
	return cloud.Op{Name: "listing " + resourceTypes[kind], Budget: s.Reads}
}

// list reads every page, each as a call of its own. No item is nil, but one can appear twice if the
// list changed between pages.
func list[Page, Item any](ctx context.Context, r cloud.Reader, op cloud.Op, pager *runtime.Pager[Page], itemsOf func(Page) []*Item) ([]*Item, error) {
	var items []*Item
	for pager.More() {
		var page Page
		err := r.Read(ctx, op, func(ctx context.Context) (err error) {
			page, err = nextPage(ctx, pager)
			return AsRetry("GET", err)
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", op.Name, err)
		}
		items = append(items, itemsOf(page)...)
	}
	return slices.DeleteFunc(items, func(item *Item) bool { return item == nil }), nil
}

// nextPage moves the pager on only if it succeeds. A pager that has failed stays failed, so each
// attempt uses a copy.
func nextPage[Page any](ctx context.Context, pager *runtime.Pager[Page]) (page Page, err error) {
	var sdkErr error
	_, err = exchange(ctx, rawCall{decode: true}, func(ctx context.Context) error {
		attempt := *pager
		if page, sdkErr = attempt.NextPage(ctx); sdkErr == nil {
			*pager = attempt
		}
		return sdkErr
	})
	if err != nil {
		return page, err
	}
	return page, sdkErr // a whole reply can still not fit the model
}
