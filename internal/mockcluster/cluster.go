// Package mockcluster is a Kubernetes API server in memory, for tests, benchmarks and the demo.
//
// It stands behind a [rest.Config] as an HTTP transport with no socket, so unmodified client-go works on it:
// typed and dynamic clients, informers, discovery and leader election. Requests run on the caller's goroutine, and
// wait only on channels and timers. A Cluster made inside a testing/synctest bubble therefore follows virtual time,
// and needs no closing.
//
// There are three ways in:
//
//   - [Cluster.Config] and [Cluster.Connect] lead to the API, with its admission and refusals.
//   - [Cluster.Add], [Get], [List], [Update], [Delete] and [Cluster.SetPhase] set the scene. They are not
//     validated, counted or intercepted, but watches see what they do.
//   - [Cluster.Intercept], [Connection.Cut] and the methods on watches inject faults.
//
// Objects are stored as protobuf, as in etcd. That keeps a pod to about a kilobyte which the garbage collector need
// not scan, shares no pointer with any caller, and makes a watch event a copy of bytes.
//
// No controller runs. There is no authorization, no admission webhook, no paging of lists and no schema for custom
// resources. A ResourceQuota refuses nothing, and only pods and events are validated beyond their metadata.
package mockcluster

import (
	"cmp"
	"reflect"
	"sync"
	"sync/atomic"

	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
)

// Object is a Kubernetes object, typed or unstructured.
type Object interface {
	metav1.Object
	runtime.Object
}

// Options describe the server. The zero value is a current one that serves everything.
type Options struct {
	// Version is what /version reports, such as "v1.33.0". It changes no behaviour.
	Version string
	// Without lists what is not served: groups ("resource.k8s.io"), group versions ("resource.k8s.io/v1") or
	// resources ("resource.k8s.io/v1/devicetaintrules").
	Without []string
	// NoWatchList refuses to stream initial events, so that informers fall back to list and watch.
	NoWatchList bool
	// TolerateExtendedResources turns on the admission plugin ExtendedResourceToleration.
	TolerateExtendedResources bool
	// History is how many changes of each resource a watch can resume across. Zero means 1,000.
	History int
}

// Cluster is one API server with its storage. It is safe for concurrent use.
type Cluster struct {
	options Options
	shared  *Connection
	hook    atomic.Pointer[func(Request) Fault]
	// served is replaced, never changed, so that requests are routed without the lock.
	served atomic.Pointer[map[schema.GroupVersionResource]*kind]
	// builtin includes the kinds that Options.Without hides.
	builtin map[reflect.Type]*kind

	pods, nodes, namespaces, priorityClasses, budgets, policies, policyBindings *kind

	mu        sync.Mutex
	revision  uint64 // the latest resource version, over all resources
	serial    uint64 // the source of UIDs and generated names
	counts    map[countKey]int
	watches   map[*stream]struct{}
	stalls    int
	observers []*func(PodChange) // replaced, never changed
	changes   []PodChange        // what unlock has yet to tell the observers
	expiring  []expiry
	programs  map[string]program

	defaultPriorityClass string
	scratch              v1.PodStatus // spares withStatus an allocation
}

// New returns a cluster that has the namespaces default and kube-system and the system's priority classes.
func New(options Options) *Cluster {
	options.Version = cmp.Or(options.Version, "v1.37.2")
	options.History = max(cmp.Or(options.History, 1000), 1)
	c := &Cluster{
		options:  options,
		counts:   map[countKey]int{},
		watches:  map[*stream]struct{}{},
		programs: map[string]program{},
	}
	c.shared = c.Connect()
	c.serveBuiltinKinds()
	utilruntime.Must(c.Add(
		&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceDefault}},
		&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceSystem}},
		&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "system-cluster-critical"}, Value: 2000000000},
		&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "system-node-critical"}, Value: 2000001000},
	))
	return c
}

// Config returns a new client configuration, with no rate limit, on a connection that is never cut.
func (c *Cluster) Config() *rest.Config { return c.shared.Config() }

// unlock ends a write. Observers are told afterwards, so that they may call the cluster.
func (c *Cluster) unlock() {
	changes := c.changes
	observers := c.observers
	c.changes = nil
	c.mu.Unlock()
	for _, change := range changes {
		for _, observe := range observers {
			(*observe)(change)
		}
	}
}
