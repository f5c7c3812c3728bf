package event

import "time"

// A Query asks a run for detail that is too large, too costly or too secret for an event.
type Query interface{ isQuery() }

// An Answer is the reply to a [Query]. Each query names the fields that it fills.
type Answer struct {
	Tasks       []Task
	Logs        []LogLine
	Changes     []Change
	Rules       []Rule
	Budgets     []Budget
	Consequence string
	Repository  *Repository
	Containers  []string
	Deployments []Deployment
	Messages    []ServiceMessage
	Definition  []Section
	Metrics     *Metrics
	// Gap says which part of the answer could not be read, and why.
	Gap string
}

// TasksQuery fills Tasks with a step's running and recently stopped tasks.
type TasksQuery struct{ Step string }

// LogsQuery fills Logs with the latest lines of a step's newest tasks, oldest first, and Containers
// with the names of all their containers. Ask again to follow them.
type LogsQuery struct {
	Step string
	// Container, if set, leaves out the lines of all others.
	Container string
}

// ImagesQuery fills Repository with what one of a service's containers could run: by default its main one.
type ImagesQuery struct{ Step, Container string }

// DeploymentsQuery fills Deployments with a service's latest, newest first.
type DeploymentsQuery struct {
	Step string
	// Reveal asks for the environment values in their changes.
	Reveal bool
}

// MessagesQuery fills Messages with what ECS keeps of a service's event log, oldest first. The Time of
// each is ECS's own.
type MessagesQuery struct{ Step string }

// DefinitionQuery fills Definition with the revision that a service serves, and its main settings.
type DefinitionQuery struct {
	Step string
	// Reveal asks for the environment values.
	Reveal bool
}

// MetricsQuery fills Metrics with a service's last hour, and Deployments with those that began in it.
// CloudWatch charges for the read, so a run makes it at most once a minute for each service.
type MetricsQuery struct{ Step string }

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
func (DeploymentsQuery) isQuery() {}
func (MessagesQuery) isQuery()    {}
func (DefinitionQuery) isQuery()  {}
func (MetricsQuery) isQuery()     {}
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
	New bool
	// Current marks one of the deployment that its service is set to.
	Current    bool
	State      string
	Health     string
	StopReason string
	StartedAt  time.Time
	CreatedAt  time.Time
	Zone       string
	// Image is that of its main container, if that is known.
	Image string
	// Target is its state as a load balancer's target, if it is one, and TargetReason why that is not healthy.
	Target, TargetReason string
}

// A Section is a part of a service's definition: its revision, one container, or its settings.
type Section struct {
	Title  string
	Fields []Field
}

// A Field is one line of a [Section]. A list has a field of the same name for each of its items.
type Field struct {
	Name string
	// Key names the item, in a list of variables or secrets.
	Key   string
	Value string
	// Masked marks an environment value, which is [Mask] unless it was asked for.
	Masked bool
}

// Metrics are a service's measurements, by the minute, from From until just before Until.
type Metrics struct {
	From, Until time.Time
	Series      []Series
}

// A Series is one measurement over time.
type Series struct {
	Name string
	// Percent is false for a count in each minute.
	Percent bool
	// Points are oldest first. A minute for which CloudWatch has nothing is left out.
	Points []Point
}

// A Point is the value of the minute that starts at At.
type Point struct {
	At    time.Time
	Value float64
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
