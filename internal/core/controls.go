package core

import (
	"errors"

	"github.com/allot-scheduler/allot/internal/core/application"
)

// Controlled replaces all that operators have ordered.
type Controlled struct{ Controls application.Controls }

func (v Controlled) apply(e *Engine) { e.applications.SetControls(v.Controls) }

// Requeued says that someone has ordered an application's pods evicted.
type Requeued struct{ Namespace, ID, By string }

func (v Requeued) apply(e *Engine) {
	if app := e.ledger.Application(v.Namespace, v.ID); app != nil {
		e.applications.Requeue(app, v.By)
	}
}

// CheckMove returns why access or limits keep an application from being moved to a queue, or nil. It changes nothing.
func (e *Engine) CheckMove(namespace, id, path string, access application.Access) error {
	app := e.ledger.Application(namespace, id)
	if app == nil {
		return errors.New("it has ended")
	}
	return e.applications.CheckMove(app, path, access)
}
