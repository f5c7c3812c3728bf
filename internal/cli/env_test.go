package cli_test

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/sandbox/awssim"
)

func TestEnvListsValuesOnlyWhenAsked(t *testing.T) {
	sh := shop(t, "")
	sh.AWS.AddService(awssim.Service{Name: "site", Environment: map[string]string{"TOKEN": "hunter2"}})
	list := []string{"env", "--cluster", "prod", "site"}
	hidden := sh.Run(list...).Want(0, "site:1", "TOKEN  variable")
	sh.Run(append(list, "--reveal")...).Want(0, "TOKEN  variable  hunter2")
	sh.Run(append(list, "--reveal", "-o", "json", "--events", "events")...).Want(0, `"value":"hunter2"`)
	if all := hidden.String() + sh.Read("events"); strings.Contains(all, "hunter2") {
		t.Errorf("a value is in %s", all)
	}
}

func TestEnvAndRunRefuseBadArguments(t *testing.T) {
	sh := shop(t, "")
	for args, advice := range map[string]string{
		"env A=hunter2":                         "name the service first",
		"env backend hunter2":                   "NAME=VALUE",
		"env backend =hunter2":                  "NAME=VALUE",
		"env backend A=hunter2 A=hunter2":       "each name once",
		"env backend A=hunter2 --container=":    "--container is empty",
		"run backend ls hunter2":                "after --",
		"run backend ls --all":                  "after --",
		"run backend worker -- ls":              "one service",
		"run backend --":                        "the command is empty",
		"run backend --image backend=a:b -- ls": "leave --image out",
	} {
		words := strings.Fields(args)
		out := sh.Run(append([]string{words[0], "--cluster", "prod", "--yes"}, words[1:]...)...).Want(2, advice)
		if shown := out.Out + out.Err; strings.Contains(shown, "hunter2") || writes(sh) > 0 {
			t.Errorf("a value was shown, or something written: %s", out)
		}
	}
}
