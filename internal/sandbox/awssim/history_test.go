package awssim_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/google/go-cmp/cmp"

	"github.com/slipway/slipway/internal/sandbox/awssim"
)

func TestHistoryRecordsWritesStatesAndFailures(t *testing.T) {
	options := instant
	options.KeepHistory = true
	simulate(t, options, func(r rig) {
		r.cloud.AddService(awssim.Service{Name: "web"})
		start := time.Now()
		bad := r.cloud.RegisterImage("web", "example/web:crash")
		updated, err := r.ecs.UpdateService(r.Context(), &ecs.UpdateServiceInput{Cluster: prod, Service: web, TaskDefinition: &bad, DesiredCount: new(int32(3))})
		if err != nil {
			r.Fatal(err)
		}
		tags := []types.Tag{{Key: new("team"), Value: new("shop")}}
		if _, err := r.ecs.TagResource(r.Context(), &ecs.TagResourceInput{ResourceArn: updated.Service.ServiceArn, Tags: tags}); err != nil {
			r.Fatal(err)
		}
		time.Sleep(time.Minute)

		history := r.cloud.History("prod", "web")
		if len(history.Writes) != 3 || len(history.Failures) == 0 {
			r.Fatalf("want the creation, two writes and failures: %+v", history)
		}
		update, tagging := history.Writes[1], history.Writes[2]
		rolling, now := history.During(start.Add(time.Second), start.Add(time.Second)), history.During(time.Now(), time.Now())[0]
		got := []any{
			update.Origin, update.Before.Settings["desiredCount"], update.After.Settings["desiredCount"], history.Failures[0].DeploymentID,
			tagging.Deployment, tagging.Before.Settings["tags.team"], tagging.After.Settings["tags.team"],
			rolling[0].Revision, rolling[0].CompletedRevision, now.Revision, now.RolloutState, now.Running,
		}
		want := []any{
			awssim.ByClient, "2", "3", update.Deployment,
			"", "", `"shop"`,
			"web:2", "web:1", "web:1", "COMPLETED", map[string]int{"web:1": 3},
		}
		if diff := cmp.Diff(want, got); diff != "" {
			r.Error(diff)
		}
	})
}
