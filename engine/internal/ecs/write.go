package ecs

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/settings"
	"github.com/slipway/slipway/engine/internal/ecs/taskdef"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/awsapi"
)

// A write is the one CreateService or UpdateService call of a change.
type write struct {
	*change
	live   *types.Service
	before rollout.Mark
	// sent are the settings that still differ, and members the same filled up from live.
	sent, members settings.Settings
	// moves says that the revision changes, and forced that forceNewDeployment is set.
	moves, forced bool
	back          reversal

	// reply is the service after the write. If started, subject is the deployment that the write
	// began, and otherwise the one that was there.
	reply   *types.Service
	subject rollout.Subject
	started bool
	// overtakenBy is set if somebody deployed while the write waited to be sent again.
	overtakenBy *types.Service
}

func (c *change) prepare(live *types.Service) (*write, error) {
	w := &write{change: c, live: live, before: rollout.MarkOf(live)}
	if c.creating() {
		w.sent, w.members, w.moves, w.back.created = c.settings, c.settings, true, true
		return w, nil
	}
	current, err := settings.Of(live)
	if err != nil {
		return nil, err
	}
	w.sent = c.settings.Unmet(current)
	w.members = w.sent.Over(current)
	w.moves = c.want != nil && c.revision != aws.ToString(live.TaskDefinition)
	// A new revision starts a deployment by itself, and without force the call is safe to repeat.
	w.forced = c.force != "" && !w.moves || w.sent.NeedsForce()
	w.back = reversal{settings: w.sent.Inverse(current), tags: c.tags.inverse()}
	if w.moves || w.forced || w.sent.Rolls() {
		maps.Copy(w.members, c.extra)
		w.back.revision = rollout.LastGood(live, "")
	} else if c.want != nil && !rollout.Settled(live) {
		w.back.revision = c.joined(live).revision
	}
	return w, nil
}

func (w *write) needless() bool { return !w.moves && !w.forced && len(w.sent) == 0 }

// certain reports whether ECS must answer the write with a new deployment.
func (w *write) certain() bool { return w.moves || w.forced }

func (w *write) describe() string {
	switch {
	case w.creating():
		return "creating the service on " + taskdef.Name(w.revision)
	case w.moves:
		return "pointing the service at " + taskdef.Name(w.revision)
	case w.forced:
		return "forcing a new deployment of " + taskdef.Name(w.revision)
	}
	return "changing " + strings.Join(w.sent.Members(), ", ")
}

// send makes the call, and leaves in w what came of it.
func (w *write) send(ctx context.Context, env step.Env) error {
	op, call, err := w.request()
	if err != nil {
		return err
	}
	unsure := false
	err = env.Write(env.Abortable(), step.Write{
		Op: op, Intent: w.intent(),
		Send: func(ctx context.Context) error {
			reply, err := call(ctx)
			if err == nil && reply == nil {
				err = &cloud.Retry{Reason: event.ReasonTransient, Detail: "an empty reply to " + op.Name}
			}
			if unsure = unsure || awsapi.Transient(err); err == nil {
				w.accept(reply)
			}
			return w.secrets.hideIn(err)
		},
		Look: func(ctx context.Context, lost bool) (bool, error) {
			done, err := w.look(ctx, env, lost)
			if err != nil && lost && ctx.Err() == nil {
				err = awsapi.NoAccess(fmt.Errorf("%s may or may not have been applied: %w", op.Name, err))
			}
			return done, err
		},
	})
	if awsapi.Says(err, "not idempotent") {
		if w.overtakenBy, _ = w.read(ctx, env); rollout.Active(w.overtakenBy) {
			return nil
		}
		w.overtakenBy = nil
	}
	switch {
	case err == nil && w.overtakenBy == nil:
		env.Remember(subjectMemo(w.subject, w.started))
	case !unsure && ctx.Err() == nil:
		env.Remember(step.Memo{memoWrite: ""})
	}
	return err
}

func (w *write) request() (cloud.Op, func(context.Context) (*types.Service, error), error) {
	cluster := aws.String(w.cluster())
	if w.creating() {
		in, err := w.members.Create()
		if err != nil {
			return cloud.Op{}, nil, err
		}
		in.Cluster, in.ServiceName, in.TaskDefinition, in.ClientToken = cluster, &w.spec.Name, &w.revision, aws.String(rand.Text())
		if len(in.Tags) == 0 {
			in.Tags = nil
		}
		return w.session.CreateService.Op(), func(ctx context.Context) (*types.Service, error) {
			out, err := w.session.CreateService.Send(ctx, in)
			if err != nil {
				return nil, err
			}
			return out.Service, nil
		}, nil
	}
	in, err := w.members.Update()
	if err != nil {
		return cloud.Op{}, nil, err
	}
	in.Cluster, in.Service, in.ForceNewDeployment = cluster, &w.spec.Name, w.forced
	if w.moves {
		in.TaskDefinition = &w.revision
	}
	return w.session.UpdateService.Op(), func(ctx context.Context) (*types.Service, error) {
		out, err := w.session.UpdateService.Send(ctx, in)
		if err != nil {
			return nil, err
		}
		return out.Service, nil
	}, nil
}

// accept takes the deployment to follow from the reply, which, unlike a read, is never stale.
func (w *write) accept(reply *types.Service) {
	w.reply = reply
	primary := rollout.MarkOf(reply).Primary
	w.started = w.certain() || w.sent.Rolls() && primary != w.before.Primary
	p := rollout.Primary(reply)
	changed := p != nil && primary != w.before.Primary
	ofOurs := changed && aws.ToString(p.TaskDefinition) == w.revision
	switch {
	case !w.started:
		w.subject = rollout.Joining(reply)
		if w.want != nil && aws.ToString(reply.TaskDefinition) != w.revision {
			w.overtakenBy = reply
		}
	case ofOurs && rollout.Joining(reply).Restoration:
		// ECS had just begun to roll back to that revision, so the write started nothing.
		w.subject = rollout.Joining(reply)
	case ofOurs:
		w.subject = rollout.Subject{ID: primary, Revision: w.revision, Began: aws.ToTime(p.CreatedAt), Before: w.before}
	case changed && !w.moves:
		// Somebody changed the revision an instant before, and this deployment is of theirs.
		w.overtakenBy = reply
	default:
		w.subject = rollout.Subject{Revision: w.revision, Before: w.before}
	}
}

// look runs before the call is sent again. It finds a deployment that an attempt started unseen,
// and one that somebody else started, which a second attempt would overwrite.
func (w *write) look(ctx context.Context, r step.Reader, lost bool) (done bool, err error) {
	if w.want == nil {
		return false, nil
	}
	var live *types.Service
	if lost && (w.certain() || w.sent.Rolls()) {
		if live, w.subject, w.started, err = w.findStarted(ctx, r, w.before, w.revision, w.forced); w.started {
			w.reply = live
			return true, nil
		}
	} else {
		live, err = w.read(ctx, r)
	}
	if err == nil && !w.creating() && (rollout.DriftSince(w.live, live) == rollout.Replaced || lost && w.before.Overtaken(live)) {
		w.overtakenBy = live
	}
	return w.overtakenBy != nil, err
}

// writeAction makes a call that changes something and is safe to send twice.
func writeAction[In, Out any](ctx context.Context, env step.Env, a *awsapi.Action[In, Out], intent step.Memo, in *In) (out *Out, err error) {
	err = env.Write(ctx, step.Write{Op: a.Op(), Intent: intent, Send: func(ctx context.Context) (err error) {
		out, err = a.Send(ctx, in)
		return err
	}})
	return out, err
}
