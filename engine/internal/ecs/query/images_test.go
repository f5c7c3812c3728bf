package query_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/engine"
	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/test/enginetest"
)

const (
	web = "service/web"
	ecr = "123456789012.dkr.ecr.us-east-1.amazonaws.com/shop"
)

func TestImages(t *testing.T) {
	pushTags := func(aws *awssim.Cloud) {
		for i := 3; i <= 6; i++ {
			aws.PushImageAt(fmt.Sprint(ecr, ":v", i), time.Now().Add(time.Duration(i-10)*time.Minute))
		}
		aws.PushImage(ecr + ":sha256-" + strings.Repeat("a", 64) + ".sig")
		aws.PushImage(ecr + "-other:v9")
		aws.DeleteImage(ecr + ":v4")
	}
	for name, c := range map[string]struct {
		repository string
		prepare    func(*awssim.Cloud)
		// want marks the tag that runs with a star. It is empty where any tags will do.
		want, limited, partial string
	}{
		"by push time":        {repository: ecr, prepare: pushTags, want: "v6 v5 v3 v2* v1"},
		"running tag is gone": {repository: ecr, prepare: func(aws *awssim.Cloud) { aws.DeleteImage(ecr + ":v2") }, want: "v1 v2*"},
		"denied": {repository: ecr, want: "v2* v1", limited: "DescribeImages is denied", prepare: func(aws *awssim.Cloud) {
			pushTags(aws)
			aws.Inject(awssim.Fault{Effect: awssim.Deny, Action: "DescribeImages"})
		}},
		"another registry": {repository: "example/web", prepare: pushTags, want: "v2* v1", limited: "only ECR's tags"},
		"too many pages": {repository: ecr, partial: "only 20 of its images", prepare: func(aws *awssim.Cloud) {
			for i := range 30 {
				aws.PushImage(fmt.Sprint(ecr, ":b", i))
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			enginetest.Run(t, sandbox.Options{AWS: awssim.Options{LongestPage: 2}}, func(t *testing.T, rig *enginetest.Rig) {
				rig.AWS.AddService(awssim.Service{Name: "web", Image: c.repository + ":v2", Earlier: []string{c.repository + ":v1"}})
				rig.Manifest("services: {web: {}}")
				c.prepare(rig.AWS)
				watch := rig.Start(engine.Request{Verb: event.VerbWatch, Interactive: true})
				defer watch.Detach()
				enginetest.Await[*event.StepFinished](watch, web)

				found := watch.Ask(event.ImagesQuery{Step: web}).Repository
				var tags []string
				for _, image := range found.Images {
					tags = append(tags, image.Tag+map[bool]string{true: "*"}[image.Running])
				}
				got := strings.Join(tags, " ")
				if differs := c.want != "" && got != c.want; differs || !strings.Contains(got, "v2*") || found.Name != c.repository {
					t.Errorf("%s has %s, want %s", found.Name, got, c.want)
				}
				for _, note := range [][2]string{{found.Limited, c.limited}, {found.Partial, c.partial}} {
					if (note[0] == "") != (note[1] == "") || !strings.Contains(note[0], note[1]) {
						t.Errorf("it says %q, want %q", note[0], note[1])
					}
				}
				if _, err := watch.Run.Ask(t.Context(), event.ImagesQuery{Step: web, Container: "nosuch"}); !strings.Contains(fmt.Sprint(err), "it has web") {
					t.Errorf("an unknown container gives %v", err)
				}
			})
		})
	}
}
