package ecs_test

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
)

func TestAMessageIsKeptOnTheRevisionThatItCameWith(t *testing.T) {
	for name, value := range map[string]string{
		"GITHUB_RUN_ID": "7", "GITHUB_SHA": "abc123", "GITHUB_SERVER_URL": "https://ci:hunter2@git.example", "GITHUB_REPOSITORY": "shop/web",
	} {
		t.Setenv(name, value)
	}
	scene(t, plain, func(t *testing.T, r rig) {
		tags := func(revision string) map[string]string { return r.AWS.Revision(revision).Tags }
		r.image("v2")
		r.want(r.Run(engine.Request{Message: "größer (#12)"}), event.Succeeded, "web:2")
		equal(t, "the message", tags("web:2")["slipway:message"], "größer 12")
		equal(t, "the commit", tags("web:2")["slipway:commit"], "abc123")
		equal(t, "the run", tags("web:2")["slipway:ci-run"], "https://git.example/shop/web/actions/runs/7")
		r.Run(engine.Request{Message: "again"}).Want(web, event.Unchanged)

		rollback := engine.Request{Verb: event.VerbRollback, Steps: []string{"web"}, Message: "back"}
		r.want(r.Run(rollback), event.Succeeded, "web:1")
		r.want(r.Run(engine.Request{Message: "reused"}), event.Succeeded, "web:2")
		equal(t, "the message of a reused revision", tags("web:2")["slipway:message"], "größer 12")

		r.image("v3")
		r.want(r.Deploy(), event.Succeeded, "web:3")
		equal(t, "the tags of a copy", len(tags("web:3")), 0)
		equal(t, "calls", len(r.AWS.Calls("TagResource")), 1)
	})
}

func TestARestoredCopyHasNoStamp(t *testing.T) {
	scene(t, []awssim.Service{{Name: "web"}, {Name: "api"}}, func(t *testing.T, r rig) {
		r.Manifest("services: {web: {image: 'example/web:v2'}, api: {image: 'example/api:v2-crash', needs: [web]}}")
		r.AWS.Tag("task-definition/web:1", map[string]string{"slipway:message": "old"})
		r.AWS.Deregister("web:1")
		r.want(r.Run(engine.Request{Message: "new", OnFailure: engine.Rollback}), event.RolledBack, "web:3")
		equal(t, "its tags", len(r.AWS.Revision("web:3").Tags), 0)
	})
}

func TestAMessageThatCannotBeKeptCostsANote(t *testing.T) {
	scene(t, nil, func(t *testing.T, r rig) {
		r.fleet(2, awssim.Service{})
		r.deny("TagResource")
		out := r.Run(engine.Request{Message: "why"}).WantExit(event.ExitOK)
		equal(t, "notes", strings.Count(runNotes(out), "the message is not kept"), 1)
	})
}

func TestAManifestCannotSetSlipwaysOwnTags(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		r.Manifest("services: {web: {service_definition: {tags: [{key: 'slipway:lock', value: mine}]}}}")
		out := r.Deploy()
		out.Want(web, event.Unchanged)
		contains(t, runNotes(out), "slipway:lock", "is ignored")
	})
}

func TestASecretInAMessageReachesNoTag(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		r.Config.Vars = map[string]string{"password": "SEKRIT&more-of-it"}
		r.image("v2", "environment: {KEY: '${password}'}")
		r.want(r.Run(engine.Request{Message: "now SEKRIT&more-of-it"}), event.Succeeded, "web:2")
		equal(t, "the message", r.AWS.Revision("web:2").Tags["slipway:message"], "now hidden")
	})
}

func TestTheCopyThatUndoesARunHasItsMessage(t *testing.T) {
	scene(t, plain, func(t *testing.T, r rig) {
		r.Engine.StateDir = t.TempDir()
		r.image("v2")
		release := r.Deploy().WantExit(0)
		r.AWS.Deregister("web:1")
		r.want(r.Run(engine.Request{Verb: event.VerbRollback, Undo: release.ID(), Message: "incident 7"}), event.Succeeded, "web:3")
		equal(t, "the message", r.AWS.Revision("web:3").Tags["slipway:message"], "incident 7")
	})
}
