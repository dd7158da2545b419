package v1

import "time"

// Order is what an operator has ordered, for an application or else for a queue.
type Order struct {
	// Verb is pause, resume, move, prioritize or requeue.
	Verb        string `json:"verb"`
	Namespace   string `json:"namespace,omitempty"`
	Application string `json:"application,omitempty"`
	Queue       string `json:"queue,omitempty"`
	// To is the queue of a move.
	To       string `json:"to,omitempty"`
	Priority *int32 `json:"priority,omitempty"`
	By       string `json:"by"`
	// Administrator is set if it was not given as the application's owner, who then cannot undo it.
	Administrator bool      `json:"administrator"`
	Time          time.Time `json:"time"`
	Message       string    `json:"message"`
}

// OrderList has the orders that stand, the oldest first.
type OrderList struct {
	Paging
	Items []Order `json:"items"`
}

// Receipt is an order that was carried out, or in a dry run would have been.
type Receipt struct {
	Order
	DryRun bool `json:"dryRun"`
	// RunningPods counts those that a move takes along, or a requeue evicts.
	RunningPods int `json:"runningPods"`
}
