// Package event is the language between the engine and a front end: events flow out of a run,
// commands and queries flow back. It depends on the standard library alone.
//
// Events are shared between readers and must not be changed. Their text is already masked and
// free of control characters. New event types, fields and constants may appear in any release, so
// a reader ignores what it does not know.
package event

import "time"

// An Event is one fact about a run. Every event is a pointer to a struct of this package.
type Event interface {
	// Head returns the fields that all events share.
	Head() *Header
	isEvent()
}

// A Header says when something happened, and to what.
type Header struct {
	Time time.Time `json:"time"`
	Run  string    `json:"run"`
	// Step is an id such as "service/web". It is empty when the event concerns the whole run.
	Step string `json:"step,omitempty"`
	// Try counts a step's attempts from 1. A retry or a later rollback starts the next one.
	Try int `json:"try,omitempty"`
}

// Head implements [Event].
func (h *Header) Head() *Header { return h }

func (*Header) isEvent() {}
