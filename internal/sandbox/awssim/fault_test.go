package awssim_test

import (
	"context"
	"net/http/httptest"
	"testing"
	"time"

	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/slipway/slipway/internal/sandbox/awssim"
)

var breakages = map[awssim.Effect]struct {
	applied bool
	error   string
}{
	awssim.Throttle:         {false, "ThrottlingException: Rate exceeded"},
	awssim.ServerError:      {false, "StatusCode: 500"},
	awssim.Deny:             {false, "not authorized to perform: ecs:RegisterTaskDefinition"},
	awssim.Collide:          {false, "Too many concurrent attempts"},
	awssim.Refuse:           {false, "ClientException"},
	awssim.UnknownAction:    {false, "deserialization failed"},
	awssim.LoseRequest:      {false, "request send failed"},
	awssim.Hang:             {false, "deadline exceeded"},
	awssim.ServerErrorAfter: {true, "StatusCode: 500"},
	awssim.LoseReply:        {true, "request send failed"},
	awssim.CutReply:         {true, "unexpected EOF"},
	awssim.HangAfter:        {true, "deadline exceeded"},
}

func (r rig) callWithFault(effect awssim.Effect) {
	r.cloud.Inject(awssim.Fault{Action: "RegisterTaskDefinition", Effect: effect, Times: 1})
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel()
	_, err := r.ecs.RegisterTaskDefinition(ctx, minimal("web"))
	if err == nil {
		r.Fatal("the call succeeded")
	}
	want := breakages[effect]
	r.contains(err.Error(), want.error)
	r.equal("applied", len(r.cloud.Revisions("web")) == 1, want.applied)
	r.equal("recorded", []any{r.cloud.Calls()[0].Fault, r.cloud.Calls()[0].Applied}, []any{effect, want.applied})
	r.equal("the next call", errorOf(r.register("web")), nil)
}

func TestFaults(t *testing.T) {
	for effect := range breakages {
		t.Run(string(effect), func(t *testing.T) { simulate(t, instant, func(r rig) { r.callWithFault(effect) }) })
	}
}

func TestBrokenConnectionsOnASocket(t *testing.T) {
	for _, effect := range []awssim.Effect{awssim.LoseRequest, awssim.LoseReply, awssim.CutReply} {
		t.Run(string(effect), func(t *testing.T) {
			cloud := awssim.New(instant)
			server := httptest.NewServer(cloud)
			defer server.Close()
			cfg := config(cloud, "test", awssim.DefaultRegion)
			cfg.BaseEndpoint, cfg.HTTPClient = &server.URL, server.Client()
			rig{t, cloud, ecs.NewFromConfig(cfg)}.callWithFault(effect)
		})
	}
}

func TestFaultsChooseTheirCalls(t *testing.T) {
	pattern := func(seed uint64, fault awssim.Fault) (struck string) {
		simulate(t, awssim.Options{Seed: seed}, func(r rig) {
			fault.Effect = awssim.Throttle
			r.cloud.Inject(fault)
			for _, family := range "abababababababab" {
				struck += map[bool]string{true: ".", false: "x"}[errorOf(r.register(string(family))) == nil]
			}
		})
		return struck
	}
	r := rig{T: t}
	r.equal("by count", pattern(0, awssim.Fault{Skip: 2, Times: 3}), "..xxx...........")
	r.equal("by subject", pattern(0, awssim.Fault{Subject: "b", Times: 2}), ".x.x............")
	r.equal("by predicate", pattern(0, awssim.Fault{When: func(c awssim.Call) bool { return c.Subject == "a" }}), "x.x.x.x.x.x.x.x.")
	r.equal("same seed", pattern(1, awssim.Fault{Rate: 0.5}), pattern(1, awssim.Fault{Rate: 0.5}))
	r.equal("other seed", pattern(1, awssim.Fault{Rate: 0.5}) == pattern(2, awssim.Fault{Rate: 0.5}), false)
}

func TestTokenBuckets(t *testing.T) {
	accepted := func(r rig) (n int) {
		for errorOf(r.register("web")) == nil {
			n++
		}
		return n
	}
	simulate(t, instant, func(r rig) {
		r.equal("burst", accepted(r), 20)
		_, err := r.ecs.DeregisterTaskDefinition(r.Context(), &ecs.DeregisterTaskDefinitionInput{TaskDefinition: new("web:1")})
		r.refused(err, "ThrottlingException", "Rate exceeded")
		r.equal("another region", accepted(rig{r.T, r.cloud, ecs.NewFromConfig(config(r.cloud, "test", "eu-west-1"))}), 20)
		after(3)
		r.equal("refill", accepted(r), 3)
		after(10)
		r.cloud.DrainBucket("RegisterTaskDefinition")
		r.cloud.Compete("RegisterTaskDefinition", 0.5)
		after(4)
		r.equal("shared with a rival", accepted(r), 2)
		r.equal("throttles", r.cloud.Counts().Throttles, 5)
	})
	simulate(t, awssim.Options{RegisterLatency: -1, Limits: map[string]awssim.Limit{"RegisterTaskDefinition": {Burst: 2}}}, func(r rig) {
		r.equal("own limit", accepted(r), 2)
	})
}

func TestCallsAreHookedAndRecorded(t *testing.T) {
	simulate(t, awssim.Options{}, func(r rig) {
		r.cloud.AddService(awssim.Service{Name: "web"})
		var seen []int
		look := func(awssim.Call) { seen = append(seen, r.state().Desired) }
		removeBefore, removeAfter := r.cloud.Before("UpdateService", look), r.cloud.After("UpdateService", look)
		out := ok(r.update(update{DesiredCount: new(int32(5))}))
		removeBefore()
		removeAfter()
		ok(r.update(update{}))
		r.describe()
		r.equal("hooks saw", seen, []int{2, 5})

		call := r.cloud.Calls("UpdateService")[0]
		id, _ := awsmiddleware.GetRequestIDMetadata(out.ResultMetadata)
		r.equal("call", []any{call.Subject, call.RequestID, call.Done.Sub(call.At)}, []any{"web", id, 15 * time.Millisecond})
		r.contains(string(call.Request), `"desiredCount":5`)
		r.equal("counts", r.cloud.Counts(), awssim.Counts{Calls: 3, Writes: 2, Applied: 2, ByAction: map[string]int{"UpdateService": 2, "DescribeServices": 1}})
	})
}
