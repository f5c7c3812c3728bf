package awsaccess

import (
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"

	"github.com/slipway/slipway/internal/cloud/access"
	"github.com/slipway/slipway/internal/sandbox/wire"
	"github.com/slipway/slipway/internal/spec"
)

const profiles = `
[profile keys]
aws_access_key_id = test
aws_secret_access_key = test
[profile role]
source_profile = keys
role_arn = arn:aws:iam::123456789012:role/deploy
[profile sso]
sso_start_url = https://example.invalid/start
sso_region = us-east-1
sso_account_id = 123456789012
sso_role_name = deploy
`

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func TestAnIncompleteReplyToTheCredentialChainIsNoSignOut(t *testing.T) {
	home := t.TempDir()
	for name, value := range map[string]string{
		"HOME": home, "USERPROFILE": home, "AWS_EC2_METADATA_DISABLED": "true", "AWS_MAX_ATTEMPTS": "1", "AWS_CA_BUNDLE": "",
		"AWS_CONFIG_FILE": filepath.Join(home, "config"), "AWS_SHARED_CREDENTIALS_FILE": filepath.Join(home, "none"),
	} {
		t.Setenv(name, value)
	}
	writeFile(t, filepath.Join(home, "config"), profiles)
	tokenFile, err := ssocreds.StandardCachedTokenFilepath("https://example.invalid/start")
	if err != nil {
		t.Fatal(err)
	}
	writeFile(t, tokenFile, `{"accessToken": "test", "expiresAt": "2999-01-01T00:00:00Z"}`)

	for _, profile := range []string{"role", "sso"} {
		for _, body := range []string{"", "{", "{}"} {
			inMemory := wire.Transport(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.Copy(w, strings.NewReader(body)) }))
			cfg, err := Load(t.Context(), access.Options{Transport: inMemory}, spec.AWS{Region: "us-east-1", Profile: profile})
			if err != nil {
				t.Fatal(err)
			}
			if _, err := cfg.Credentials.Retrieve(t.Context()); !errors.Is(err, access.ErrIncompleteReply) || SignedOut(err) {
				t.Errorf("profile %s, body %q: got %v", profile, body, err)
			}
		}
	}
}
