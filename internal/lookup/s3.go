package lookup

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/encoding/httpbinding"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/slipway/slipway/internal/cloud/access/awsretry"
)

const (
	maxObject = 64 << 20
	// emptyBody is the SHA-256 of nothing.
	emptyBody = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
)

// A bucket's name and region become part of a host name, so they may hold nothing else.
var (
	bucketName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)
	hostLabel  = regexp.MustCompile(`^[a-z0-9][a-z0-9-]*$`)
)

// object reads from S3 with a request of its own, because the S3 SDK would add 4 MB to the binary
// for this one call. A bucket in another region is followed there.
func object(ctx context.Context, cfg aws.Config, bucket, key string) (string, error) {
	if !bucketName.MatchString(bucket) || !hostLabel.MatchString(cfg.Region) {
		return "", fmt.Errorf("%q in %q cannot be an S3 bucket", bucket, cfg.Region)
	}
	get := func(ctx context.Context) (string, error) { return getObject(ctx, cfg, bucket, key) }
	content, err := awsretry.Read(ctx, get)
	var refused *smithyhttp.ResponseError
	if errors.As(err, &refused) {
		if home := refused.Response.Header.Get("X-Amz-Bucket-Region"); home != cfg.Region && hostLabel.MatchString(home) {
			cfg.Region = home
			content, err = awsretry.Read(ctx, get)
		}
	}
	if err != nil {
		return "", &smithy.OperationError{ServiceID: "S3", OperationName: "GetObject", Err: err}
	}
	return content, nil
}

func getObject(ctx context.Context, cfg aws.Config, bucket, key string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, bucketURL(ctx, cfg, bucket)+"/"+httpbinding.EscapePath(key, false), nil)
	if err != nil {
		return "", err
	}
	credentials, err := cfg.Credentials.Retrieve(ctx)
	if err != nil {
		return "", fmt.Errorf("get credentials: %w", err)
	}
	req.Header.Set("X-Amz-Content-Sha256", emptyBody)
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	if err := signer.SignHTTP(ctx, credentials, req, emptyBody, "s3", cfg.Region, time.Now()); err != nil {
		return "", err
	}
	resp, err := cfg.HTTPClient.Do(req)
	if err != nil {
		return "", &smithyhttp.RequestSendError{Err: err}
	}
	defer resp.Body.Close()
	var body strings.Builder
	if resp.ContentLength <= maxObject {
		if _, err := io.Copy(&body, io.LimitReader(resp.Body, maxObject+1)); err != nil {
			return "", err
		}
	}
	switch {
	case resp.StatusCode != http.StatusOK:
		return "", refusal(resp, body.String())
	case resp.ContentLength > maxObject || body.Len() > maxObject:
		return "", fmt.Errorf("the object is larger than %d MiB, which is the limit", maxObject>>20)
	}
	return body.String(), nil
}

// refusal gives S3's error the shape of the SDK's, which is what retries and advice go by.
func refusal(resp *http.Response, body string) error {
	var said struct{ Code, Message string }
	_ = xml.Unmarshal([]byte(body), &said) // a proxy's page leaves the status to speak
	return &smithyhttp.ResponseError{
		Response: &smithyhttp.Response{Response: resp},
		Err: &smithy.GenericAPIError{
			Code:    cmp.Or(said.Code, fmt.Sprint("HTTP ", resp.StatusCode)),
			Message: cmp.Or(said.Message, http.StatusText(resp.StatusCode)),
		},
	}
}

func bucketURL(ctx context.Context, cfg aws.Config, bucket string) string {
	if endpoint := configuredEndpoint(ctx, cfg); endpoint != "" {
		return strings.TrimSuffix(endpoint, "/") + "/" + bucket
	}
	domain := "amazonaws.com"
	switch {
	case strings.HasPrefix(cfg.Region, "cn-"):
		domain = "amazonaws.com.cn"
	case strings.HasPrefix(cfg.Region, "eusc-"):
		domain = "amazonaws.eu"
	}
	if hostLabel.MatchString(bucket) {
		return fmt.Sprintf("https://%s.s3.%s.%s", bucket, cfg.Region, domain)
	}
	// S3's certificate does not cover a name with dots.
	return fmt.Sprintf("https://s3.%s.%s/%s", cfg.Region, domain, bucket)
}

// configuredEndpoint is AWS_ENDPOINT_URL_S3 or its kin, else AWS_ENDPOINT_URL or its kin.
func configuredEndpoint(ctx context.Context, cfg aws.Config) string {
	type endpoints interface {
		GetIgnoreConfiguredEndpoints(context.Context) (ignore, found bool, err error)
		GetServiceBaseEndpoint(ctx context.Context, service string) (url string, found bool, err error)
	}
	for _, source := range cfg.ConfigSources {
		if source, ok := source.(endpoints); ok {
			if ignore, _, _ := source.GetIgnoreConfiguredEndpoints(ctx); ignore {
				break
			}
			if url, found, _ := source.GetServiceBaseEndpoint(ctx, "S3"); found {
				return url
			}
		}
	}
	return aws.ToString(cfg.BaseEndpoint)
}
