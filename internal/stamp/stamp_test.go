package stamp

import (
	"strings"
	"testing"
	"time"
)

func TestValue(t *testing.T) {
	for text, want := range map[string]string{
		"don't <b>ship</b>,\n\x1b[31m$(now)": "dont b ship /b 31m now",
		"修正 größer":                          "修正 größer",
		"see https://ada:p@ss@git.example/x": "see https://git.example/x",
		" AWS:outage":                        "AWS outage",
		"🔥":                                  "",
		strings.Repeat("é", 256):             strings.Repeat("é", 256),
		strings.Repeat("é", 257):             strings.Repeat("é", 253) + "...",
	} {
		if got := Value(text); got != want {
			t.Errorf("Value(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestLocksThatPeopleHaveEdited(t *testing.T) {
	now := time.Date(2030, 5, 1, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		tags map[string]string
		want string
	}{
		{map[string]string{LockBy: "ada", LockUntil: noEnd}, ""},
		{map[string]string{LockReason: "x", LockUntil: "2030-05-01T14:00:00+02:00"}, ""},
		{map[string]string{LockReason: ""}, "locked until it is unlocked: no reason is given"},
		{map[string]string{LockReason: "x", LockBy: "ada", LockUntil: "friday"}, "locked by ada until it is unlocked: x"},
		{
			map[string]string{LockReason: "x", LockBy: "arn:aws:sts::1:assumed-role/ops/ada", LockUntil: "2030-05-02"},
			"locked by ops/ada until 2030-05-02 00:00 UTC: x",
		},
	} {
		var got string
		if lock := LockIn(c.tags, now); lock != nil {
			got = lock.String()
		}
		if got != c.want {
			t.Errorf("%v reads %q, want %q", c.tags, got, c.want)
		}
	}
}

func TestSource(t *testing.T) {
	for _, c := range []struct{ variables, commit, run string }{
		{"", "", ""},
		{"GITLAB_CI=true CI_COMMIT_SHA=a1 CI_JOB_URL=https://u:p@lab.example/jobs/1?token=t#f", "a1", "https://lab.example/jobs/1"},
		{"CIRCLECI=true CIRCLE_SHA1=a2 CIRCLE_BUILD_URL=https://circle.example/2", "a2", "https://circle.example/2"},
		{"BUILDKITE=true BUILDKITE_COMMIT=HEAD BUILDKITE_BUILD_URL=https://kite.example/3", "", "https://kite.example/3"},
		{"CODEBUILD_BUILD_ARN=arn:aws:codebuild:r:1:build/p:4 CODEBUILD_RESOLVED_SOURCE_VERSION=a4", "a4", "arn:aws:codebuild:r:1:build/p:4"},
		{"JENKINS_URL=x GIT_COMMIT=a5 BUILD_URL=http://ci.example:8080/job/5/", "a5", "http://ci.example:8080/job/5/"},
	} {
		for _, ci := range ciSystems {
			t.Setenv(ci.present, "")
		}
		for variable := range strings.FieldsSeq(c.variables) {
			name, value, _ := strings.Cut(variable, "=")
			t.Setenv(name, value)
		}
		if commit, run := Source(t.Context(), ""); commit != c.commit || run != c.run {
			t.Errorf("%s gives %q and %q", c.variables, commit, run)
		}
	}
}
