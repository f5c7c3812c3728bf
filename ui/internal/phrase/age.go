package phrase

import (
	"fmt"
	"strings"
	"time"
)

// Age returns d in its largest unit: "42s", "6m", "3h", "2d".
func Age(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return Duration(d)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/day)
}

// Who returns the name of the user or the role's session in an ARN.
func Who(arn string) string { return arn[strings.LastIndexAny(arn, "/:")+1:] }
