package settings

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"

	"github.com/slipway/slipway/engine/internal/ecs/fields"
)

// CheckFixed returns a fault for each member of s that differs and that slipway's update cannot change.
func (s Settings) CheckFixed(live Settings) error {
	var faults []error
	for _, member := range fixed {
		returns := member == launchType && s.Returns() != "" && live[launchType] == nil
		if s[member] == nil || returns || satisfied(member, s[member], live[member]) {
			continue
		}
		faults = append(faults, fmt.Errorf("%s is %s in the service definition and %s in ECS: %s",
			member, fields.JSON(s[member]), strings.Replace(fields.JSON(live[member]), "null", "not set", 1), s.mend(member, live)))
	}
	return errors.Join(faults...)
}

// mend says what to do about a fixed member that differs.
func (s Settings) mend(member string, live Settings) string {
	external := s[launchType] == "EXTERNAL" || live[launchType] == "EXTERNAL"
	switch {
	case member == "deploymentController":
		return "slipway drives only ECS's own controller, so remove deploymentController"
	case member == launchType && live[launchType] == nil:
		return "the service uses capacity providers; remove launchType to keep them, or add an empty capacityProviderStrategy, [], to return to the launch type that it was created with"
	case member != launchType || external:
		return "an update cannot change it, so match it, or create the service anew"
	case s[launchType] == "FARGATE":
		return "match it, or move the service by replacing launchType with a capacityProviderStrategy that names the FARGATE capacity provider"
	}
	return "match it, or move the service by replacing launchType with a capacityProviderStrategy that names the provider of an Auto Scaling group or of managed instances"
}

// Returns names the launch type that s takes a service back to from its capacity providers, if any.
func (s Settings) Returns() string {
	if providers, given := s[capacity].([]any); !given || len(providers) > 0 {
		return ""
	}
	return fields.Text(s[launchType])
}

// validator is a client whose calls end once the SDK has validated their input. It sends nothing.
var validator = sync.OnceValue(func() *ecs.Client {
	stop := middleware.InitializeMiddlewareFunc("Stop", func(context.Context, middleware.InitializeInput, middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
		return middleware.InitializeOutput{Result: &ecs.CreateServiceOutput{}}, middleware.Metadata{}, nil
	})
	return ecs.New(ecs.Options{APIOptions: []func(*middleware.Stack) error{
		func(stack *middleware.Stack) error { return stack.Initialize.Add(stop, middleware.After) },
	}})
})

// CheckRequired returns a fault for each field that the SDK requires and that s lacks, as it is sent.
func (s Settings) CheckRequired(ctx context.Context) error {
	if len(s) == 0 {
		return nil
	}
	request, err := s.Create()
	if err != nil {
		return err
	}
	request.ServiceName = aws.String("any")
	_, err = validator().CreateService(ctx, request)
	invalid, ok := errors.AsType[smithy.InvalidParamsError](err)
	if !ok {
		return err
	}
	var faults []error
	for _, fault := range invalid.Errs() {
		if param, ok := errors.AsType[smithy.InvalidParamError](fault); ok {
			path := strings.Split(param.Field(), ".")[1:]
			for i, name := range path {
				path[i] = strings.ToLower(name[:1]) + name[1:]
			}
			fault = fmt.Errorf("ECS requires %s, which neither the service definition nor the service has: add it", strings.Join(path, "."))
		}
		faults = append(faults, fault)
	}
	return errors.Join(faults...)
}
