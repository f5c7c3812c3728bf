package lookup

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/slipway/slipway/config"
	"github.com/slipway/slipway/internal/cloud/access"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/sandbox/wire"
)

const region = "eu-west-1"

func reach(h http.Handler) access.Options {
	return access.Options{Simulator: wire.URL, Transport: wire.Transport(h)}
}

func question(kind config.LookupKind, name, key string) config.Lookup {
	return config.Lookup{Kind: kind, Name: name, Key: key, Region: region}
}

// seeded returns a cloud, and a question of each kind with its answer.
func seeded() (*awssim.Cloud, map[config.Lookup]string) {
	cloud := awssim.New(awssim.Options{})
	there := cloud.In("", region)
	there.PutParameter("/db/password", "SecureString", "hunter2")
	there.PutParameter("/subnets", "StringList", "hunter2,s-2")
	there.PutStack("net", map[string]string{"Vpc": "vpc-1"})
	for i := range 250 {
		there.PutExport(fmt.Sprintf("export-%03d", i), fmt.Sprint(i))
	}
	cloud.PutObject("states", "env:/a b+c/app.tfstate", []byte(`{"version": 4}`))
	return cloud, map[config.Lookup]string{
		question(config.LookupParameter, "/db/password", ""):              "hunter2",
		question(config.LookupParameter, "/subnets", "1"):                 "s-2",
		question(config.LookupSecretARN, "db", ""):                        there.PutSecret("db"),
		question(config.LookupStackOutput, "net", "Vpc"):                  "vpc-1",
		question(config.LookupStackExport, "export-249", ""):              "249",
		question(config.LookupObject, "states", "env:/a b+c/app.tfstate"): `{"version": 4}`,
	}
}

func TestAnswersSurviveFaultsThatPass(t *testing.T) {
	for effect, times := range map[awssim.Effect]int{
		awssim.Slow: 1, awssim.Throttle: 12, awssim.ServerError: 2, awssim.LoseReply: 2, awssim.CutReply: 2, awssim.Hang: 2,
	} {
		synctest.Test(t, func(t *testing.T) {
			cloud, answers := seeded()
			ask := New(reach(cloud))
			for q, want := range answers {
				cloud.Inject(awssim.Fault{Effect: effect, Times: times})
				if got, err := ask(t.Context(), q); got != want || err != nil {
					t.Errorf("%s, %v: got %q, %v; want %q", effect, q, got, err, want)
				}
			}
		})
	}
}

func TestFaultsThatLastEndTheLookup(t *testing.T) {
	for effect, tries := range map[awssim.Effect]int{awssim.Deny: 1, awssim.Hang: 4, awssim.Throttle: 30} {
		synctest.Test(t, func(t *testing.T) {
			cloud, answers := seeded()
			cloud.Inject(awssim.Fault{Effect: effect})
			for q := range answers {
				cloud.ResetCalls()
				_, err := New(reach(cloud))(t.Context(), q)
				if err == nil || cloud.Counts().Calls != tries || effect == awssim.Deny && !strings.Contains(err.Error(), "IAM policy") {
					t.Errorf("%s, %v: got %v after %d calls, want %d", effect, q, err, cloud.Counts().Calls, tries)
				}
			}
		})
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cloud, _ := seeded()
		for q, want := range map[config.Lookup]string{
			question(config.LookupParameter, "/none", ""):         "no such parameter in eu-west-1",
			question(config.LookupParameter, "/subnets", ""):      "give the index",
			question(config.LookupParameter, "/subnets", "2"):     "run from 0 to 1",
			question(config.LookupParameter, "/db/password", "0"): "not a StringList",
			question(config.LookupSecretARN, "none", ""):          "ResourceNotFoundException",
			question(config.LookupStackOutput, "net", "vpc"):      "no such output; it has Vpc",
			question(config.LookupStackOutput, "none", "Vpc"):     "does not exist",
			question(config.LookupStackExport, "none", ""):        "no such export",
			question(config.LookupObject, "states", "none"):       "NoSuchKey",
			question(config.LookupObject, "a@b#", "k"):            "cannot be an S3 bucket",
		} {
			if _, err := New(reach(cloud))(t.Context(), q); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%v: got %v, want %q", q, err, want)
			}
		}
	})
}

func TestBucketInAnotherRegion(t *testing.T) {
	bucket := http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if !strings.Contains(req.Header.Get("Authorization"), "/ap-south-1/s3/") {
			w.Header().Set("X-Amz-Bucket-Region", "ap-south-1")
			w.WriteHeader(http.StatusMovedPermanently)
			return
		}
		_, _ = io.WriteString(w, "state")
	})
	if got, err := New(reach(bucket))(t.Context(), question(config.LookupObject, "b", "k")); got != "state" {
		t.Errorf("got %q, %v", got, err)
	}
}

// A recorder is an HTTP client that sends nothing.
type recorder []string

func (r *recorder) Do(req *http.Request) (*http.Response, error) {
	*r = append(*r, req.URL.Scheme+"://"+req.URL.Host+req.URL.EscapedPath())
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody, Request: req}, nil
}

func TestObjectsAreWhereTheSDKLooks(t *testing.T) {
	for _, c := range [][3]string{
		{"eu-west-1", "states", "env:/a b+c/é~(1).tfstate"}, {"us-east-1", "states.example", "k"}, {"cn-north-1", "states", "k"}, {"us-gov-west-1", "states", "k"},
	} {
		var asked recorder
		cfg := aws.Config{Region: c[0], HTTPClient: &asked, Credentials: credentials.NewStaticCredentialsProvider("a", "b", "")}
		_, ours := object(t.Context(), cfg, c[1], c[2])
		_, theirs := s3.NewFromConfig(cfg).GetObject(t.Context(), &s3.GetObjectInput{Bucket: &c[1], Key: &c[2]})
		if ours != nil || theirs != nil || len(asked) != 2 || len(slices.Compact(asked)) != 1 {
			t.Errorf("%v: asked %q, with errors %v and %v", c, asked, ours, theirs)
		}
	}
}

func TestEndpointOfS3Alone(t *testing.T) {
	t.Setenv("AWS_ENDPOINT_URL_S3", "http://127.0.0.1:2/")
	cfg := aws.Config{BaseEndpoint: aws.String(wire.URL), ConfigSources: []any{awsconfig.EnvConfig{}}}
	if got := bucketURL(t.Context(), cfg, "b"); got != "http://127.0.0.1:2/b" {
		t.Errorf("got %s", got)
	}
}
