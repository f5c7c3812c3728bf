// Package azure runs the steps that act on Azure. All five kinds share one implementation: read,
// wait until the resource and what it refers to are settled, merge, write once under the etag that
// was read, follow, and read back. A kind adds only an id and a merge.
package azure

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud/access/azureaccess"
	"github.com/slipway/slipway/internal/cloud/armapi"
	"github.com/slipway/slipway/internal/cloud/pace"
	"github.com/slipway/slipway/internal/spec"
)

// A Cloud is a run's connection to Azure. It implements step.Cloud.
type Cloud struct {
	setup  step.Setup
	claims claims
	// converging holds the key of each resource whose step is running.
	converging sync.Map

	mu            sync.Mutex
	sessions      map[spec.AzureCloud]*azureaccess.Session
	subscriptions map[string]*subscription
}

// New loads no credentials: the first step to plan does.
func New(setup step.Setup) *Cloud {
	return &Cloud{setup: setup, sessions: map[spec.AzureCloud]*azureaccess.Session{}, subscriptions: map[string]*subscription{}}
}

// Prepare does nothing: no Azure credential needs the terminal.
func (*Cloud) Prepare(context.Context, []*spec.Step) error { return nil }

// Close does nothing: every goroutine here is a step's own.
func (*Cloud) Close() {}

// Steps implements step.Cloud.
func (c *Cloud) Steps(job step.Job, _ *spec.Manifest, run []*spec.Step) []step.Step {
	b := &batch{byID: map[string]*resource{}, seen: map[string]*sighting{}}
	steps := make([]step.Step, len(run))
	for i, s := range run {
		r := &resource{cloud: c, batch: b, verb: job.Verb, spec: s}
		if r.unresolved = r.resolve(); r.unresolved == nil {
			b.byID[r.id.Key()] = r
		}
		steps[i] = r
	}
	return steps
}

// A subscription is a client with its share of Azure's rate limits.
type subscription struct {
	client   *armapi.Client
	endpoint string
	reads    *pace.Budget
	// A write spends both ARM's budget and that of Microsoft.Network.
	writes, networkWrites *pace.Budget
	// polls is the half of the reads that watching may use, and watchers how many share it.
	polls    *pace.Budget
	watchers atomic.Int64
}

// throttleGroup makes a Retry-After pause every Azure step.
const throttleGroup = "Azure"

func (c *Cloud) subscription(installation spec.AzureCloud, id string) (*subscription, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := string(installation) + "/" + strings.ToLower(id)
	if s := c.subscriptions[key]; s != nil {
		return s, nil
	}
	if c.sessions[installation] == nil {
		session, err := azureaccess.Open(c.setup.Access, spec.Azure{Cloud: installation, Subscription: id})
		if err != nil {
			return nil, err
		}
		c.sessions[installation] = session
	}
	client, err := armapi.NewClient(c.sessions[installation], id)
	if err != nil {
		return nil, err
	}
	budget := func(name, group string, burst int, perSecond float64) *pace.Budget {
		return c.setup.Budgets.Get(pace.Limit{Name: "Azure " + name + " " + strings.ToLower(id), Group: group, Burst: burst, PerSecond: perSecond})
	}
	c.subscriptions[key] = &subscription{
		client:        client,
		endpoint:      c.sessions[installation].Endpoint,
		reads:         budget("reads", throttleGroup, 250, 25),
		polls:         budget("polls", "", 250/2, 25.0/2),
		writes:        budget("writes", throttleGroup, 200, 10),
		networkWrites: budget("network writes", throttleGroup, 1000, 1000.0/(5*60)),
	}
	return c.subscriptions[key], nil
}
