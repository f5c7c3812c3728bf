package awssim_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/sandbox/wire"
)

// members returns the sorted keys of a JSON object, with the first character of each value, which
// tells its type. That of any number is 0.
func members(object map[string]json.RawMessage) string {
	var all []string
	for _, key := range slices.Sorted(maps.Keys(object)) {
		first := string(object[key][:1])
		if "1" <= first && first <= "9" {
			first = "0"
		}
		all = append(all, key+":"+first)
	}
	return strings.Join(all, " ")
}

func TestDefinitionRepliesHaveTheShapeOfECS(t *testing.T) {
	simulate(t, instant, func(r rig) {
		for _, call := range [][2]string{
			{"RegisterTaskDefinition", `{"family": "web", "cpu": "256", "memory": "512", "networkMode": "awsvpc", "requiresCompatibilities": ["FARGATE"],
				"volumes": [{"name": "scratch"}], "tags": [{"key": "team", "value": "shop"}],
				"containerDefinitions": [{"name": "router", "image": "router", "links": [], "firelensConfiguration": {"type": "fluentbit"}}]}`},
			{"DescribeTaskDefinition", `{"taskDefinition": "web", "include": ["TAGS"]}`},
		} {
			request := ok(http.NewRequestWithContext(r.Context(), http.MethodPost, wire.URL, strings.NewReader(call[1])))
			request.Header.Set("X-Amz-Target", "AmazonEC2ContainerServiceV20141113."+call[0])
			request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20000101/us-east-1/ecs/aws4_request")
			response, err := wire.Transport(r.cloud).RoundTrip(request)
			if err != nil {
				t.Fatal(err)
			}
			var reply, definition map[string]json.RawMessage
			var containers []map[string]json.RawMessage
			r.equal("decoding", []error{
				json.NewDecoder(response.Body).Decode(&reply), response.Body.Close(),
				json.Unmarshal(reply["taskDefinition"], &definition), json.Unmarshal(definition["containerDefinitions"], &containers),
			}, make([]error, 4))
			r.equal(call[0], members(reply), `tags:[ taskDefinition:{`)
			r.equal("definition", members(definition), `compatibilities:[ containerDefinitions:[ cpu:" family:" memory:" networkMode:" placementConstraints:[ `+
				`registeredAt:0 registeredBy:" requiresAttributes:[ requiresCompatibilities:[ revision:0 status:" taskDefinitionArn:" volumes:[`)
			r.equal("container", members(containers[0]), `cpu:0 environment:[ essential:t firelensConfiguration:{ image:" links:[ mountPoints:[ name:" `+
				`portMappings:[ systemControls:[ user:" volumesFrom:[`)
			r.equal("volumes", string(definition["volumes"]), `[{"host":{},"name":"scratch"}]`)
		}
	})
}
