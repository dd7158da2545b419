package mockcluster

import (
	"cmp"
	"slices"
	"strconv"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

type key struct{ namespace, name string }

// record is one version of an object. Once committed it never changes, so it can be read without the lock.
type record struct {
	key
	uid      types.UID
	revision uint64
	// data is the object without its resource version: a protobuf message, or JSON for an unstructured kind.
	// A pod's goes on in tail, with its status and what a binding adds, so that its versions share the rest.
	data, tail []byte
	// applied is the last applied manifest of each field manager.
	applied map[string]map[string]any

	// The rest repeats parts of data, so that the busy paths need not decode it.
	node, scheduler    string
	phase              v1.PodPhase
	terminating, gated bool
	topology           *topology // of a node that has any
}

// change is one step in a table's history. A creation has no before, and a removal no after.
type change struct {
	revision      uint64
	before, after *record
}

// table has the objects of one resource.
type table struct {
	kind      *kind // the form in which they are stored
	records   map[key]*record
	history   []change
	compacted uint64 // a watch cannot resume from before this revision
	watches   []*stream
}

// message is what the generated code gives every built-in type.
type message interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

func formatRevision(revision uint64) string { return strconv.FormatUint(revision, 10) }

func (k *kind) find(at key) (*record, error) {
	if r := k.table.records[at]; r != nil {
		return r, nil
	}
	return nil, apierrors.NewNotFound(k.gr(), at.name)
}

// encode makes an uncommitted record of the object, and clears the object's resource version.
func (k *kind) encode(object Object) (*record, error) {
	object.SetResourceVersion("")
	if k.toStored != nil {
		object = k.toStored(object)
	}
	r := &record{
		key:         key{object.GetNamespace(), object.GetName()},
		uid:         object.GetUID(),
		terminating: object.GetDeletionTimestamp() != nil,
	}
	var err error
	switch object := object.(type) {
	case *unstructured.Unstructured:
		r.data, err = object.MarshalJSON()
		return r, err
	case *v1.Pod:
		r.node = object.Spec.NodeName
		r.scheduler = object.Spec.SchedulerName
		r.phase = object.Status.Phase
		r.gated = len(object.Spec.SchedulingGates) > 0
	case *v1.Node:
		r.topology = topologyOfNode(object)
	}
	r.data, err = object.(message).Marshal()
	if _, isPod := object.(*v1.Pod); isPod && err == nil {
		head := len(r.data) - fieldSize(len(lastField(r.data, podStatus)))
		r.tail = r.data[head:]
		r.data = r.data[:head]
	}
	return r, err
}

// decode returns an object that the caller owns. It cannot fail, since encode made the data.
func (k *kind) decode(r *record) Object {
	object := k.table.kind.newObject()
	if u, ok := object.(*unstructured.Unstructured); ok {
		utilruntime.Must(u.UnmarshalJSON(r.data))
	} else {
		utilruntime.Must(object.(message).Unmarshal(r.data))
		utilruntime.Must(object.(message).Unmarshal(r.tail))
	}
	object.SetResourceVersion(formatRevision(r.revision))
	if k.fromStored != nil {
		return k.fromStored(object)
	}
	return object
}

// list returns the records that match, by namespace and name.
func (t *table) list(s selector) []*record {
	var records []*record
	for _, r := range t.records {
		if s.matches(r) {
			records = append(records, r)
		}
	}
	slices.SortFunc(records, func(a, b *record) int {
		if a.namespace != b.namespace {
			return cmp.Compare(a.namespace, b.namespace)
		}
		return cmp.Compare(a.name, b.name)
	})
	return records
}

// commit is the one way in which a table changes. Either record may be nil.
func (c *Cluster) commit(t *table, before, after *record) {
	c.revision++
	if after != nil {
		after.revision = c.revision
		t.records[after.key] = after
	} else {
		delete(t.records, before.key)
	}
	next := change{c.revision, before, after}
	if len(t.history) == c.options.History {
		t.compacted = t.history[0].revision
		t.history[0] = change{}
		t.history = t.history[1:]
	}
	t.history = append(t.history, next)
	for _, w := range t.watches {
		w.push(next)
	}
	switch {
	case t == c.pods.table:
		c.notePodChange(before, after)
	case t == c.priorityClasses.table:
		c.findDefaultPriorityClass()
	case t.kind.gvk == definitionKind:
		c.redefine(t.kind, before, after)
	}
}
