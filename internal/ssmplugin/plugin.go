// Package ssmplugin runs AWS's session-manager-plugin, which connects this machine to an open
// session of Session Manager.
package ssmplugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
)

const (
	program = "session-manager-plugin"
	// sessionVariable holds the session, token included, for a plugin that is given its name.
	sessionVariable = "AWS_SSM_START_SESSION_RESPONSE"
	installGuide    = "https://docs.aws.amazon.com/systems-manager/latest/userguide/session-manager-working-with-install-plugin.html"
)

// lastWithoutVariable is the newest version that takes the session only as an argument.
var lastWithoutVariable = []int{1, 2, 497, 0}

// A Plugin is the program on this machine.
type Plugin struct {
	path          string
	readsVariable bool
}

// Find looks for the plugin on PATH, and asks it for its version.
func Find(ctx context.Context) (Plugin, error) {
	path, err := exec.LookPath(program)
	if errors.Is(err, exec.ErrNotFound) {
		return Plugin{}, fmt.Errorf("AWS's %s is not on PATH, and sessions need it: %s\n%s", program, howToInstall(), installGuide)
	}
	if err != nil {
		return Plugin{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	version, err := exec.CommandContext(ctx, path, "--version").Output()
	if err != nil {
		return Plugin{}, fmt.Errorf("%s does not run (%w): %s\n%s", path, err, howToInstall(), installGuide)
	}
	var numbers []int
	for part := range strings.SplitSeq(strings.TrimSpace(string(version)), ".") {
		number, _ := strconv.Atoi(part) // what is no version counts as an old one
		numbers = append(numbers, number)
	}
	return Plugin{path, slices.Compare(numbers, lastWithoutVariable) > 0}, nil
}

func howToInstall() string {
	switch runtime.GOOS {
	case "darwin":
		return "install it with `brew install --cask session-manager-plugin`, or from"
	case "windows":
		return "install it with SessionManagerPluginSetup.exe, from"
	}
	return "install its .deb or .rpm package, from"
}

// Warning is empty unless the plugin is too old to be given a token in private.
func (p Plugin) Warning() string {
	if p.readsVariable {
		return ""
	}
	return "this " + program + " takes the session's token as an argument, which other users of this machine can see: versions after 1.2.497.0 do not"
}

// A Session is open, and waits for the plugin.
type Session struct {
	ID, StreamURL, Token string
	Request              Request
	// Region and Endpoint are those of SSM, where the plugin resumes and ends the session.
	Region, Endpoint string
	// The plugin signs in with Credentials if they are set, and otherwise with Profile, which may be empty.
	Credentials *aws.Credentials
	Profile     string
	Remote      Remote
}

// A Request is the StartSession call that opened a session. For a command it has only a Target.
type Request struct {
	Target       string
	DocumentName string              `json:",omitempty"`
	Parameters   map[string][]string `json:",omitempty"`
}

// A Remote is the cloud's end of a session.
type Remote interface {
	// AwaitEnd blocks until the target is gone or ctx ends, and returns which.
	AwaitEnd(ctx context.Context) error
	// Terminate ends the session.
	Terminate(ctx context.Context) error
}

func (s *Session) forwardsPort() bool { return s.Request.DocumentName != "" }

// invocation returns the plugin's arguments, and its environment given ours.
func (p Plugin) invocation(s *Session, environ []string) (args, env []string) {
	// Neither holds anything that JSON cannot.
	opened, _ := json.Marshal(map[string]string{"SessionId": s.ID, "StreamUrl": s.StreamURL, "TokenValue": s.Token})
	request, _ := json.Marshal(s.Request)
	session, profile := string(opened), s.Profile
	if env = environ; p.readsVariable {
		session, env = sessionVariable, append(env, sessionVariable+"="+session)
	}
	if keys := s.Credentials; keys != nil {
		profile = ""
		env = slices.DeleteFunc(env, func(variable string) bool {
			name, _, _ := strings.Cut(variable, "=")
			return name == "AWS_PROFILE" || name == "AWS_DEFAULT_PROFILE"
		})
		env = append(env, "AWS_ACCESS_KEY_ID="+keys.AccessKeyID, "AWS_SECRET_ACCESS_KEY="+keys.SecretAccessKey, "AWS_SESSION_TOKEN="+keys.SessionToken)
	}
	return []string{session, s.Region, "StartSession", profile, string(request), s.Endpoint}, env
}
