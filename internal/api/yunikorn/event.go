package yunikorn

import (
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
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

// code is a record's type, change and detail.
type code struct{ of, change, detail int }

// codes has the code of each kind of event's first record.
var codes = [...]code{
	view.PodTold:             {ofRequest, none, 0},
	view.PodRequested:        {ofApplication, add, 201},
	view.PodWithdrawn:        {ofApplication, remove, 100},
	view.PodBound:            {ofApplication, add, 200},
	view.PodReleased:         {ofApplication, remove, 500},
	view.PodEvicted:          {ofApplication, remove, 501},
	view.ApplicationAdded:    {ofApplication, add, 203},
	view.ApplicationEntered:  {ofApplication, set, 0},
	view.ApplicationRemoved:  {ofApplication, remove, 0},
	view.ApplicationBarred:   {ofApplication, none, 213},
	view.ApplicationUnbarred: {ofApplication, none, 214},
	view.NodeAdded:           {ofNode, add, 0},
	view.NodeRemoved:         {ofNode, remove, 300},
	view.NodeCordonChanged:   {ofNode, set, 302},
	view.NodeResized:         {ofNode, set, 304},
	view.NodeReserved:        {ofNode, add, 306},
	view.NodeUnreserved:      {ofNode, remove, 306},
	view.QueueAdded:          {ofQueue, add, 0},
	view.QueueRemoved:        {ofQueue, remove, 0},
	view.QueueTypeSet:        {ofQueue, set, 402},
	view.QueueMaxSet:         {ofQueue, set, 403},
	view.QueueGuaranteeSet:   {ofQueue, set, 404},
	view.QueueEntered:        {ofQueue, add, 405},
	view.QueueLeft:           {ofQueue, remove, 405},
}

// The details that depend on more than the kind of event.
const (
	barredByLimit   = 215
	unbarredByLimit = 216
	nodeAllocation  = 303
	dynamicQueue    = 401
	userUsage       = 603
	groupUsage      = 604
)

var phaseDetails = map[ledger.Phase]int{
	ledger.PhaseRejected: 202, ledger.PhaseNew: 203, ledger.PhaseAccepted: 204, ledger.PhaseRunning: 206,
	ledger.PhaseCompleting: 207, ledger.PhaseCompleted: 208, ledger.PhaseFailing: 209, ledger.PhaseFailed: 210,
}

// record is one entry of the history, not yet rendered.
type record struct {
	code
	event *view.Event
}

// appendRecords adds an event's records. A pod that gets or leaves a node has
// one each for its application, its node, its user and its group.
func appendRecords(records []record, e *view.Event) []record {
	first := codeOf(e)
	records = append(records, record{first, e})
	if e.Kind != view.PodBound && e.Kind != view.PodReleased && e.Kind != view.PodEvicted {
		return records
	}
	records = append(records, record{code{ofNode, first.change, nodeAllocation}, e})
	if e.Queue != "" {
		records = append(records, record{code{ofUser, first.change, userUsage}, e})
	}
	if e.Group != "" {
		records = append(records, record{code{ofUser, first.change, groupUsage}, e})
	}
	return records
}

func codeOf(e *view.Event) code {
	c := codes[e.Kind]
	switch {
	case e.Kind == view.ApplicationEntered:
		c.detail = phaseDetails[e.Phase]
	case e.Kind == view.ApplicationBarred && e.Why.Kind != reason.MaxApplications:
		c.detail = barredByLimit
	case e.Kind == view.ApplicationUnbarred && e.Why.Kind != reason.MaxApplications:
		c.detail = unbarredByLimit
	case e.Dynamic:
		c.detail = dynamicQueue
	}
	return c
}

func (r record) render() Event {
	e := r.event
	_, application := e.Application()
	answer := Event{Type: r.of, Change: r.change, Detail: r.detail, Nanos: e.Nanos}
	switch r.of {
	case ofRequest:
		answer.Object = e.UID
		answer.Reference = application
		answer.Message = e.Why.String()
	case ofApplication:
		answer.Object = application
		answer.Reference = e.UID
	case ofNode:
		answer.Object = e.Node
		answer.Reference = e.UID
	case ofQueue:
		answer.Object = e.Queue
		answer.Reference = application
	case ofUser:
		answer.Object = e.User
		if r.detail == groupUsage {
			answer.Object = e.Group
		}
		answer.Reference = e.Queue
	}
	answer.Resource.Resources = map[string]quantity{}
	for _, amount := range e.Amounts {
		answer.Resource.Resources[amount.Name] = quantity{resource.RoundedUp(amount.Name, amount.Value)}
	}
	return answer
}
