package journal

import (
	"cmp"
	"maps"
	"strings"

	"github.com/slipway/slipway/engine/event"
)

// upgradeServiceMemo returns a memo's values as this release writes them. previous is the step's
// memo before it, already upgraded, or nil.
//
// The first release had no back_deployed, and noted under back the way back from a service's latest
// write, even if that write was itself the way back. Now it is that from all the step's writes.
func upgradeServiceMemo(memo Memo, previous *Memo) map[string]string {
	_, current := memo.Values["back_deployed"]
	_, wrote := memo.Values["write"]
	restores := memo.Undo || memo.Values["ends"] != ""
	if current || !strings.HasPrefix(memo.Step, "service/") || memo.Values == nil {
		return memo.Values
	}
	values := maps.Clone(memo.Values)
	switch {
	case restores:
		upgradeRestore(values, previous)
	case values["write"] == "create":
		values["back_deployed"], values["created"] = values["revision"], "true"
	case values["write"] == "settings" && values["back"] == "":
		values["back_deployed"] = ""
	case values["write"] != "" && values["revision"] != values["back"]:
		values["back_deployed"] = values["revision"]
	case wrote && values["write"] == "": // ECS refused it
		values["back"], values["back_settings"] = "", ""
	}
	return values
}

func upgradeRestore(values map[string]string, previous *Memo) {
	var forward map[string]string
	if previous != nil {
		forward = previous.Values
	}
	values["back_settings"], values["back_deployed"] = forward["back_settings"], forward["back_deployed"]
	if values["write"] == "" {
		for _, key := range []string{"back", "revision", "before", "before_at", "deployment", "began"} {
			values[key] = forward[key]
		}
		return
	}
	values["ends"] = cmp.Or(values["ends"], string(event.RolledBack))
	if values["write"] == "settings" {
		values["back"], values["back_deployed"] = "", "" // the revision was back already
		return
	}
	values["back_deployed"] = cmp.Or(values["back_deployed"], values["back"], "unknown")
	values["back"] = values["revision"]
}
