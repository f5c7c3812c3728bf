package awsapi

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/access/awsaccess"
)

// sessionWrites is slipway's own limit. Few commands open a session, so the actions are bound on use.
var sessionWrites = bucket{"session writes", 3, 3}

// ErrMayHaveStarted is wrapped by a fault of ExecuteCommand that leaves it open what ECS did.
var ErrMayHaveStarted = errors.New("the command may have started")

// A Channel is an open session of Session Manager. Whoever has its Token can join it.
type Channel struct{ ID, StreamURL, Token string }

// ExecuteCommand starts a command in a container, and returns the session that leads to it.
func (s *Session) ExecuteCommand(ctx context.Context, r cloud.Reader, cluster, task, container, command string) (Channel, error) {
	execute := bind(s, "ExecuteCommand", taskWrites, nil, ecs.NewFromConfig(s.cfg).ExecuteCommand)
	in := &ecs.ExecuteCommandInput{Cluster: &cluster, Task: &task, Container: &container, Command: &command, Interactive: true}
	var channel Channel
	err := r.Read(ctx, execute.Op(), func(ctx context.Context) error {
		out, err := execute.Send(ctx, in)
		switch {
		case Transient(err):
			// The call has no client token, so a second attempt could run the command twice.
			return fmt.Errorf("%s; %w, so it was not sent again", err.Error(), ErrMayHaveStarted)
		case err != nil:
			return err
		case out.Session == nil:
			return fmt.Errorf("the reply to %s holds no session; %w", execute.name, ErrMayHaveStarted)
		}
		channel = Channel{aws.ToString(out.Session.SessionId), aws.ToString(out.Session.StreamUrl), aws.ToString(out.Session.TokenValue)}
		return nil
	})
	return channel, err
}

// StartSession opens the session that a document describes.
func (s *Session) StartSession(ctx context.Context, r cloud.Reader, target, document string, parameters map[string][]string) (Channel, error) {
	start := bind(s, "StartSession", sessionWrites, nil, ssm.NewFromConfig(s.cfg).StartSession)
	out, err := start.Read(ctx, r, &ssm.StartSessionInput{Target: &target, DocumentName: &document, Parameters: parameters})
	if err != nil {
		return Channel{}, err
	}
	return Channel{aws.ToString(out.SessionId), aws.ToString(out.StreamUrl), aws.ToString(out.TokenValue)}, nil
}

// TerminateSession ends a session. One that has ended already is no fault.
func (s *Session) TerminateSession(ctx context.Context, r cloud.Reader, id string) error {
	terminate := bind(s, "TerminateSession", sessionWrites, nil, ssm.NewFromConfig(s.cfg).TerminateSession)
	_, err := terminate.Read(ctx, r, &ssm.TerminateSessionInput{SessionId: &id})
	return err
}

// SSMEndpoint returns the URL that the session's calls to SSM go to.
func (s *Session) SSMEndpoint(ctx context.Context) (string, error) {
	o := ssm.NewFromConfig(s.cfg).Options()
	endpoint, err := o.EndpointResolverV2.ResolveEndpoint(ctx, ssm.EndpointParameters{
		Region: &o.Region, Endpoint: o.BaseEndpoint,
		UseFIPS:      aws.Bool(o.EndpointOptions.UseFIPSEndpoint == aws.FIPSEndpointStateEnabled),
		UseDualStack: aws.Bool(o.EndpointOptions.UseDualStackEndpoint == aws.DualStackEndpointStateEnabled),
	})
	return endpoint.URI.String(), err
}

// PrivateCredentials returns the session's keys if another program could not get the same identity
// from the profile alone, or not without a second MFA code. Otherwise it returns nil.
func (s *Session) PrivateCredentials(ctx context.Context) (*aws.Credentials, error) {
	keys, err := s.cfg.Credentials.Retrieve(ctx)
	if err != nil {
		return nil, awsaccess.Explain(err, s.where)
	}
	if keys.Source == stscreds.ProviderName || s.pool.options.Access.Simulator != "" {
		return &keys, nil
	}
	return nil, nil
}
