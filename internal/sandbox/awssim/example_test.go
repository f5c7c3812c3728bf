package awssim_test

import (
	"fmt"

	"github.com/slipway/slipway/internal/sandbox/awssim"
)

func ExampleRegion_AddService() {
	cloud := awssim.New(awssim.Options{})
	cloud.AddService(awssim.Service{Name: "web", History: 40, Earlier: []string{"example/web:v0", "example/web:crash"}})

	web := cloud.Service("prod", "web")
	for _, d := range web.Deployments {
		fmt.Println(d.Revision, d.Outcome)
	}
	fmt.Println("serving", web.Serving)
	// Output:
	// web:41 succeeded
	// web:42 rolled back
	// web:43 succeeded
	// serving web:43
}
