package host

import (
	"fmt"
	"strings"

	"github.com/slipway/slipway/engine/event"
)

// CheckTarget fails if a step that the screen shows in one place now leads to another. Each key reads
// the files and the credentials afresh, and either may have changed since the watch began. A part that
// is unknown or masked on either side is not compared.
func CheckTarget(step string, shown, now event.Target) error {
	var before, after []string
	for _, part := range []struct{ name, shown, now string }{
		{"account", shown.Account, now.Account},
		{"region", shown.Region, now.Region},
		{"cluster", shown.Cluster, now.Cluster},
		{"subscription", shown.Subscription, now.Subscription},
		{"resource group", shown.ResourceGroup, now.ResourceGroup},
	} {
		if known := isKnown(part.shown) && isKnown(part.now); known && part.shown != part.now {
			before, after = append(before, part.name+" "+part.shown), append(after, part.name+" "+part.now)
		}
	}
	if len(before) == 0 {
		return nil
	}
	return fmt.Errorf("%s is shown in %s, and the files or the credentials now lead to %s: put them back, or press : and choose the place again",
		step, strings.Join(before, ", "), strings.Join(after, ", "))
}

func isKnown(part string) bool { return part != "" && !strings.Contains(part, event.Mask) }
