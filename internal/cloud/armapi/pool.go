package armapi

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slipway/slipway/internal/cloud/access"
	"github.com/slipway/slipway/internal/cloud/access/azureaccess"
	"github.com/slipway/slipway/internal/cloud/pace"
	"github.com/slipway/slipway/internal/spec"
)

// throttleGroup makes a Retry-After pause every call to Azure.
const throttleGroup = "Azure"

// A Pool holds one sign-in for each Azure cloud, and one Subscription for each that is used. It is
// safe for concurrent use.
type Pool struct {
	access  access.Options
	budgets *pace.Budgets
	// shares are our own restraint, and not shown among the budgets.
	shares pace.Budgets

	mu            sync.Mutex
	sessions      map[spec.AzureCloud]*azureaccess.Session
	subscriptions map[string]*Subscription
}

// NewPool loads no credentials.
func NewPool(opts access.Options, budgets *pace.Budgets) *Pool {
	return &Pool{
		access: opts, budgets: budgets,
		sessions: map[spec.AzureCloud]*azureaccess.Session{}, subscriptions: map[string]*Subscription{},
	}
}

// A Subscription is a client with its share of Azure's rate limits.
type Subscription struct {
	Client *Client
	// Endpoint is Resource Manager's scheme, host and port.
	Endpoint string
	Reads    *pace.Budget
	// A write spends both ARM's budget and that of Microsoft.Network.
	Writes, NetworkWrites *pace.Budget
	// Polls is the half of the reads that polling may use.
	Polls *pace.Budget

	// Watching is the fifth of the reads that a watch which stays open may use.
	Watching *pace.Budget

	pollers atomic.Int64
}

// Subscription makes no call: signing in waits for the first request.
func (p *Pool) Subscription(azureCloud spec.AzureCloud, id string) (*Subscription, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := string(azureCloud) + "/" + strings.ToLower(id)
	if s := p.subscriptions[key]; s != nil {
		return s, nil
	}
	if p.sessions[azureCloud] == nil {
		session, err := azureaccess.Open(p.access, azureCloud)
		if err != nil {
			return nil, err
		}
		p.sessions[azureCloud] = session
	}
	client, err := newClient(p.sessions[azureCloud], id)
	if err != nil {
		return nil, err
	}
	budget := func(name, group string, burst int, perSecond float64) *pace.Budget {
		return p.budgets.Get(pace.Limit{Name: "Azure " + name + " " + strings.ToLower(id), Group: group, Burst: burst, PerSecond: perSecond})
	}
	p.subscriptions[key] = &Subscription{
		Client:        client,
		Endpoint:      p.sessions[azureCloud].Endpoint,
		Reads:         budget("reads", throttleGroup, 250, 25),
		Polls:         budget("polls", "", 250/2, 25.0/2),
		Watching:      p.shares.Get(pace.Limit{Name: key, Burst: 250 / 5, PerSecond: 25.0 / 5}),
		Writes:        budget("writes", throttleGroup, 200, 10),
		NetworkWrites: budget("network writes", throttleGroup, 1000, 1000.0/(5*60)),
	}
	return p.subscriptions[key], nil
}

// AwaitPoll waits until the next poll of an operation of this age is due. The wait is short for a new
// operation, grows with the number of callers, and always respects the budget for polls.
func (s *Subscription) AwaitPoll(ctx context.Context, age time.Duration) error {
	const perPoller = 25 * time.Millisecond
	pollers := s.pollers.Add(1)
	defer s.pollers.Add(-1)
	if err := pace.Sleep(ctx, min(max(age/10, 100*time.Millisecond, time.Duration(pollers)*perPoller), 2*time.Second)); err != nil {
		return err
	}
	return s.Polls.Wait(ctx, pace.Waiter{})
}
