package event

import "time"

// A Query asks a run for detail that is too large, too costly or too secret for an event.
type Query interface{ isQuery() }

// An Answer is the reply to a [Query]. Each query names the one field that it fills.
type Answer struct {
	Tasks       []Task
	Logs        []LogLine
	Changes     []Change
	Rules       []Rule
	Budgets     []Budget
	Consequence string
	Repository  *Repository
}

// TasksQuery fills Tasks with a step's running and recently stopped tasks.
type TasksQuery struct{ Step string }

// LogsQuery fills Logs with the latest lines of a step's newest tasks, oldest first. Ask again to
// follow them.
type LogsQuery struct {
	Step string
	// Container, if set, leaves out the lines of all others.
	Container string
}

// ImagesQuery fills Repository with what one of a service's containers could run: by default its main one.
type ImagesQuery struct{ Step, Container string }

// ValuesQuery fills Changes with a step's plan, environment values revealed.
type ValuesQuery struct{ Step string }

// RulesQuery fills Rules with the table of a security group, by direction and priority.
type RulesQuery struct{ Step string }

// BudgetsQuery fills Budgets. It makes no call to a cloud.
type BudgetsQuery struct{}

// ConsequenceQuery fills Consequence with exactly what an [Abort] or a [RollBack] would do now.
// The error says why the command would be refused.
type ConsequenceQuery struct{ Command Command }

func (TasksQuery) isQuery()       {}
func (ImagesQuery) isQuery()      {}
func (LogsQuery) isQuery()        {}
func (ValuesQuery) isQuery()      {}
func (RulesQuery) isQuery()       {}
func (BudgetsQuery) isQuery()     {}
func (ConsequenceQuery) isQuery() {}

// A Task is one ECS task.
type Task struct {
	ID       string
	Revision string
	// New marks a task of the deployment that the step follows.
	New        bool
	State      string
	Health     string
	StopReason string
	StartedAt  time.Time
}

// A LogLine is one line of a container's output.
type LogLine struct {
	At        time.Time `json:"at"`
	Task      string    `json:"task"`
	Container string    `json:"container"`
	Text      string    `json:"text"`
}

// A Rule is one row of a security group's table.
type Rule struct {
	Name        string
	Priority    int
	Direction   string
	Access      string
	Protocol    string
	Source      string
	Destination string
	Ports       string
	// Ours marks a rule that the manifest names.
	Ours bool
	// Owner names the Azure service that a foreign rule seems to belong to, if any.
	Owner string
	// Pending is "add", "change" or "remove" while the group differs from the manifest here.
	Pending string
}

// A Budget is our copy of one of a cloud's token buckets.
type Budget struct {
	Name      string
	Available int
	Capacity  int
	// Waiting is the number of calls queued for a token.
	Waiting int
	// HeldUntil is the end of a pause that the server demanded.
	HeldUntil time.Time
}
