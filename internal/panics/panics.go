// Package panics keeps a bug in one step from ending the process, which would leave the other steps
// unfollowed and the terminal raw.
package panics

import (
	"errors"
	"fmt"
	"sync"
)

// ErrBug is wrapped by the error that a panic becomes.
var ErrBug = errors.New("a bug in slipway stopped this step; please report it")

// Catch returns the error of f, or its panic as an error.
func Catch(f func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case passedOn:
			err = cause.err
		default:
			err = fmt.Errorf("%w: %v", ErrBug, cause)
		}
	}()
	return f()
}

// passedOn is a panic that a Group has caught once already.
type passedOn struct{ err error }

// A Group is a sync.WaitGroup whose goroutines panic in Wait, on the goroutine that started them.
// The zero value is empty.
type Group struct {
	running sync.WaitGroup
	once    sync.Once
	caught  error
}

// Go calls f in a new goroutine.
func (g *Group) Go(f func()) {
	g.running.Go(func() {
		if err := Catch(func() error { f(); return nil }); err != nil {
			g.once.Do(func() { g.caught = err })
		}
	})
}

// Wait blocks until every goroutine has ended, and panics if one of them did.
func (g *Group) Wait() {
	g.running.Wait()
	if g.caught != nil {
		panic(passedOn{g.caught})
	}
}
