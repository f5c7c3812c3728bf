package ecs_test

import (
	"fmt"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

// listed runs `deployments` on web, and returns a line for each.
func (r rig) listed(limit int) (lines []string) {
	r.t.Helper()
	out := r.verb(event.VerbDeployments, engine.Request{Limit: limit}).WantExit(0)
	lacks(r.t, out.String(), "hunter2")
	for _, d := range enginetest.All[*event.Deployment](out, web) {
		equal(r.t, "having finished", d.Finished != nil && d.Finished.After(d.Started), d.Outcome != event.OutcomeRolling)
		parts := []string{fmt.Sprintf("%s %s %s by %s %q", d.Revision, path.Base(d.Images["web"]), d.Outcome, path.Base(d.RegisteredBy), d.Message)}
		for _, c := range d.Changes {
			parts = append(parts, fmt.Sprintf("%s %s>%s", strings.TrimPrefix(c.Path, "containerDefinitions[web]."), aws.ToString(c.From), aws.ToString(c.To)))
		}
		lines = append(lines, strings.Join(parts, ", "))
	}
	return lines
}

func TestDeploymentsTellWhatChangedAndWhoRegisteredIt(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		r.image("v2", "environment: {KEY: hunter2-secret}")
		r.Deploy().WantExit(0)
		for _, act := range []func(){
			func() { r.AWS.DeployImage("prod", "web", "example/web:crash") },
			func() { r.AWS.DeployImage("prod", "web", "example/web:hang") },
			func() { r.AWS.DeployImage("prod", "web", "example/web:v5") },
			func() { r.AWS.Deploy("prod", "web", "web:5") },
			func() { r.AWS.Deploy("prod", "web", "web:2") },
			func() { r.AWS.Update("prod", "web", `{"platformVersion": "1.3.0"}`) },
		} {
			act()
			time.Sleep(time.Minute)
		}
		r.AWS.Deploy("prod", "web", "web:5")
		want := []string{
			`web:5 web:v5 rolling by . "", image example/web:v2>example/web:v5`,
			`web:2 web:v2 succeeded by . "", service.platformVersion 1.4.0>1.3.0`,
			`web:2 web:v2 succeeded by . "", image example/web:v5>example/web:v2`,
			`web:5 web:v5 succeeded by . ""`,
			`web:5 web:v5 succeeded by outsider "", image example/web:hang>example/web:v5`,
			`web:4 web:hang superseded by outsider "", image example/web:v2>example/web:hang`,
			`web:3 web:crash rolled_back by outsider "", image example/web:v2>example/web:crash`,
			`web:2 web:v2 succeeded by sandbox "", environment[KEY] >(hidden), image example/web:v1>example/web:v2`,
			`web:1 web:v1 succeeded by seed ""`,
		}
		for limit, count := range map[int]int{0: len(want), 1: 1, 500: len(want)} {
			equal(t, "the list", strings.Join(r.listed(limit), "\n"), strings.Join(want[:count], "\n"))
		}
	})
}

func TestDeploymentsShowAMessageOnlyWithItsRelease(t *testing.T) {
	definition := `{"family": "web", "containerDefinitions": [{"name": "web", "image": "example/web:v1", "memory": 128}]%s}`
	scene(t, one(awssim.Service{Definition: fmt.Sprintf(definition, ""), NoHistory: true}), func(t *testing.T, r rig) {
		contains(t, r.verb(event.VerbDeployments, engine.Request{}).WantExit(0).String(), "ECS lists no deployment")
		revision := r.AWS.Register(fmt.Sprintf(definition, `, "tags": [{"key": "slipway:message", "value": "fix the cart"}]`))
		for _, next := range []string{revision, revision, "web:1"} {
			r.AWS.Deploy("prod", "web", next)
			time.Sleep(time.Minute)
		}
		lines := r.listed(0)
		contains(t, lines[0], `web:1 web:v1 succeeded by . ""`)
		contains(t, lines[1], `web:2 web:v1 succeeded by . ""`)
		contains(t, lines[2], `web:2 web:v1 succeeded by outsider "fix the cart"`)
	})
}

func TestDeploymentsThatCannotBeReadAreNoEmptyList(t *testing.T) {
	for _, action := range []string{"ListServiceDeployments", "DescribeServiceRevisions", "DescribeTaskDefinition"} {
		scene(t, plain, func(_ *testing.T, r rig) {
			r.deny(action)
			r.verb(event.VerbDeployments, engine.Request{}).WantRefusal(action)
		})
	}
	scene(t, nil, func(_ *testing.T, r rig) {
		r.verb(event.VerbDeployments, engine.Request{}).WantRefusal("there is no service web")
		r.verb(event.VerbDeployments, engine.Request{Limit: -1}).WantRefusal("limit")
	})
}
