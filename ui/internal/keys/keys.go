// Package keys is the console's one table of keys. A screen binds some of them, and its bindings
// drive the handling, the footer and the help.
package keys

// A Key is a row of the table.
type Key struct {
	// Name is how the footer and the help spell it, and Presses how Bubble Tea does.
	Name    string
	Presses []string
	// Help is its sentence in the help. With none it is not listed.
	Help    string
	Section Section
	// Writes marks a key that can change a cloud. A read-only console does not have it.
	Writes bool
}

// A Section is a heading in the help.
type Section string

// The sections.
const (
	Answer Section = "Answer"
	Change Section = "Change a service"
	Act    Section = "Act on a run"
	Look   Section = "Look"
	Move   Section = "Move"
	// Leave holds the keys that the footer never drops.
	Leave Section = "Leave"
)

// Table is every key, in the order of the help.
var Table []*Key

func reads(section Section, name, help string, presses ...string) *Key {
	k := &Key{Name: name, Presses: presses, Help: help, Section: section}
	Table = append(Table, k)
	return k
}

func writes(section Section, name, help string, presses ...string) *Key {
	k := reads(section, name, help, presses...)
	k.Writes = true
	return k
}

// The keys that answer a question or end an input.
var (
	Yes    = writes(Answer, "y", "accept the plan, or the abort or rollback just described", "y", "Y")
	No     = writes(Answer, "n", "decline it: nothing is sent", "n", "N")
	Cancel = reads(Answer, "n", "", "n", "N", "esc", "q")
	Submit = reads(Answer, "enter", "", "enter")
	Escape = reads(Answer, "esc", "", "esc")
	// Previous and Next move while letters are typed.
	Previous = reads(Answer, "↑", "", "up", "ctrl+p")
	Next     = reads(Answer, "↓", "", "down", "ctrl+n")
	Vary     = reads(Answer, "tab", "", "tab")
)

// The keys of the home screen that start a run, each with a plan that waits for y, or a connection.
var (
	Deploy   = writes(Change, "d", "deploy: pick a tag, or type a tag or an image", "d")
	Scale    = writes(Change, "=", "scale: set the count, the autoscaling bounds, or both", "=")
	Restart  = writes(Change, "ctrl+r", "restart: replace the tasks", "ctrl+r")
	Mark     = writes(Change, "x", "mark the row; d, b, = and ctrl+r act on all that are marked, as one run", "x")
	Variable = writes(Change, "e", "set or unset a variable", "e")
	Lock     = writes(Change, "L", "lock, or unlock", "L")
	Shell    = writes(Change, "s", "open a shell in the task under the cursor, or else a healthy one", "s")
	Forward  = writes(Change, "f", "forward a port to that task", "f")
	StopTask = writes(Change, "ctrl+k", "stop the task under the cursor, in the Tasks pane", "ctrl+k")
)

// The keys that act on a run.
var (
	Continue = writes(Act, "c", "continue a step that waits at a gate or a pause hook", "c")
	Retry    = writes(Act, "r", "retry this step from the files as they are now; in a backoff, try now", "r")
	RetryAll = writes(Act, "R", "retry every step that ended badly", "R")
	Abort    = writes(Act, "a", "abort this step: a rollout is rolled back (asks first)", "a")
	AbortAll = writes(Act, "A", "abort the whole run (asks first)", "A")
	RollBack = writes(Act, "b", "roll back (asks first); in History, to the deployment under the cursor", "b")
	Pause    = writes(Act, "p", "pause or resume the queue; steps that have started carry on", "p")
)

// The keys that change what is shown.
var (
	NextProblem     = reads(Look, "n", "go to the next step that needs attention", "n")
	PreviousProblem = reads(Look, "N", "go to the previous one", "N")
	Reveal          = reads(Look, "v", "reveal or hide environment values in the plan and the panes", "v")
	Back            = reads(Look, "esc", "go back; on the board, clear the filter", "esc")
	Open            = reads(Look, "enter", "open the step's panes on the whole screen", "enter")
	NextPane        = reads(Look, "tab", "next pane (also l, or the right arrow)", "tab", "right", "l")
	PreviousPane    = reads(Look, "shift+tab", "previous pane (also h, or the left arrow)", "shift+tab", "left", "h")
	Filter          = reads(Look, "/", "filter by name, state or place; ! keeps what needs attention", "/")
	Inspect         = reads(Look, "enter", "in History on the whole screen, show what the deployment changed", "enter")
	Search          = reads(Look, "/", "in Logs on the whole screen, keep the lines that hold a text", "/")
	Container       = reads(Look, "C", "in Logs, show one container after another, or all", "C")
	Chart           = reads(Look, "t", "time chart of the run, and the API budgets", "t")
	Sort            = reads(Look, "o", "sort by trouble, by name, or by the latest deployment", "o")
	GoTo            = reads(Look, ":", "go to another environment, cluster, region or profile", ":")
	TryAgain        = reads(Look, "r", "try again now; it is tried every 15 seconds anyway", "r")
	Demo            = reads(Look, "d", "explore a simulated account, which needs no credentials", "d")
)

// The keys that move a cursor, or scroll.
var (
	Up       = reads(Move, "k", "up (also the arrow, and the wheel)", "up", "k")
	Down     = reads(Move, "j", "down", "down", "j")
	PageUp   = reads(Move, "pgup", "a page up (also ctrl+u)", "pgup", "ctrl+u", "ctrl+b")
	PageDown = reads(Move, "pgdn", "a page down (also ctrl+d, space)", "pgdown", "ctrl+d", "ctrl+f", "space")
	Top      = reads(Move, "g", "to the top", "g", "home")
	End      = reads(Move, "G", "to the end; in Logs and Timeline, follow again", "G", "end")
)

// The keys that lead out.
var (
	Help      = reads(Leave, "?", "this help", "?")
	CloseHelp = reads(Leave, "?", "", "?", "q")
	Quit      = reads(Leave, "q", "detach (also ctrl+c): never changes the cloud; prints how to resume", "q")
	Interrupt = reads(Leave, "ctrl+c", "", "ctrl+c")
)
