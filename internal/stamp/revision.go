package stamp

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"
)

// A Revision is what a run notes on the revisions that it registers. The zero value is nothing.
type Revision struct{ Message, Commit, CIRun string }

// Tags returns those that have a value.
func (r Revision) Tags() map[string]string {
	tags := map[string]string{Message: r.Message, Commit: r.Commit, CIRun: r.CIRun}
	maps.DeleteFunc(tags, func(_, value string) bool { return value == "" })
	return tags
}

// ciSystems name the variable that shows each system, the one with its commit, and its run's address.
var ciSystems = []struct{ present, commit, run string }{
	{"GITHUB_RUN_ID", "GITHUB_SHA", "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"},
	{"GITLAB_CI", "CI_COMMIT_SHA", "$CI_JOB_URL"},
	{"CIRCLECI", "CIRCLE_SHA1", "$CIRCLE_BUILD_URL"},
	{"BUILDKITE", "BUILDKITE_COMMIT", "$BUILDKITE_BUILD_URL"},
	// Its URL needs a query and a fragment, which no tag can hold.
	{"CODEBUILD_BUILD_ARN", "CODEBUILD_RESOLVED_SOURCE_VERSION", "$CODEBUILD_BUILD_ARN"},
	{"JENKINS_URL", "GIT_COMMIT", "$BUILD_URL"},
}

// Source returns the commit and the run's address that the CI system gives. Without a commit from
// there it asks git about dir, unless that is empty. Either result may be empty.
func Source(ctx context.Context, dir string) (commit, run string) {
	for _, ci := range ciSystems {
		if os.Getenv(ci.present) != "" {
			commit, run = os.Getenv(ci.commit), withoutCredentials(os.ExpandEnv(ci.run))
			break
		}
	}
	// Buildkite says HEAD for a build that was started by hand.
	if named := commit != "" && commit != "HEAD"; !named {
		commit = gitCommit(ctx, dir)
	}
	return commit, run
}

// withoutCredentials drops the parts of an address that can hold a password or a token.
func withoutCredentials(address string) string {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Scheme == "":
		return ""
	case u.Host == "":
		return u.Scheme + ":" + cmp.Or(u.Opaque, u.Path)
	}
	return u.Scheme + "://" + u.Host + u.Path
}

func gitCommit(ctx context.Context, dir string) string {
	if dir == "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	out, err := exec.CommandContext(ctx, "git", "-C", dir, "rev-parse", "--verify", "--quiet", "HEAD").Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}
