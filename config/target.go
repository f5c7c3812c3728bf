package config

import (
	"cmp"
	"strings"

	"github.com/slipway/slipway/config/internal/keys"
	"github.com/slipway/slipway/config/internal/shape"
	"github.com/slipway/slipway/config/internal/tree"
	"github.com/slipway/slipway/internal/spec"
)

// A target says where steps act. The flags override the top of a manifest, and a step overrides
// both.
type target struct {
	aws   spec.AWS
	azure spec.Azure
}

func (t target) overlaidBy(over target) target {
	return target{
		aws: spec.AWS{
			Region:  cmp.Or(over.aws.Region, t.aws.Region),
			Profile: cmp.Or(over.aws.Profile, t.aws.Profile),
			RoleARN: cmp.Or(over.aws.RoleARN, t.aws.RoleARN),
			Account: cmp.Or(over.aws.Account, t.aws.Account),
			Cluster: cmp.Or(over.aws.Cluster, t.aws.Cluster),
		},
		azure: spec.Azure{
			Subscription:  cmp.Or(over.azure.Subscription, t.azure.Subscription),
			ResourceGroup: cmp.Or(over.azure.ResourceGroup, t.azure.ResourceGroup),
			Location:      cmp.Or(over.azure.Location, t.azure.Location),
			Cloud:         cmp.Or(over.azure.Cloud, t.azure.Cloud),
		},
	}
}

// overlaid returns t overridden by the aws and azure blocks of n, a manifest or a step.
func (t target) overlaid(n *tree.Node) target {
	aws, azure := n.Get("aws"), n.Get("azure")
	return t.overlaidBy(target{
		aws: spec.AWS{
			Region:  aws.Get("region").Str(),
			Profile: aws.Get("profile").Str(),
			RoleARN: aws.Get("role_arn").Str(),
			Account: aws.Get("account").Str(),
			Cluster: cmp.Or(n.Get("cluster").Str(), aws.Get("cluster").Str()),
		},
		azure: spec.Azure{
			Subscription:  azure.Get("subscription").Str(),
			ResourceGroup: azure.Get("resource_group").Str(),
			// The portal shows "West US" for westus.
			Location: strings.ToLower(strings.ReplaceAll(azure.Get("location").Str(), " ", "")),
			Cloud:    spec.AzureCloud(azure.Get("cloud").Str()),
		},
	})
}

// overridden returns the keys at the top of a manifest that flags have set or cleared.
func (l *loader) overridden() (given []string) {
	t := l.flags
	if l.opts.NoProfile {
		given = append(given, "profile")
	}
	for key, value := range map[string]string{
		"region": t.aws.Region, "profile": t.aws.Profile, "account": t.aws.Account, "cluster": t.aws.Cluster,
		"subscription": t.azure.Subscription,
	} {
		if value != "" {
			given = append(given, key)
		}
	}
	return given
}

// readFlags checks the flags by the same rules as the keys that they override.
func (l *loader) readFlags() {
	read := func(block *shape.Shape, key, value string) string {
		return cmp.Or(l.argument("--"+key, value, block.Member(key).Shape), value)
	}
	l.flags.aws = spec.AWS{
		Region:  read(keys.AWS, "region", l.opts.Region),
		Profile: read(keys.AWS, "profile", l.opts.Profile),
		Account: read(keys.AWS, "account", l.opts.Account),
		Cluster: read(keys.AWS, "cluster", l.opts.Cluster),
	}
	l.flags.azure.Subscription = read(keys.Azure, "subscription", l.opts.Subscription)
}

// argument checks a value from the command line, and returns "" if it is at fault.
func (l *loader) argument(name, value string, s *shape.Shape) string {
	return l.conform(&tree.Node{Kind: tree.String, Text: value}, s, name).Str()
}

// differ reports whether two settings are both given, and are not the same.
func differ(a, b string) bool { return a != "" && b != "" && a != b }

// shortName returns the name in a cluster's ARN, or the name that it was given.
func shortName(cluster string) string { return cluster[strings.LastIndexByte(cluster, '/')+1:] }
