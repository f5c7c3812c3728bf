package settings

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/slipway/slipway/engine/internal/ecs/fields"
	"github.com/slipway/slipway/engine/internal/step"
	"github.com/slipway/slipway/internal/ecsdoc"
)

// strategyOfBlock names the one strategy under which ECS takes each of these blocks.
var strategyOfBlock = map[string]string{
	"linearConfiguration": "LINEAR", "canaryConfiguration": "CANARY", "earlySuccessCriteria": "ROLLING",
}

// foreignBlocks returns the keys of a deployment configuration that are for another strategy than it
// will have, once it is laid over live.
func foreignBlocks(config, live ecsdoc.Object) []string {
	strategy := cmp.Or(config["strategy"], live["strategy"], defaults["strategy"])
	return slices.DeleteFunc(slices.Sorted(maps.Keys(strategyOfBlock)), func(key string) bool {
		return config[key] == nil || strategyOfBlock[key] == strategy
	})
}

// Ignored returns a warning for each block of s that is not sent, because it is another strategy's.
func (s Settings) Ignored(live Settings) []string {
	var warnings []string
	for _, key := range foreignBlocks(block(s[deploymentConfiguration]), block(live[deploymentConfiguration])) {
		warnings = append(warnings, fmt.Sprintf("%s is not sent, because ECS takes it only with the strategy %s: set that strategy, or remove the block",
			key, strategyOfBlock[key]))
	}
	return warnings
}

// Waits returns the times that ECS lets pass in each deployment of a service with these settings.
func (s Settings) Waits() step.Waits {
	config := block(s[deploymentConfiguration])
	value := func(from any, key string) float64 { return float(cmp.Or(block(from)[key], defaults[key])) }
	var waits step.Waits
	add := func(what string, minutes float64) {
		if minutes > 0 {
			waits = append(waits, step.Wait{For: what, Length: time.Duration(minutes) * time.Minute})
		}
	}
	switch config["strategy"] {
	case "LINEAR":
		// No wait follows the step that reaches 100%.
		linear := config["linearConfiguration"]
		add("linear steps", (math.Ceil(100/max(value(linear, "stepPercent"), 1))-1)*value(linear, "stepBakeTimeInMinutes"))
	case "CANARY":
		add("the canary", value(config["canaryConfiguration"], "canaryBakeTimeInMinutes"))
	}
	// Any other pause ends well only if somebody answers it.
	var paused float64
	for _, hook := range fields.Objects(config["lifecycleHooks"]) {
		stages, _ := hook["lifecycleStages"].([]any)
		if timeout := block(hook["timeoutConfiguration"]); hook["targetType"] == "PAUSE" && timeout["action"] == "CONTINUE" {
			paused += float64(len(stages)) * value(timeout, "timeoutInMinutes")
		}
	}
	add("pause hooks", paused)
	add("bakeTimeInMinutes", value(config, "bakeTimeInMinutes"))
	return waits
}
