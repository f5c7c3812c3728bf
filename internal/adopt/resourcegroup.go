package adopt

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/cloud/access"
	"github.com/slipway/slipway/internal/cloud/access/azureaccess"
	"github.com/slipway/slipway/internal/ruleowner"
	"github.com/slipway/slipway/internal/spec"
)

// A network adds a resource group's steps to a draft.
type network struct {
	*draft
	top, subnets *entry
	// location is that of the first resource, which the others need not repeat.
	location string
	// references holds, by lower-case id, the short way to refer to a resource. Each stays right
	// if the resource's step is removed.
	references map[string]string
}

func (d *draft) addResourceGroup(ctx context.Context, opts access.Options, where spec.Azure) error {
	session, err := azureaccess.Open(opts, where)
	if err != nil {
		return err
	}
	group, err := newLister(session, where.ResourceGroup)
	if err != nil {
		return err
	}
	n := &network{draft: d, top: d.root.add(&entry{key: "azure"}), references: map[string]string{}}
	n.top.set("subscription", session.Subscription)
	n.top.set("resource_group", where.ResourceGroup)
	n.top.set("cloud", string(where.Cloud))
	groups := d.section("security_groups", "Rules that are not listed are kept. To delete one, write `NAME: {absent: true}`.")
	vnets := d.section("virtual_networks", "")
	n.subnets = d.section("subnets", "")
	// Each type comes after those that it refers to.
	for _, kind := range []struct {
		resourceType string
		section      *entry
		add          func(*entry, resource)
	}{
		{"networkSecurityGroups", groups, n.addSecurityGroup},
		{"virtualNetworks", vnets, n.addVNet},
		{"publicIPAddresses", d.section("public_ips", ""), n.addIP},
		{"networkInterfaces", d.section("network_interfaces", ""), n.addNIC},
	} {
		resources, err := group.list(ctx, kind.resourceType)
		if err != nil {
			return err
		}
		for _, r := range resources {
			kind.add(kind.section, r)
		}
	}
	return nil
}

func (n *network) step(section *entry, noun string, r resource, key string) *entry {
	step := section.step(noun, r.Name, key)
	if step.key == r.Name {
		n.references[strings.ToLower(r.ID)] = r.Name
	}
	switch {
	case n.location == "":
		n.location = r.Location
		n.top.set("location", r.Location)
	case r.Location != "" && !strings.EqualFold(r.Location, n.location):
		step.add(&entry{key: "azure", value: "{location: " + scalar(r.Location) + "}"})
	}
	if strings.EqualFold(r.Properties.ProvisioningState, "Failed") {
		n.warn("%s is Failed in Azure, so the first plan will offer to write it again", step.subject)
	}
	return step
}

func (n *network) refer(to link) string { return cmp.Or(n.references[strings.ToLower(to.ID)], to.ID) }

func (n *network) addSecurityGroup(section *entry, r resource) {
	step := n.step(section, "security group", r, r.Name)
	live := r.Properties.SecurityRules
	slices.SortFunc(live, func(a, b namedRule) int {
		return cmp.Or(cmp.Compare(strings.ToLower(a.Properties.Direction), strings.ToLower(b.Properties.Direction)),
			cmp.Compare(a.Properties.Priority, b.Properties.Priority))
	})
	rules := step.add(&entry{key: "rules"})
	for _, named := range live {
		subject := "rule " + named.Name + " of " + step.subject
		if owner := ruleowner.Of(named.Name); owner != "" {
			n.skip(subject, "it belongs to "+owner+", and stays as it is")
			continue
		}
		named.Properties.describe(rules.add(&entry{key: named.Name, subject: subject}))
	}
}

// describe leaves out what is the manifest's default.
func (r rule) describe(e *entry) {
	unless := func(standard, key string, values ...string) {
		if !strings.EqualFold(strings.Join(values, ""), standard) {
			e.set(key, values...)
		}
	}
	e.set("priority", strconv.Itoa(r.Priority))
	unless("inbound", "direction", strings.ToLower(r.Direction))
	unless("allow", "access", strings.ToLower(r.Access))
	unless("tcp", "protocol", strings.ToLower(r.Protocol))
	e.set("port", append(r.DestinationPortRanges, r.DestinationPortRange)...)
	e.set("source", addresses(r.SourceAddressPrefix, r.SourceAddressPrefixes, r.SourceApplicationSecurityGroups)...)
	unless("*", "source_port", append(r.SourcePortRanges, r.SourcePortRange)...)
	unless("*", "destination", addresses(r.DestinationAddressPrefix, r.DestinationAddressPrefixes, r.DestinationApplicationSecurityGroups)...)
	e.set("description", r.Description)
}

func addresses(one string, many []string, groups []link) []string {
	all := append([]string{one}, many...)
	for _, group := range groups {
		all = append(all, group.ID)
	}
	return all
}

func (n *network) addVNet(section *entry, r resource) {
	n.step(section, "virtual network", r, r.Name).set("address_space", r.Properties.AddressSpace.AddressPrefixes...)
	slices.SortFunc(r.Properties.Subnets, byName)
	for _, subnet := range r.Properties.Subnets {
		key := subnet.Name
		if n.subnets.keys[strings.ToLower(key)] { // names such as "default" recur
			key = r.Name + "-" + key
		}
		subnet.Location = r.Location
		step := n.step(n.subnets, "subnet", subnet, key)
		step.set("virtual_network", n.refer(link{r.ID}))
		// "subnet/NAME" would be read as the id of a step.
		if vnet, ok := n.references[strings.ToLower(r.ID)]; ok && vnet != string(spec.KindSubnet) {
			n.references[strings.ToLower(subnet.ID)] = vnet + "/" + subnet.Name
		}
		// The manifest takes one prefix, and leaves a subnet's alone when it has none.
		if p := subnet.Properties; len(p.AddressPrefixes) <= 1 {
			step.set("address_prefix", cmp.Or(append(p.AddressPrefixes, p.AddressPrefix)...))
		}
		step.set("security_group", n.refer(subnet.Properties.NetworkSecurityGroup))
	}
}

func (n *network) addIP(section *entry, r resource) {
	step := n.step(section, "public IP", r, r.Name)
	step.set("sku", strings.ToLower(r.SKU.Name))
	step.set("allocation", strings.ToLower(r.Properties.PublicIPAllocationMethod))
	step.set("dns_label", r.Properties.DNSSettings.DomainNameLabel)
}

func (n *network) addNIC(section *entry, r resource) {
	p := r.Properties
	if p.PrivateEndpoint.ID != "" || p.PrivateLinkService.ID != "" || len(p.HostedWorkloads) > 0 {
		n.skip("network interface "+r.Name, "Azure manages it for a private endpoint or another service")
		return
	}
	step := n.step(section, "network interface", r, r.Name)
	// With several configurations, a manifest could not say which one it means.
	if len(p.IPConfigurations) == 1 {
		step.set("subnet", n.refer(p.IPConfigurations[0].Properties.Subnet))
		step.set("public_ip", n.refer(p.IPConfigurations[0].Properties.PublicIPAddress))
	}
	step.set("security_group", n.refer(p.NetworkSecurityGroup))
}
