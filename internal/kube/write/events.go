package write

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	v1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/events"
	recordutil "k8s.io/client-go/tools/record/util"
	"k8s.io/client-go/tools/reference"
	"k8s.io/klog/v2"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/kube/workload"
)

// The backlogs of events. Those about pods have their own, so that a flood of
// them cannot crowd out a refused configuration.
const (
	podEventBacklog   = 2000
	otherEventBacklog = 100
)

// Events writes Kubernetes events, one at a time and behind binds. client-go's
// broadcaster would send them all at once. It is safe for concurrent use.
type Events struct {
	// Dropped counts the events that the backlog had no room for, or the server did not take.
	Dropped atomic.Int64

	client       kubernetes.Interface
	window       *Window
	instance     string
	pods, others chan *eventsv1.Event
}

// NewEvents returns a recorder, which must be Run.
func NewEvents(client kubernetes.Interface, window *Window, instance string) *Events {
	return &Events{
		client: client, window: window, instance: instance,
		pods: make(chan *eventsv1.Event, podEventBacklog), others: make(chan *eventsv1.Event, otherEventBacklog),
	}
}

// WithLogger is for kube-scheduler's plugins.
func (e *Events) WithLogger(klog.Logger) events.EventRecorderLogger { return e }

// Eventf queues an event about an object. One about a template is about its workload.
func (e *Events) Eventf(object, _ runtime.Object, kind, reason, action, format string, args ...any) {
	backlog := e.others
	switch object.(type) {
	case *v1.Pod, *v1.ObjectReference: // The second is a workload.
		backlog = e.pods
	}
	if len(backlog) == cap(backlog) { // In a flood, most are not worth making.
		e.Dropped.Add(1)
		return
	}
	if pod, ok := object.(*v1.Pod); ok && workload.IsTemplate(pod) {
		object = workload.ReferenceOf(pod)
	}
	regarding, err := reference.GetReference(scheme.Scheme, object)
	if err != nil {
		e.Dropped.Add(1)
		return
	}
	now := time.Now()
	event := &eventsv1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: regarding.Namespace, Name: recordutil.GenerateEventName(regarding.Name, now.UnixNano())},
		EventTime:  metav1.NewMicroTime(now), ReportingController: Component, ReportingInstance: e.instance,
		Regarding: *regarding, Type: kind, Reason: reason, Action: action, Note: clip(fmt.Sprintf(format, args...)),
	}
	if event.Namespace == "" {
		event.Namespace = metav1.NamespaceDefault
	}
	select {
	case backlog <- event:
	default:
		e.Dropped.Add(1)
	}
}

// Warn queues a warning that gives a pod a reason.
func (e *Events) Warn(pod *ledger.PodSpec, why *reason.Reason, action string) {
	e.Eventf(translate.Object(pod), nil, v1.EventTypeWarning, string(why.Kind), action, "%s", why)
}

// Run writes until the context ends.
func (e *Events) Run(ctx context.Context, log *slog.Logger) {
	for {
		var event *eventsv1.Event
		select {
		case <-ctx.Done():
			return
		case event = <-e.pods:
		case event = <-e.others:
		}
		e.window.yield(ctx)
		call, cancel := context.WithTimeout(ctx, callTimeout)
		_, err := e.client.EventsV1().Events(event.Namespace).Create(call, event, metav1.CreateOptions{FieldManager: Component})
		cancel()
		if err != nil && ctx.Err() == nil {
			e.Dropped.Add(1)
			log.Debug("An event was not written", "regarding", event.Regarding.Name, "error", err)
		}
	}
}
