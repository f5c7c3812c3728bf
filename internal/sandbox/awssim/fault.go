package awssim

import (
	"cmp"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"
)

// Effect is what a Fault does to a call.
type Effect string

// These stop the call from being carried out.
const (
	Throttle      Effect = "throttle"
	ServerError   Effect = "server error"   // HTTP 500, or Fault.Status
	Deny          Effect = "deny"           // AccessDeniedException
	Collide       Effect = "collide"        // the family collision of RegisterTaskDefinition
	Refuse        Effect = "refuse"         // Fault.Code, Message and Status
	UnknownAction Effect = "unknown action" // an HTML page with status 500, as from an emulator
	LoseRequest   Effect = "lose request"   // the connection breaks
	Hang          Effect = "hang"           // no reply until the client gives up
)

// These let the call be carried out, and then spoil the reply.
const (
	ServerErrorAfter Effect = "server error after"
	LoseReply        Effect = "lose reply"
	CutReply         Effect = "cut reply" // the connection breaks halfway through the body
	HangAfter        Effect = "hang after"
)

// These answer 200 with an incomplete body and a Content-Length that matches it, as a faulty proxy
// does. Those that end in After let the call be carried out first, and leave a refusal as it is.
const (
	EmptyBody        Effect = "empty body"
	EmptyBodyAfter   Effect = "empty body after"
	ShortBody        Effect = "short body" // the start of a document
	ShortBodyAfter   Effect = "short body after"
	EmptyObject      Effect = "empty object" // {}, or an XML response with nothing in it
	EmptyObjectAfter Effect = "empty object after"
)

// IncompleteReplies lists the effects that answer 200 with an incomplete body.
var IncompleteReplies = []Effect{EmptyBody, EmptyBodyAfter, ShortBody, ShortBodyAfter, EmptyObject, EmptyObjectAfter}

// These leave a good reply, and combine with any other fault.
const (
	// Stale answers a read with the state of Fault.Lag ago. The past of a service is remembered
	// only from the first such fault on, so inject it before the write that it should hide.
	Stale Effect = "stale"
	// Slow holds the call for Fault.Lag before it is looked at.
	Slow Effect = "slow"
	// EmptyPage gives a page of log events with nothing in it and a token that leads on.
	EmptyPage Effect = "empty page"
)

func (e Effect) preventsEffect() bool {
	switch e {
	case Throttle, ServerError, Deny, Collide, Refuse, UnknownAction, LoseRequest, Hang, EmptyBody, ShortBody, EmptyObject:
		return true
	}
	return false
}

// Fault says which calls go wrong, and how. With only an Effect it strikes every call for good.
type Fault struct {
	Effect Effect

	Action  string          // only this action
	Subject string          // only calls whose Call.Subject is, or lists, this
	When    func(Call) bool // only calls for which this holds; it may use the Cloud
	Skip    int             // spare this many of those first
	Rate    float64         // then strike this share of them, drawn from Options.Seed; 0 is all
	Times   int             // and stop after this many strikes; 0 is never

	Lag           time.Duration // for Stale and Slow: 3 s by default
	Code, Message string        // for Refuse: ClientException by default
	Status        int           // for Refuse, Deny and the server errors
}

type armedFault struct {
	Fault
	dice         *rand.Rand
	seen, struck int
}

// Inject arms a fault. Of several that would break a call, the one injected first does.
func (c *Cloud) Inject(f Fault) (remove func()) {
	defer c.lock()()
	if _, known := operations[f.Action]; f.Effect == "" || f.Action != "" && !known {
		panic("awssim: a fault needs an Effect, and an Action that is simulated: " + f.Action)
	}
	f.Lag = cmp.Or(f.Lag, 3*time.Second)
	if f.Effect == Stale {
		c.memory = max(c.memory, f.Lag)
	}
	c.injected++
	return enlist(c, &c.faults, &armedFault{Fault: f, dice: rand.New(rand.NewPCG(c.options.Seed, c.injected))})
}

// ClearFaults disarms every fault.
func (c *Cloud) ClearFaults() {
	defer c.lock()()
	c.faults = nil
}

// faultPlan is what the armed faults do to one call.
type faultPlan struct {
	Fault      // the one that breaks it, if any
	lag, delay time.Duration
	emptyPage  bool
}

func (c *Cloud) planFaults(faults []*armedFault, call Call) (plan faultPlan) {
	for _, f := range faults {
		breaks := f.Effect != Stale && f.Effect != Slow && f.Effect != EmptyPage
		if breaks && plan.Effect != "" || !f.matches(call) || !c.strikes(f) {
			continue
		}
		switch f.Effect {
		case Stale:
			plan.lag = max(plan.lag, f.Lag)
		case Slow:
			plan.delay += f.Lag
		case EmptyPage:
			plan.emptyPage = true
		default:
			plan.Fault = f.Fault
		}
	}
	return plan
}

func (f *armedFault) matches(call Call) bool {
	return (f.Action == "" || f.Action == call.Action) &&
		(f.Effect != Stale || !call.Write) &&
		(f.Subject == "" || strings.Contains(","+call.Subject+",", ","+f.Subject+",")) &&
		(f.When == nil || f.When(call))
}

func (c *Cloud) strikes(f *armedFault) bool {
	defer c.lock()()
	f.seen++
	if f.seen <= f.Skip || f.Times > 0 && f.struck >= f.Times || f.Rate > 0 && f.dice.Float64() >= f.Rate {
		return false
	}
	f.struck++
	return true
}

// injectedError is nil for the effects that send no AWS error.
func (x *exchange) injectedError() *apiError {
	f := x.plan.Fault
	var refusal *apiError
	switch f.Effect {
	case Throttle:
		refusal = throttled(x.protocol)
	case Collide:
		refusal = clientError(collisionMessage)
	case ServerError, ServerErrorAfter:
		refusal = refuse(x.protocol.code("ServerException", "InternalFailure", "InternalError"),
			"Service Unavailable. Please try again later.").withStatus(http.StatusInternalServerError)
	case Deny:
		refusal = refuse(x.protocol.code("AccessDeniedException", "AccessDenied", "AccessDenied"),
			"User: arn:aws:iam::%s:user/sandbox is not authorized to perform: %s:%s on resource: * because no identity-based policy allows the %[2]s:%[3]s action",
			x.Account, x.op.api, x.Action)
	case Refuse:
		refusal = clientError("The request was refused.")
	default:
		return nil
	}
	refusal.Code, refusal.Message = cmp.Or(f.Code, refusal.Code), cmp.Or(f.Message, refusal.Message)
	return refusal.withStatus(cmp.Or(f.Status, refusal.status))
}
