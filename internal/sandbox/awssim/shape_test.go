package awssim_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/sandbox/awssim"
)

// wireObject is a reply as it is on the wire, where the SDK would hide a missing or unknown key.
type wireObject map[string]json.RawMessage

func (r rig) wire(action, body string) wireObject {
	request := httptest.NewRequestWithContext(r.Context(), http.MethodPost, "/", strings.NewReader(body))
	request.Header.Set("X-Amz-Target", "AmazonEC2ContainerServiceV20141113."+action)
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/ecs/aws4_request, SignedHeaders=host, Signature=0")
	reply := httptest.NewRecorder()
	r.cloud.ServeHTTP(reply, request)
	r.equal(action+" "+reply.Body.String(), reply.Code, http.StatusOK)
	return wireValue[wireObject](reply.Body.Bytes())
}

func wireValue[T any](raw json.RawMessage) T {
	value := new(T)
	return *ok(value, json.Unmarshal(raw, value))
}

func (o wireObject) object(key string) wireObject { return wireValue[wireObject](o[key]) }
func (o wireObject) first(key string) wireObject  { return wireValue[[]wireObject](o[key])[0] }

// hasKeys wants exactly these keys.
func (r rig) hasKeys(what string, o wireObject, keys string) {
	r.equal(what, strings.Join(slices.Sorted(maps.Keys(o)), " "), strings.Join(slices.Sorted(strings.FieldsSeq(keys)), " "))
}

// The keys that ECS was seen to send, and those that its API reference has added since.
const (
	serviceKeys = `serviceArn serviceName clusterArn status desiredCount runningCount pendingCount taskDefinition loadBalancers
		serviceRegistries deploymentConfiguration deploymentController events createdAt createdBy placementConstraints placementStrategy
		healthCheckGracePeriodSeconds schedulingStrategy enableECSManagedTags propagateTags enableExecuteCommand availabilityZoneRebalancing `
	rolloutKeys    = "deployments currentServiceDeployment currentServiceRevisions "
	deploymentKeys = "id status taskDefinition desiredCount pendingCount runningCount failedTasks createdAt updatedAt rolloutState rolloutStateReason "
	recordKeys     = "serviceDeploymentArn serviceArn clusterArn status createdAt startedAt finishedAt "
	fargateKeys    = "platformVersion platformFamily networkConfiguration "
)

func TestRepliesHaveTheKeysOfECS(t *testing.T) {
	for name, c := range map[string]struct {
		service     awssim.Service
		placed, own string
	}{
		"fargate":  {awssim.Service{}, fargateKeys + "launchType ", "roleArn"},
		"provider": {awssim.Service{Settings: `{"capacityProviderStrategy": [{"capacityProvider": "FARGATE"}]}`}, fargateKeys + "capacityProviderStrategy ", "roleArn"},
		"ec2":      {awssim.Service{Daemon: true}, "launchType ", ""},
	} {
		scenario(t, name, c.service, func(r rig) {
			brief := r.wire("ListServiceDeployments", `{"cluster": "prod", "service": "web"}`).first("serviceDeployments")
			r.hasKeys("a listed record", brief, recordKeys+"targetServiceRevisionArn")
			record := r.wire("DescribeServiceDeployments", `{"serviceDeploymentArns": [`+string(brief["serviceDeploymentArn"])+`]}`).first("serviceDeployments")
			r.hasKeys("a record", record, recordKeys+"updatedAt sourceServiceRevisions targetServiceRevision deploymentConfiguration deploymentCircuitBreaker alarms")
			r.hasKeys("its target", record.object("targetServiceRevision"), "arn requestedTaskCount runningTaskCount pendingTaskCount")
			r.hasKeys("its breaker", record.object("deploymentCircuitBreaker"), "status failureCount threshold")
			r.equal("its alarms", string(record["alarms"]), `{"status":"DISABLED"}`)
			r.equal("its alarms' configuration", string(record.object("deploymentConfiguration")["alarms"]), `{"alarmNames":[],"enable":false,"rollback":false}`)
			revision := r.wire("DescribeServiceRevisions", `{"serviceRevisionArns": [`+string(brief["targetServiceRevisionArn"])+`]}`).first("serviceRevisions")
			r.hasKeys("a revision", revision, c.placed+"serviceRevisionArn serviceArn clusterArn taskDefinition containerImages guardDutyEnabled serviceConnectConfiguration createdAt")

			described := r.wire("DescribeServices", `{"cluster": "prod", "services": ["web"]}`).first("services")
			updated := r.wire("UpdateService", `{"cluster": "prod", "service": "web", "forceNewDeployment": true}`).object("service")
			for _, service := range []wireObject{described, updated} {
				r.hasKeys("a service", service, serviceKeys+rolloutKeys+c.placed+c.own)
				r.hasKeys("a deployment", service.first("deployments"), deploymentKeys+c.placed)
				if service["platformVersion"] != nil {
					r.equal("the platform versions", string(service["platformVersion"])+string(service.first("deployments")["platformVersion"]), `"LATEST""1.4.0"`)
				}
				if service["capacityProviderStrategy"] != nil {
					r.hasKeys("a provider", service.first("capacityProviderStrategy"), "capacityProvider weight base")
				}
			}
		})
	}
	scenario(t, "codedeploy", awssim.Service{Controller: "CODE_DEPLOY", LoadBalancer: true}, func(r rig) {
		service := r.wire("DescribeServices", `{"cluster": "prod", "services": ["web"]}`).first("services")
		r.hasKeys("a service", service, serviceKeys+fargateKeys+"launchType roleArn taskSets")
		r.hasKeys("a task set", service.first("taskSets"), fargateKeys+`id taskSetArn serviceArn clusterArn status taskDefinition computedDesiredCount
			pendingCount runningCount createdAt updatedAt launchType loadBalancers serviceRegistries scale stabilityStatus stabilityStatusAt tags`)
	})
}
