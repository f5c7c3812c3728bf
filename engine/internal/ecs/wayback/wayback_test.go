package wayback

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/slipway/slipway/engine/internal/ecs/rollout"
	"github.com/slipway/slipway/engine/internal/ecs/settings"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/ecsdoc"
)

func parse(t *testing.T, document string) settings.Settings {
	t.Helper()
	members, err := ecsdoc.Parse([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	return members
}

// afterResume returns what another process reads of a record in the journal.
func afterResume(r Record) Record {
	memo := r.Memo()
	maps.DeleteFunc(memo, func(key, _ string) bool { return strings.HasPrefix(key, step.PrivatePrefix) })
	return FromMemo(memo)
}

func TestWhatThereIsToPutBack(t *testing.T) {
	deployed := Record{}.WithDeployment("web:2", "web:1")
	scaled := deployed.WithSettings(settings.Scaled(3), settings.Scaled(6))
	onEarlier := &types.Service{TaskDefinition: aws.String("web:1"), DesiredCount: 6}
	for name, c := range map[string]struct {
		record           Record
		summary, lasting string
	}{
		"nothing":                    {record: Record{}},
		"a deployment":               {record: deployed, summary: "roll web back from web:2 to web:1"},
		"a restart":                  {record: Record{}.WithDeployment("web:1", "web:1")},
		"a count alone":              {record: Record{}.WithSettings(settings.Scaled(3), settings.Scaled(6)), summary: "restore the desiredCount of web"},
		"a new tag":                  {record: Record{}.WithTags(Tags{"team": nil}), summary: "restore the tags of web"},
		"a retry after a completion": {record: deployed.WithDeployment("web:3", "web:2"), summary: "roll web back from web:3 to web:1"},
		"a retry after an outsider":  {record: deployed.WithDeployment("web:4", "web:3"), summary: "roll web back from web:4 to web:3"},
		"a retry with nothing good":  {record: deployed.WithDeployment("web:3", ""), summary: "roll web back from web:3 to web:1"},
		"rolled back by ECS":         {record: deployed.AfterRollback("web:1", onEarlier)},
		"the count that ECS leaves":  {record: scaled.AfterRollback("web:1", onEarlier), summary: "restore the desiredCount of web"},
		"rolled back part of the way": {
			record: deployed.WithDeployment("web:3", "web:2").AfterRollback("web:2", onEarlier), summary: "roll web back from web:3 to web:1",
		},
		"an outsider kept the count": {record: scaled.AfterOutsider(onEarlier), summary: "restore the desiredCount of web"},
		"an outsider set the count":  {record: scaled.AfterOutsider(&types.Service{DesiredCount: 10})},
		"restored":                   {record: scaled.AfterRestore()},
		"a first rollout":            {record: Record{}.WithDeployment("web:1", ""), lasting: "no earlier revision"},
		"a created service":          {record: Record{Created: true}, lasting: "was created"},
		"superseded":                 {record: Record{Revision: "web:1", Deployed: []string{"web:2"}, Superseded: true}, lasting: "somebody else"},
	} {
		for _, record := range []Record{c.record, afterResume(c.record)} {
			var summary string
			if record.CanRestore() {
				summary = record.Summary("web")
			}
			lasting := record.Lasting()
			if summary != c.summary || !strings.Contains(lasting, c.lasting) || (lasting == "") != (c.lasting == "") {
				t.Errorf("%s: puts back %q and keeps %q", name, summary, lasting)
			}
		}
	}
}

func TestALaterTryAddsAndNeverReplaces(t *testing.T) {
	record := Record{}.
		WithSettings(parse(t, `{"desiredCount": 3, "deploymentConfiguration": {"maximumPercent": 200}}`), nil).WithTags(Tags{"team": aws.String("shop"), "new": nil}).
		WithSettings(parse(t, `{"desiredCount": 6, "deploymentConfiguration": {"maximumPercent": 150, "minimumHealthyPercent": 50}}`), nil).
		WithTags(Tags{"team": aws.String("web"), "new": aws.String("yes"), "tier": nil}).
		WithLast(rollout.Deployment{ID: "ecs-svc/1", Revision: "web:2", Began: time.Unix(9, 5), Before: rollout.Mark{Primary: "ecs-svc/0", At: time.Unix(3, 0)}})
	want := Record{
		Settings: parse(t, `{"desiredCount": 3, "deploymentConfiguration": {"maximumPercent": 200, "minimumHealthyPercent": 50}}`),
		Tags:     Tags{"team": aws.String("shop"), "new": nil, "tier": nil}, Last: record.Last,
	}
	if diff := cmp.Diff(want, afterResume(record), cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestPrivateValuesLastAsLongAsTheProcess(t *testing.T) {
	record := Record{}.
		WithSettings(parse(t, `{"desiredCount": 3, "serviceConnectConfiguration": {"logConfiguration": {"options": {"token": "hunter2"}}}}`), nil).
		WithPrivateSettings("serviceConnectConfiguration").WithTags(Tags{"key": aws.String("hunter2")}).WithPrivateTags()
	if same := FromMemo(record.Memo()); same.Lasting() != "" || len(same.Members()) != 3 {
		t.Errorf("in the same process: %+v", same)
	}
	resumed := afterResume(record)
	for key, value := range resumed.Memo() {
		if strings.Contains(value, "hunter2") {
			t.Errorf("%s holds the secret", key)
		}
	}
	// A later try must not take the values that it finds for the earlier ones.
	resumed = resumed.WithSettings(parse(t, `{"serviceConnectConfiguration": {"enabled": true}}`), nil).WithTags(Tags{"key": aws.String("ours")})
	if lasting := resumed.AfterRestore().Lasting(); len(resumed.Members()) != 1 || !strings.Contains(lasting, "serviceConnectConfiguration, tags") {
		t.Errorf("puts back %v and keeps %q", resumed.Members(), lasting)
	}
}
