package yunikorn

import (
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/view"
)

// Event is one record of the event history. The zero value is of unknown type.
type Event struct {
	Type      int    `json:"type,omitempty"`
	Object    string `json:"objectID,omitempty"`
	Message   string `json:"message,omitempty"`
	Nanos     int64  `json:"timestampNano,omitempty"`
	Change    int    `json:"eventChangeType,omitempty"`
	Detail    int    `json:"eventChangeDetail,omitempty"`
	Reference string `json:"referenceID,omitempty"`
	Resource  struct {
		Resources map[string]quantity `json:"resources,omitempty"`
	} `json:"resource"`
}

type quantity struct {
	Value int64 `json:"value,omitempty"`
}

// EventBatch is a stretch of the history.
type EventBatch struct {
	InstanceUUID        string
	LowestID, HighestID int
	EventRecords        []Event
}

// The types of events.
const (
	ofRequest = iota + 1
	ofApplication
	ofNode
	ofQueue
	ofUser
)

// The changes.
const (
	none = iota
	set
	add
	remove
)

var codes = [...]struct{ of, change, detail int }{
	view.PodTold:             {ofRequest, none, 0},
	view.PodRequested:        {ofApplication, add, 201},
	view.PodWithdrawn:        {ofApplication, remove, 100},
	view.PodAllocated:        {ofApplication, add, 200},
	view.PodReleased:         {ofApplication, remove, 500},
	view.PodEvicted:          {ofApplication, remove, 501},
	view.ApplicationAdded:    {ofApplication, add, 203},
	view.ApplicationEntered:  {ofApplication, set, 0},
	view.ApplicationRemoved:  {ofApplication, remove, 0},
	view.BarredByQueue:       {ofApplication, none, 213},
	view.FreedByQueue:        {ofApplication, none, 214},
	view.BarredByLimit:       {ofApplication, none, 215},
	view.FreedByLimit:        {ofApplication, none, 216},
	view.NodeAdded:           {ofNode, add, 0},
	view.NodeRemoved:         {ofNode, remove, 300},
	view.NodeCordonChanged:   {ofNode, set, 302},
	view.NodeResized:         {ofNode, set, 304},
	view.NodeAllocated:       {ofNode, add, 303},
	view.NodeReleased:        {ofNode, remove, 303},
	view.NodeReserved:        {ofNode, add, 306},
	view.NodeUnreserved:      {ofNode, remove, 306},
	view.QueueAdded:          {ofQueue, add, 0},
	view.QueueRemoved:        {ofQueue, remove, 0},
	view.DynamicQueueAdded:   {ofQueue, add, 401},
	view.DynamicQueueRemoved: {ofQueue, remove, 401},
	view.QueueTypeSet:        {ofQueue, set, 402},
	view.QueueMaxSet:         {ofQueue, set, 403},
	view.QueueGuaranteeSet:   {ofQueue, set, 404},
	view.QueueEntered:        {ofQueue, add, 405},
	view.QueueLeft:           {ofQueue, remove, 405},
	view.UserCharged:         {ofUser, add, 603},
	view.UserCredited:        {ofUser, remove, 603},
	view.GroupCharged:        {ofUser, add, 604},
	view.GroupCredited:       {ofUser, remove, 604},
}

var phaseDetails = map[ledger.Phase]int{
	ledger.PhaseRejected: 202, ledger.PhaseNew: 203, ledger.PhaseAccepted: 204, ledger.PhaseRunning: 206,
	ledger.PhaseCompleting: 207, ledger.PhaseCompleted: 208, ledger.PhaseFailing: 209, ledger.PhaseFailed: 210,
}

// AboutNode reports whether an event names a node.
func AboutNode(e *view.Event) bool { return codes[e.Kind].of == ofNode }

// EventOf converts an event.
func EventOf(e *view.Event) Event {
	code := codes[e.Kind]
	answer := Event{Type: code.of, Change: code.change, Detail: code.detail, Nanos: e.Nanos, Object: e.Object, Reference: e.UID}
	switch _, id := e.Application(); code.of {
	case ofRequest:
		answer.Object = e.UID
		answer.Reference = id
		answer.Message = e.Why.String()
	case ofApplication:
		answer.Object = id
	case ofQueue:
		answer.Reference = id
	}
	if e.Kind == view.ApplicationEntered {
		answer.Detail = phaseDetails[ledger.Phase(e.Object)]
	}
	answer.Resource.Resources = map[string]quantity{}
	for _, amount := range e.Amounts() {
		answer.Resource.Resources[amount.Name] = quantity{amount.Value}
	}
	return answer
}
