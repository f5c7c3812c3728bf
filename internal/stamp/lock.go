package stamp

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// The tags of a lock, on a service or a cluster. The first is the lock, and the others describe it.
const (
	LockReason = Prefix + "lock"
	LockBy     = Prefix + "lock-by"
	LockUntil  = Prefix + "lock-until"
)

// noEnd is written in place of a time, so that one call replaces all of an earlier lock.
const noEnd = "unlock"

// A Lock is a freeze of a service or a cluster. Any of its fields may be empty.
type Lock struct {
	// By is the ARN of a principal.
	By, Reason string
	// Until is by ECS's clock.
	Until time.Time
	// Cluster is set if the lock is that of the whole cluster.
	Cluster string
}

// LockIn returns the lock that a resource's tags hold at a time, or nil. People edit tags, so an end
// that cannot be read counts as none.
func LockIn(tags map[string]string, now time.Time) *Lock {
	reason, locked := tags[LockReason]
	until := parseEnd(tags[LockUntil])
	if expired := !until.IsZero() && !now.Before(until); expired || !locked {
		return nil
	}
	return &Lock{By: tags[LockBy], Reason: reason, Until: until}
}

func parseEnd(value string) time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if end, err := time.Parse(layout, strings.TrimSpace(value)); err == nil {
			return end.UTC()
		}
	}
	return time.Time{}
}

// Tags is the reverse of LockIn.
func (l Lock) Tags() map[string]string {
	until := noEnd
	if !l.Until.IsZero() {
		until = l.Until.UTC().Format(time.RFC3339)
	}
	return map[string]string{LockReason: l.Reason, LockBy: Value(l.By), LockUntil: until}
}

// String says who, until when and why.
func (l Lock) String() string {
	text := "locked"
	if l.Cluster != "" {
		text = "cluster " + l.Cluster + " is locked"
	}
	if l.By != "" {
		text += " by " + Principal(l.By)
	}
	until := "it is unlocked"
	if !l.Until.IsZero() {
		until = Time(l.Until)
	}
	return fmt.Sprintf("%s until %s: %s", text, until, cmp.Or(l.Reason, "no reason is given"))
}

// Time words a moment for people in any time zone.
func Time(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }
