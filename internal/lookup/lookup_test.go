package lookup

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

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
	for effect, tries := range map[awssim.Effect]int{awssim.Deny: 1, awssim.Hang: 7, awssim.EmptyBody: 7, awssim.Throttle: 30} {
		synctest.Test(t, func(t *testing.T) {
			cloud, answers := seeded()
			cloud.Inject(awssim.Fault{Effect: effect})
			for q := range answers {
				cloud.ResetCalls()
				_, err := New(reach(cloud))(t.Context(), q)
				lacksAdvice := effect == awssim.Deny && !strings.Contains(fmt.Sprint(err), "IAM policy")
				if err == nil || cloud.Counts().Calls != tries || lacksAdvice {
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

func TestAnIncompleteReplyIsAskedForAgain(t *testing.T) {
	for _, effect := range awssim.IncompleteReplies {
		synctest.Test(t, func(t *testing.T) {
			cloud, answers := seeded()
			for q, want := range answers {
				cloud.Inject(awssim.Fault{Effect: effect, Times: 2})
				if got, err := New(reach(cloud))(t.Context(), q); got != want || err != nil {
					t.Errorf("%s, %v: got %q, %v; want %q", effect, q, got, err, want)
				}
			}
		})
	}
}

func TestAnObjectMayReallyBeEmptyOrUnfinished(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cloud := awssim.New(awssim.Options{})
		for _, content := range []string{"", "{}", `{"version":`, "not JSON"} {
			cloud.PutObject("states", "k", []byte(content))
			if got, err := New(reach(cloud))(t.Context(), question(config.LookupObject, "states", "k")); got != content || err != nil {
				t.Errorf("got %q, %v; want %q", got, err, content)
			}
		}
	})
}

func TestAnObjectOverTheLimitIsRefusedAtOnce(t *testing.T) {
	const size = 64<<20 + 1
	for _, announced := range []bool{true, false} {
		calls := 0
		bucket := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if calls++; announced {
				w.Header().Set("Content-Length", fmt.Sprint(size))
			} else {
				_, _ = w.Write(make([]byte, size))
			}
		})
		_, err := New(reach(bucket))(t.Context(), question(config.LookupObject, "states", "k"))
		if err == nil || !strings.Contains(err.Error(), "larger than 64 MiB") || calls != 1 {
			t.Errorf("got %v after %d calls", err, calls)
		}
	}
}

// A urlRecorder is a transport that sends nothing.
type urlRecorder []string

func (r *urlRecorder) RoundTrip(req *http.Request) (*http.Response, error) {
	*r = append(*r, req.URL.Scheme+"://"+req.URL.Host+req.URL.EscapedPath())
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("state")), Request: req}, nil
}

// setOnlyAWSVariables leaves the environment with dummy keys and the given NAME=VALUE pairs.
func setOnlyAWSVariables(t *testing.T, pairs ...string) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "") // so that it is restored
			os.Unsetenv(name)
		}
	}
	none := filepath.Join(t.TempDir(), "none")
	for _, pair := range append(pairs, "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE="+none, "AWS_SHARED_CREDENTIALS_FILE="+none) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

func TestWhereAnObjectIsAskedFor(t *testing.T) {
	const (
		fips, dualStack = "AWS_USE_FIPS_ENDPOINT=true", "AWS_USE_DUALSTACK_ENDPOINT=true"
		forAll, forS3   = "AWS_ENDPOINT_URL=http://localhost:1", "AWS_ENDPOINT_URL_S3=http://localhost:2/"
		key, path       = "env:/a b+c/é.tfstate", "/env%3A/a%20b%2Bc/%C3%A9.tfstate"
	)
	for _, c := range []struct {
		region, bucket string
		env            []string
		want           string
	}{
		{"eu-west-1", "states", nil, "https://states.s3.eu-west-1.amazonaws.com"},
		{"us-east-1", "states.example", nil, "https://s3.us-east-1.amazonaws.com/states.example"},
		{"cn-north-1", "states", nil, "https://states.s3.cn-north-1.amazonaws.com.cn"},
		{"us-gov-west-1", "states", []string{fips}, "https://states.s3-fips.us-gov-west-1.amazonaws.com"},
		{"us-east-1", "states", []string{dualStack}, "https://states.s3.dualstack.us-east-1.amazonaws.com"},
		{"us-east-1", "states", []string{fips, dualStack}, "https://states.s3-fips.dualstack.us-east-1.amazonaws.com"},
		{"us-east-1", "states", []string{forAll}, "http://localhost:1/states"},
		{"us-east-1", "states", []string{forAll, forS3}, "http://localhost:2/states"},
		{"us-east-1", "states", []string{forS3, fips, dualStack}, "http://localhost:2/states"},
		{"us-east-1", "states", []string{forS3, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=true"}, "https://states.s3.us-east-1.amazonaws.com"},
	} {
		t.Run(c.want, func(t *testing.T) {
			setOnlyAWSVariables(t, c.env...)
			var asked urlRecorder
			_, err := New(access.Options{Transport: &asked})(t.Context(), config.Lookup{Kind: config.LookupObject, Region: c.region, Name: c.bucket, Key: key})
			if err != nil || !slices.Equal(asked, []string{c.want + path}) {
				t.Errorf("asked %q, and got %v", asked, err)
			}
		})
	}
}
