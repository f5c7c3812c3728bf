package ecs_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

type object = map[string]any

// someOf gives an object each of the members, or not, with one of its values.
func someOf(dice *rand.Rand, into object, members [][]any) object {
	for _, member := range members {
		if choice := dice.IntN(len(member)); choice > 0 {
			into[member[0].(string)] = member[choice]
		}
	}
	return into
}

// randomDefinition spells a definition in the many ways that ECS stores differently.
func randomDefinition(dice *rand.Rand) object {
	var containers []object
	for i := range 1 + dice.IntN(3) {
		port := 8000 + i
		variables := []object{{"name": "Z", "value": "1"}, {"name": "A", "value": ""}, {"name": "M", "value": "a\n\"b\""}}
		dice.Shuffle(len(variables), func(a, b int) { variables[a], variables[b] = variables[b], variables[a] })
		containers = append(containers, someOf(dice, object{"name": fmt.Sprint("c", i), "image": "example/c:1", "memory": 64}, [][]any{
			{"essential", true, i == 0},
			{"cpu", 0, 10},
			{"environment", []object{}, variables, append(variables[:3:3], object{"name": "Z", "value": "again"})},
			{"secrets", []object{}, []object{{"name": "Y", "valueFrom": "y"}, {"name": "B", "valueFrom": "b"}}},
			{"portMappings", []object{}, []object{{"containerPort": port}}, []object{{"containerPort": port, "hostPort": port, "protocol": "tcp"}}},
			{"healthCheck", object{"command": []string{"CMD", "true"}}, object{"command": []string{"CMD", "true"}, "interval": 30, "retries": 5, "startPeriod": 0}},
			{"restartPolicy", object{"enabled": true}, object{"enabled": false}},
			{"versionConsistency", "enabled", "disabled"},
			{"command", []string{}, []string{"b", "a"}},
			{"dockerLabels", object{}, object{"Some.Label": "", "other": "false"}},
			{"mountPoints", []object{}}, {"volumesFrom", []object{}}, {"privileged", false},
		}))
	}
	return someOf(dice, object{"containerDefinitions": containers, "executionRoleArn": []string{"exec", "arn:aws:iam::123456789012:role/exec"}[dice.IntN(2)]}, [][]any{
		{"networkMode", "bridge", "awsvpc", "host"},
		{"cpu", "1 vCPU", "0.25 vcpu", "512"},
		{"memory", "2 GB", "1024"},
		{"volumes", []object{}, []object{{"name": "data"}, {"name": "cache", "host": object{}}}},
		{"requiresCompatibilities", []string{"EXTERNAL", "EC2"}, []string{"EC2"}},
		{"runtimePlatform", object{"cpuArchitecture": "ARM64"}},
		{"tags", []object{}, []object{{"key": "z", "value": "1"}, {"key": "a", "value": ""}}},
	})
}

func TestWhatWasRegisteredComparesAsUnchanged(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	sceneWith(t, awssim.Options{Unthrottled: true}, nil, func(t *testing.T, r rig) {
		definitions := map[string]object{}
		write := func() {
			var manifest strings.Builder
			manifest.WriteString("task_definitions:\n")
			for name, definition := range definitions {
				content, _ := json.Marshal(definition)
				r.File(name+".json", string(content))
				fmt.Fprintf(&manifest, "  %s: {task_definition: %[1]s.json}\n", name)
			}
			r.Manifest(manifest.String())
		}
		for i := range 150 {
			definitions[fmt.Sprint("d", i)] = randomDefinition(dice)
		}
		write()
		r.Deploy().WantExit(0)
		r.Plan().WantExit(0)

		for _, definition := range definitions {
			definition["containerDefinitions"].([]object)[0]["entryPoint"] = []string{"sh"}
		}
		write()
		for _, plan := range enginetest.All[*event.Planned](r.Plan(), "") {
			if len(plan.Changes) != 1 || plan.Changes[0].Path != "containerDefinitions[c0].entryPoint" {
				t.Errorf("%s: %+v", plan.Step, plan.Changes)
			}
		}
	})
}
