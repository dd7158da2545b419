package scheduler

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/explain"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/kube/workload"
)

// managed has the workloads that allot suspends and resumes. One that its owner has suspended is left out.
type managed struct {
	byUID map[types.UID]*ward
	// outdated are to be declared again. Early are those that were seen before their namespace, by its name.
	outdated map[types.UID]bool
	early    map[string][]types.UID
}

// ward is one managed workload.
type ward struct {
	object *workload.Object
	gang   *ledger.GangSpec // nil while none is declared
	// order is the engine's last decision, until the object is seen to obey it.
	order *order
}

type order struct {
	suspended bool
	note      workload.Note
}

func newManaged() managed {
	return managed{byUID: map[types.UID]*ward{}, outdated: map[types.UID]bool{}, early: map[string][]types.UID{}}
}

// observeWorkload takes in a workload that is new, has changed or has gone.
func (l *loop) observeWorkload(old, object *workload.Object, gone bool) {
	// After a missed delete, an update may be to another object of the same name.
	if old != nil && old.UID != object.UID {
		l.release(old.UID)
	}
	l.workloads.observe(object, gone)
	if gone || object.Over() {
		l.apply(core.WorkloadOver{Namespace: object.Namespace, Application: object.ID()})
	}
	w := l.managed.byUID[object.UID]
	if gone || object.Managed() == nil || object.Managed().Suspended && !object.Waits(w.waitedAt()) {
		l.release(object.UID)
		return
	}
	if w == nil {
		w = &ward{}
		l.managed.byUID[object.UID] = w
	}
	if w.object == nil || !declaresSame(w.object, object) {
		l.managed.outdated[object.UID] = true
	}
	w.object = object
	l.enforce(w)
}

// waitedAt is the generation at which a ward, which may be nil, was last seen to wait, or 0.
func (w *ward) waitedAt() int64 {
	if w == nil || !w.object.Managed().Suspended {
		return 0
	}
	return w.object.Generation
}

// declaresSame reports that two versions of a managed workload make the same gang.
func declaresSame(a, b *workload.Object) bool {
	x, y := a.Managed(), b.Managed()
	sameCount := func(p, q workload.Role) bool { return p.Count == q.Count }
	return a.Generation == b.Generation && maps.Equal(x.Annotations, y.Annotations) && slices.EqualFunc(x.Roles, y.Roles, sameCount)
}

// release forgets a workload, if it is managed.
func (l *loop) release(uid types.UID) {
	if w := l.managed.byUID[uid]; w != nil {
		l.withdraw(w)
		l.suspender.Drop(string(uid))
		l.admission.forget(uid)
		delete(l.managed.byUID, uid)
	}
}

func (l *loop) withdraw(w *ward) {
	if w.gang != nil {
		l.apply(core.GangGone{Gang: w.gang})
		l.constraints.RemoveGang(w.gang)
		w.gang = nil
	}
}

// enforce has a workload obey its order. With none, it keeps the note true for a restart: the
// owner may have edited a workload that waits, or resumed it.
func (l *loop) enforce(w *ward) {
	m := w.object.Managed()
	if w.order != nil && w.order.suspended == m.Suspended && w.order.note.Lapses == m.Note.Lapses {
		w.order = nil
	}
	edited := m.Suspended && w.object.Generation > max(m.Note.Generation, 1)
	resumedByOwner := !m.Suspended && m.Note.Generation != 0
	switch {
	case w.order != nil:
		l.suspender.Set(w.object, w.order.suspended, w.order.note)
	case edited || resumedByOwner:
		l.suspender.Set(w.object, m.Suspended, m.Note)
	default:
		l.suspender.Drop(string(w.object.UID))
	}
}

// declareAgain gives the engine the gang of a workload that is outdated.
func (l *loop) declareAgain(uid types.UID) {
	delete(l.managed.outdated, uid)
	w := l.managed.byUID[uid]
	switch {
	case w == nil:
	case l.cluster.namespaces[w.object.Namespace]:
		l.declare(w)
	default:
		l.managed.early[w.object.Namespace] = append(l.managed.early[w.object.Namespace], uid)
	}
}

func (l *loop) declare(w *ward) {
	gang := l.translator.Gang(w.object)
	if gang == nil || w.gang != nil && !w.gang.Submission.Same(&gang.Submission) {
		l.withdraw(w)
	}
	if gang == nil {
		l.admission.forget(w.object.UID)
		return
	}
	if w.order != nil {
		gang.Resumed = !w.order.suspended
	}
	ready := l.admitGang(gang)
	if !ready && w.gang == nil {
		return
	}
	w.gang = gang
	l.resourceQuotas.api.Missed.Store(true)
	l.constraints.SetGang(gang)
	l.apply(core.GangSet{Gang: gang})
}

// sawNamespace has the workloads that came before a namespace declared.
func (m *managed) sawNamespace(name string) {
	for _, uid := range m.early[name] {
		m.outdated[uid] = true
	}
	delete(m.early, name)
}

// sawPriorityClass has the workloads that a class may bear on declared again.
func (m *managed) sawPriorityClass(class *schedulingv1.PriorityClass, wasDefault bool) {
	passes := func(role ledger.Role) bool {
		name := translate.Object(role.Template).Spec.PriorityClassName
		return name == class.Name || name == "" && (class.GlobalDefault || wasDefault)
	}
	for uid, w := range m.byUID {
		if w.gang != nil && slices.ContainsFunc(w.gang.Declaration.Roles, passes) {
			m.outdated[uid] = true
		}
	}
}

func (l *loop) resume(d decision.Resume) {
	if w := l.command(d.Gang, false, d.Backoff); w != nil {
		l.metrics.resumed.Inc()
		l.events.Eventf(w.object.Reference(), nil, v1.EventTypeNormal, "RoomHeld", "Resuming",
			"Room is held for its pods (%d), and it is resumed.", d.Gang.Declaration.Minimum())
	}
}

func (l *loop) suspend(d decision.Suspend) {
	if w := l.command(d.Gang, true, d.Backoff); w != nil {
		l.metrics.suspended.Inc()
		l.log.Info("Suspending a workload", "namespace", d.Gang.Namespace, "kind", w.object.GetKind(), "name", d.Gang.Name, "reason", d.Why.String())
		l.events.Eventf(w.object.Reference(), nil, v1.EventTypeWarning, string(d.Why.Kind), "Suspending", "%s", d.Why)
	}
}

// command gives a gang's workload an order. It returns nil if that has been released since the decision.
func (l *loop) command(gang *ledger.GangSpec, suspended bool, backoff ledger.Backoff) *ward {
	w := l.managed.byUID[types.UID(gang.UID)]
	if w != nil {
		w.order = &order{suspended, workload.Note{Lapses: backoff.Lapses, Until: backoff.Until}}
		l.enforce(w)
	}
	return w
}

// tellManaged says on a workload that has no pods why it waits.
func (l *loop) tellManaged(wait explain.Wait) {
	l.events.Eventf(translate.GangObject(wait.Gang), nil, v1.EventTypeWarning, "FailedScheduling", "Scheduling", "%s", wait.Reason)
}
