// Package control takes operators' orders: to pause, resume, move, prioritize and requeue.
//
// The Orders in the store are the truth. A Desk checks a Command against who gives it, against the
// orders that stand and against the engine. It then writes the store, and only after that tells the engine.
// So an order that was confirmed outlives any crash.
package control

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/application"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/store"
)

// Verb is a kind of order.
type Verb string

// The verbs. Resume takes a Pause away, and is never stored.
const (
	Pause      Verb = "pause"
	Resume     Verb = "resume"
	Move       Verb = "move"
	Prioritize Verb = "prioritize"
	Requeue    Verb = "requeue"
)

// Target is what an order is about: an application, or else a queue.
type Target struct {
	Namespace   string `json:"namespace,omitempty"`
	Application string `json:"application,omitempty"`
	Queue       string `json:"queue,omitempty"`
}

func (t Target) String() string {
	if t.Application == "" {
		return "queue " + t.Queue
	}
	return "application " + t.Namespace + "/" + t.Application
}

// Command is what a caller asks for.
type Command struct {
	Verb Verb `json:"verb"`
	Target
	To       string `json:"to,omitempty"`       // the queue of a Move
	Priority int32  `json:"priority,omitempty"` // of a Prioritize
}

// Order is a command that was given.
type Order struct {
	Command
	By string `json:"by"`
	// Administrator says that it was given as one, and not as the application's owner.
	Administrator bool      `json:"administrator,omitempty"`
	Time          time.Time `json:"time"`
	// Owner is the application's user.
	Owner string `json:"owner,omitempty"`
	// Submitted is the place in line that a Requeue keeps, in microseconds since 1970.
	Submitted int64 `json:"submitted,omitempty"`
}

// String says what the order does, as an event tells it.
func (o *Order) String() string {
	switch o.Verb {
	case Move:
		return fmt.Sprintf("%s has moved %s to queue %s.", o.By, o.Target, o.To)
	case Prioritize:
		return fmt.Sprintf("%s has given %s the priority %d in its queue.", o.By, o.Target, o.Priority)
	}
	return fmt.Sprintf("%s has %sd %s.", o.By, o.Verb, o.Target)
}

// Orders are those that stand, the oldest first. There is at most one of each verb for a target.
type Orders []Order

// Format is the record of the orders.
var Format = store.Format[Orders]{ConfigMap: "allot-store-orders", Version: 1, Encode: encode, Decode: decode}

const ordersFile = "orders.json"

func encode(orders *Orders) (store.Files, error) {
	text, err := json.Marshal(orders)
	return store.Files{ordersFile: text}, err
}

func decode(files store.Files) (*Orders, error) {
	var orders Orders
	if err := json.Unmarshal(files[ordersFile], &orders); err != nil {
		return nil, fmt.Errorf("%s: %w", ordersFile, err)
	}
	return &orders, nil
}

// find returns the order of a verb that stands for the same target and owner as another, or nil.
func (orders Orders) find(verb Verb, like *Order) *Order {
	for i := range orders {
		if o := &orders[i]; o.Verb == verb && o.Target == like.Target && o.Owner == like.Owner {
			return o
		}
	}
	return nil
}

// standing is the verb of the order that one with this verb replaces.
func (v Verb) standing() Verb {
	if v == Resume {
		return Pause
	}
	return v
}

// with returns the orders that stand after one more.
func (orders Orders) with(order *Order) Orders {
	replaced := orders.find(order.Verb.standing(), order)
	var next Orders
	for i := range orders {
		if &orders[i] != replaced {
			next = append(next, orders[i])
		}
	}
	if order.Verb == Resume {
		return next
	}
	return append(next, *order)
}

func (orders Orders) equal(other Orders) bool {
	return slices.EqualFunc(orders, other, func(a, b Order) bool { return a.Command == b.Command && a.Time.Equal(b.Time) && a.By == b.By })
}

// precedence is that of a Prioritize, or nil for nil.
func (o *Order) precedence() *ledger.Precedence {
	if o == nil {
		return nil
	}
	return &ledger.Precedence{Priority: o.Priority, OnlyLowers: !o.Administrator}
}

// Controls returns what the orders mean for the engine.
func (orders Orders) Controls() application.Controls {
	controls := application.Controls{Applications: map[application.Name]application.Control{}, PausedQueues: map[string]string{}}
	for _, o := range orders {
		by := cmp.Or(o.By, "someone")
		if o.Application == "" {
			controls.PausedQueues[o.Queue] = by
			continue
		}
		name := application.Name{Namespace: o.Namespace, ID: o.Application, User: o.Owner}
		control := controls.Applications[name]
		switch o.Verb {
		case Pause:
			control.PausedBy = by
		case Move:
			control.Queue = o.To
			control.Moved = o.Time.UnixMicro()
		case Prioritize:
			control.Precedence = o.precedence()
		case Requeue:
			control.Submitted = o.Submitted
			control.RequeuedBy = by
			control.Requeued = o.Time.UnixMicro()
		}
		controls.Applications[name] = control
	}
	return controls
}
