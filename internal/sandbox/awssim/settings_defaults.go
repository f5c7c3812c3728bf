package awssim

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// rewrite turns the settings of a request into the form in which ECS stores and reports them.
func (r *Region) rewrite(in *serviceRequest) {
	in.Network = withNetworkDefaults(in.Network)
	in.ServiceConnect = r.storedServiceConnect(in.ServiceConnect)
	in.CapacityProviders = withItemsEdited(in.CapacityProviders, func(provider object) {
		provider.set("capacityProvider", lastSegment(decoded[string](provider["capacityProvider"])))
		provider.setDefault("weight", 0)
		provider.setDefault("base", 0)
	})
	in.PlacementStrategy = withItemsEdited(in.PlacementStrategy, func(rule object) {
		if decoded[string](rule["type"]) == "binpack" {
			rule.set("field", strings.ToUpper(decoded[string](rule["field"])))
		}
	})
	in.Volumes = withItemsEdited(in.Volumes, func(volume object) {
		editBlock(volume, "managedEBSVolume", func(ebs object) {
			r.expandRole(ebs)
			ebs.setDefault("filesystemType", "xfs")
			if decoded[string](ebs["volumeType"]) == "gp3" {
				ebs.setDefault("iops", 3000)
				ebs.setDefault("throughput", 125)
			}
		})
	})
	in.LoadBalancers = withItemsEdited(in.LoadBalancers, func(balancer object) { editBlock(balancer, "advancedConfiguration", r.expandRole) })
	in.VPCLattice = withItemsEdited(in.VPCLattice, r.expandRole)
	hooks := slices.Clone(in.DeploymentConfiguration.Hooks)
	for i := range hooks {
		hook := &hooks[i]
		hook.TargetType, hook.RoleARN = cmp.Or(hook.TargetType, "AWS_LAMBDA"), r.serviceRoleARN(hook.RoleARN)
		if hook.TargetType == "PAUSE" {
			hook.Timeout.Action, hook.Timeout.Minutes = cmp.Or(hook.Timeout.Action, "ROLLBACK"), cmp.Or(hook.Timeout.Minutes, 1440)
		}
	}
	in.DeploymentConfiguration.Hooks = hooks
}

// withNetworkDefaults adds what ECS adds to a network configuration.
func withNetworkDefaults(raw json.RawMessage) json.RawMessage {
	network := decoded[map[string]object](raw)
	vpc := network["awsvpcConfiguration"]
	if vpc == nil {
		return raw
	}
	vpc.setDefault("assignPublicIp", "DISABLED")
	addEmptyLists(vpc, "securityGroups")
	return encode(network)
}

// storedServiceConnect keeps nothing of a configuration that is off. A namespace's name becomes an
// ARN, which does not hold the name.
func (r *Region) storedServiceConnect(raw json.RawMessage) json.RawMessage {
	connect := decoded[object](raw)
	if connect == nil {
		return raw
	}
	if !decoded[bool](connect["enabled"]) {
		return serviceConnectOff
	}
	namespace := cmp.Or(decoded[string](connect["namespace"]), "default")
	if !strings.HasPrefix(namespace, "arn:") {
		connect.set("namespace", r.arn("servicediscovery", fmt.Sprintf("namespace/ns-%.8x", sha256.Sum256([]byte(namespace)))))
	}
	if given(connect["services"]) {
		connect["services"] = withItemsEdited(connect["services"], func(published object) {
			published.setDefault("discoveryName", published["portName"])
			published["clientAliases"] = withItemsEdited(orEmptyList(published["clientAliases"]), func(alias object) {
				alias.setDefault("dnsName", decoded[string](published["discoveryName"])+"."+lastSegment(namespace))
			})
		})
	}
	return encode(connect)
}

var serviceConnectOff = json.RawMessage(`{"enabled":false}`)

func (r *Region) expandRole(block object) {
	if given(block["roleArn"]) {
		block.set("roleArn", r.serviceRoleARN(decoded[string](block["roleArn"])))
	}
}

func (r *Region) serviceRoleARN(role string) string {
	if role == "" || strings.HasPrefix(role, "arn:") {
		return role
	}
	return strings.Replace(r.arn("iam", "role/"+role), ":"+r.name+":", "::", 1)
}

func withItemsEdited(raw json.RawMessage, edit func(object)) json.RawMessage {
	items := decoded[[]object](raw)
	if len(items) == 0 {
		return raw
	}
	for _, item := range items {
		if item != nil {
			edit(item)
		}
	}
	return encode(items)
}
