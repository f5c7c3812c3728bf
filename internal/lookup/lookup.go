// Package lookup answers what an ecspresso project asks of AWS while it loads.
//
// Each SDK client is made inside the function that calls it and is never stored. text/template
// makes the linker keep every method of any type that an interface value can reach, and a stored
// client would bring all of its service's operations into the binary.
package lookup

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/slipway/slipway/config"
	"github.com/slipway/slipway/internal/cloud/access"
	"github.com/slipway/slipway/internal/cloud/access/awsaccess"
	"github.com/slipway/slipway/internal/cloud/access/awsretry"
	"github.com/slipway/slipway/internal/spec"
)

// New returns a config.EcspressoOptions.Lookup. It signs in at its first call, and keeps no answer,
// so that a load that is repeated sees what has changed.
func New(opts access.Options) func(context.Context, config.Lookup) (string, error) {
	s := &sessions{opts: opts, open: map[spec.AWS]aws.Config{}}
	return func(ctx context.Context, q config.Lookup) (string, error) {
		where := spec.AWS{Region: q.Region, Profile: q.Profile, RoleARN: q.RoleARN}
		cfg, err := s.get(ctx, where)
		if err != nil {
			return "", err
		}
		value, err := answer(ctx, cfg, q)
		if awsaccess.SignedOut(err) {
			s.forget(where)
		}
		return value, awsaccess.Explain(err, where)
	}
}

// sessions shares credentials between look-ups, so that a role is assumed once.
type sessions struct {
	opts access.Options
	mu   sync.Mutex
	open map[spec.AWS]aws.Config
}

func (s *sessions) get(ctx context.Context, where spec.AWS) (aws.Config, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cfg, ok := s.open[where]; ok {
		return cfg, nil
	}
	cfg, err := awsaccess.Load(ctx, s.opts, where)
	if err == nil {
		s.open[where] = cfg
	}
	return cfg, err
}

func (s *sessions) forget(where spec.AWS) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, where)
}

func answer(ctx context.Context, cfg aws.Config, q config.Lookup) (string, error) {
	switch q.Kind {
	case config.LookupParameter:
		return parameter(ctx, cfg, q.Name, q.Key)
	case config.LookupSecretARN:
		return secretARN(ctx, cfg, q.Name)
	case config.LookupStackOutput:
		return stackOutput(ctx, cfg, q.Name, q.Key)
	case config.LookupStackExport:
		return stackExport(ctx, cfg, q.Name)
	case config.LookupObject:
		return object(ctx, cfg, q.Name, q.Key)
	}
	return "", fmt.Errorf("unknown kind of look-up %q", q.Kind)
}

func parameter(ctx context.Context, cfg aws.Config, name, index string) (string, error) {
	out, err := awsretry.Read(ctx, func(ctx context.Context) (*ssm.GetParameterOutput, error) {
		return ssm.NewFromConfig(cfg).GetParameter(ctx, &ssm.GetParameterInput{Name: &name, WithDecryption: aws.Bool(true)})
	})
	var missing *ssmtypes.ParameterNotFound
	switch {
	case errors.As(err, &missing), err == nil && out.Parameter == nil:
		return "", fmt.Errorf("SSM has no such parameter in %s", cfg.Region)
	case err != nil:
		return "", err
	}
	value, isList := aws.ToString(out.Parameter.Value), out.Parameter.Type == ssmtypes.ParameterTypeStringList
	switch {
	case isList && index == "":
		return "", errors.New("the parameter is a StringList; give the index of an item, from 0")
	case !isList && index != "":
		return "", fmt.Errorf("the parameter is a %s, not a StringList; leave the index out", out.Parameter.Type)
	case !isList:
		return value, nil
	}
	items := strings.Split(value, ",")
	i, err := strconv.Atoi(index)
	if err != nil || i < 0 || i >= len(items) {
		return "", fmt.Errorf("the list has %d items, so its indexes run from 0 to %d", len(items), len(items)-1)
	}
	return items[i], nil
}

func secretARN(ctx context.Context, cfg aws.Config, id string) (string, error) {
	out, err := awsretry.Read(ctx, func(ctx context.Context) (*secretsmanager.DescribeSecretOutput, error) {
		return secretsmanager.NewFromConfig(cfg).DescribeSecret(ctx, &secretsmanager.DescribeSecretInput{SecretId: &id})
	})
	switch {
	case err != nil:
		return "", err
	case out.ARN == nil:
		return "", errors.New("DescribeSecret gave no ARN")
	}
	return *out.ARN, nil
}

func stackOutput(ctx context.Context, cfg aws.Config, stack, key string) (string, error) {
	out, err := awsretry.Read(ctx, func(ctx context.Context) (*cloudformation.DescribeStacksOutput, error) {
		return cloudformation.NewFromConfig(cfg).DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &stack})
	})
	if err != nil {
		return "", err
	}
	var keys []string
	for _, s := range out.Stacks {
		for _, output := range s.Outputs {
			if aws.ToString(output.OutputKey) == key {
				return aws.ToString(output.OutputValue), nil
			}
			keys = append(keys, aws.ToString(output.OutputKey))
		}
	}
	if keys == nil {
		return "", errors.New("the stack has no outputs")
	}
	return "", fmt.Errorf("the stack has no such output; it has %s", strings.Join(keys, ", "))
}

func stackExport(ctx context.Context, cfg aws.Config, name string) (string, error) {
	var token *string
	for {
		page, err := awsretry.Read(ctx, func(ctx context.Context) (*cloudformation.ListExportsOutput, error) {
			return cloudformation.NewFromConfig(cfg).ListExports(ctx, &cloudformation.ListExportsInput{NextToken: token})
		})
		if err != nil {
			return "", err
		}
		for _, export := range page.Exports {
			if aws.ToString(export.Name) == name {
				return aws.ToString(export.Value), nil
			}
		}
		if token = page.NextToken; aws.ToString(token) == "" {
			return "", fmt.Errorf("CloudFormation has no such export in %s", cfg.Region)
		}
	}
}
