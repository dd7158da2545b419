package v1

import "time"

// Timeline is what runs and what waits in a pool, with when each should end or start. Its items are queues.
type Timeline struct {
	Paging
	// Items has first the queues with work that the caller may see.
	Items        []Lane        `json:"items"`
	Reservations []Reservation `json:"reservations"`
	// Windows has each time for which one is open in the next week.
	Windows []Window `json:"windows"`
}

// Lane is the work of one leaf.
type Lane struct {
	Queue string `json:"queue"`
	// Running has the twelve largest applications that the caller may see, by their ends, and then all others as one.
	Running []Span `json:"running"`
	// Waiting has the twelve that should start first, and then all others as one.
	Waiting []Span `json:"waiting"`
}

// Span is the pods of an application that have room, or those that wait.
type Span struct {
	// Namespace and Application are left out where it stands for all other work.
	Namespace   string    `json:"namespace,omitempty"`
	Application string    `json:"application,omitempty"`
	Workload    *Workload `json:"workload,omitempty"`
	Pods        int       `json:"pods"`
	Request     Resources `json:"request"`
	// Start is when its first pod was given room, or is likely to be. It is left out if there is no telling, and for other work that runs.
	Start time.Time `json:"start,omitzero"`
	// Latest is the start that holds nine times in ten.
	Latest time.Time `json:"latest,omitzero"`
	// FirstEnd is when the first of its running pods should end.
	FirstEnd time.Time `json:"firstEnd,omitzero"`
	// End is when the last should. It is left out if that of any is not known.
	End time.Time `json:"end,omitzero"`
	// DeclaredEnd is when the last will have ended by its max runtime. Where End differs, that goes by learned run times.
	DeclaredEnd time.Time `json:"declaredEnd,omitzero"`
	// Reason is why most of its waiting pods do.
	Reason *Reason `json:"reason,omitempty"`
	// Because says why no start is known.
	Because string `json:"because,omitempty"`
	Gangs   []Gang `json:"gangs,omitempty"`
}
