// Package ecs is the ECS side of the engine: the steps that deploy services, register task
// definitions and run one-off tasks, and the day-to-day verbs on services.
//
// This package holds the pipelines. What they decide on is pure and lives below: taskdef and
// settings compare, rollout judges, diagnose explains. Every call goes through api.
package ecs

import (
	"context"
	"errors"
	"sync"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/revision"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/awsapi"
	"github.com/slipway/slipway/internal/spec"
)

// A Cloud implements step.Cloud for AWS.
type Cloud struct {
	pool   *awsapi.Pool
	note   func(string)
	stores cloud.Cache[*awsapi.Session, *revision.Store]

	mu       sync.Mutex
	families map[string]*family
	// due holds the one-off tasks that this run has planned to run. They stay due on a retry, by
	// when their service may be on the new revision.
	due map[string]bool
}

// New returns a cloud that has not signed in yet.
func New(setup step.Setup) *Cloud {
	return &Cloud{pool: awsapi.NewPool(awsapi.Options{Access: setup.Access, Budgets: setup.Budgets, Note: setup.Note}), note: setup.Note, families: map[string]*family{}, due: map[string]bool{}}
}

// Prepare implements step.Cloud.
func (c *Cloud) Prepare(ctx context.Context, run []*spec.Step) error {
	asked := map[string]bool{}
	var faults []error
	for _, s := range run {
		if !asked[s.AWS.Profile] {
			asked[s.AWS.Profile] = true
			faults = append(faults, c.pool.Prompt(ctx, s.AWS))
		}
	}
	return errors.Join(faults...)
}

// Steps implements step.Cloud.
func (c *Cloud) Steps(job step.Job, m *spec.Manifest, run []*spec.Step) []step.Step {
	c.mu.Lock()
	for id, pending := range job.WasPending {
		c.due[id] = c.due[id] || pending
	}
	c.mu.Unlock()
	company := newCompany(m, run)
	steps := make([]step.Step, len(run))
	for i, s := range run {
		b := &base{cloud: c, job: job, spec: s, company: company}
		switch s.Kind {
		case spec.KindService:
			steps[i] = &service{base: b, discovered: m.Discover != nil}
		case spec.KindTask:
			steps[i] = &task{base: b}
		default:
			steps[i] = &definition{b}
		}
	}
	return steps
}

// ListServices returns the names of a cluster's services, sorted.
func (c *Cloud) ListServices(ctx context.Context, r step.Reader, where spec.AWS) ([]string, error) {
	session, err := c.pool.Session(ctx, r, where)
	if err != nil {
		return nil, err
	}
	return session.ServiceNames(ctx, r, where.Cluster)
}

// Close implements step.Cloud.
func (c *Cloud) Close() { c.pool.Close() }

// base is what every kind of step has.
type base struct {
	cloud   *Cloud
	job     step.Job
	spec    *spec.Step
	company *company
	// session is set by signIn, which every Plan starts with.
	session *awsapi.Session
	store   *revision.Store
	secrets secrets
}

func (b *base) signIn(ctx context.Context, r step.Reader) (err error) {
	b.session, err = b.cloud.pool.Session(ctx, r, b.spec.AWS)
	if err == nil {
		b.store, err = b.cloud.stores.Get(ctx, b.session, func() (*revision.Store, error) { return revision.NewStore(b.session), nil })
	}
	return err
}

func (b *base) cluster() string { return b.spec.AWS.Cluster }

func (b *base) target() event.Target {
	target := event.Target{Account: b.session.Account, Region: b.session.Region}
	if b.spec.Kind != spec.KindDefinition {
		target.Cluster = b.cluster()
	}
	return target
}
