package runview

import (
	"context"
	"maps"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/feed"
	"github.com/slipway/slipway/ui/internal/keys"
	"github.com/slipway/slipway/ui/internal/screen"
	"github.com/slipway/slipway/ui/internal/theme"
)

// Values are the environment values of plans, held only while the operator wants to see them.
type Values struct {
	wanted, pending bool
	revealed        map[*event.Planned][]event.Change
	// version counts the changes to revealed.
	version int
}

// NewValues takes whether the console starts with values shown.
func NewValues(wanted bool) *Values { return &Values{wanted: wanted} }

// maskedPlans returns those plans of some rows that hide a value.
func maskedPlans(rows ...*board.Row) []*event.Planned {
	var plans []*event.Planned
	for _, row := range rows {
		if board.Masked(row.Plan) {
			plans = append(plans, row.Plan)
		}
	}
	return plans
}

// binding is the key that shows and hides values, on a screen that may have some to show.
func (v *Values) binding(anyMasked bool) keys.Binding {
	hint := "reveal values"
	if v.wanted {
		hint = "hide values"
	}
	return keys.Binding{
		Key: keys.Reveal, Hint: hint,
		Blocked: theme.When(!v.wanted && !anyMasked, "Nothing here is hidden. v reveals environment values in the plan, in Diff and Definition, and in what a deployment changed."),
		Run: keys.Local(func() {
			v.wanted, v.revealed = !v.wanted, nil
			v.version++
		}),
	}
}

// load asks a run for the values of the plans in view, if they are wanted.
func (v *Values) load(console screen.Console, f *feed.Feed, rows ...*board.Row) tea.Cmd {
	if !v.wanted || v.pending {
		return nil
	}
	missing := slices.DeleteFunc(maskedPlans(rows...), func(plan *event.Planned) bool {
		_, known := v.revealed[plan]
		return known
	})
	if len(missing) == 0 {
		return nil
	}
	v.pending = true
	ctx := console.Context()
	return screen.Later(func() (map[*event.Planned][]event.Change, error) { return askForValues(ctx, f, missing) },
		func(revealed map[*event.Planned][]event.Change, err error) tea.Cmd {
			v.pending = false
			switch {
			case err != nil:
				v.wanted = false
				console.Refuse(err.Error())
			case v.wanted:
				maps.Copy(revealed, v.revealed)
				v.revealed = revealed
				v.version++
			}
			return nil
		})
}

func askForValues(ctx context.Context, f *feed.Feed, plans []*event.Planned) (map[*event.Planned][]event.Change, error) {
	revealed := map[*event.Planned][]event.Change{}
	for _, plan := range plans {
		answer, err := f.Run.Ask(ctx, event.ValuesQuery{Step: plan.Step})
		if err != nil {
			return nil, err
		}
		revealed[plan] = board.Clean(answer.Changes)
	}
	return revealed, nil
}
