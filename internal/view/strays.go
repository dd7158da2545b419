package view

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// A stray is a pod that is gated or invalid. The engine has it in no application, but its owner looks for it in the one that it names.

// SetGated remembers a pod that waits for its scheduling gates. It does nothing with nil.
func (r *Recorder) SetGated(spec *ledger.PodSpec) {
	if spec != nil {
		r.gated[spec.UID] = spec
	}
}

// ForgetGated undoes SetGated.
func (r *Recorder) ForgetGated(uid string) { delete(r.gated, uid) }

// strays returns them, the oldest first.
func (t *taken) strays() []inspect.Pod {
	strays := slices.DeleteFunc(slices.Clone(t.engine.Others), func(p inspect.Pod) bool { return p.Spec.Foreign })
	waits := map[string]*inspect.Wait{}
	for _, spec := range t.gated {
		gates := gatesOf(spec)
		if waits[gates] == nil {
			waits[gates] = &inspect.Wait{Reason: &reason.Reason{Kind: reason.Gated, Detail: gates}}
		}
		pool := 1 + slices.IndexFunc(t.engine.Config.Pools, func(pool queue.PoolSpec) bool { return pool.Selects(spec.Selector) })
		strays = append(strays, inspect.Pod{
			Spec: spec, Size: &ledger.Size{List: spec.Request}, State: ledger.Waiting, Pool: pool, Wait: waits[gates], Reason: waits[gates].Reason,
		})
	}
	slices.SortFunc(strays, func(a, b inspect.Pod) int { return a.Spec.CompareAge(b.Spec) })
	return strays
}

func gatesOf(spec *ledger.PodSpec) string {
	var names []string
	for _, gate := range spec.Ref.(*corev1.Pod).Spec.SchedulingGates {
		names = append(names, gate.Name)
	}
	return strings.Join(names, ", ")
}

// IsStray reports whether the engine has a pod in no application, though it is this scheduler's.
func IsStray(p *inspect.Pod) bool {
	return p.Reason != nil && (p.Reason.Kind == reason.Gated || p.Reason.Kind == reason.InvalidPod)
}

// adopt gives each stray to the application that it names, which it adds if need be.
func adopt(apps []*Application, strays []inspect.Pod) []*Application {
	if len(strays) == 0 {
		return apps
	}
	byName := make(map[inspect.Name]*Application, len(apps))
	for _, app := range apps {
		byName[inspect.Name{Namespace: app.Namespace, ID: app.ID}] = app
	}
	type origin struct {
		app        *Application
		controller string
	}
	met := map[origin]bool{}
	for _, p := range strays {
		name := inspect.Name{Namespace: p.Spec.Namespace, ID: p.Spec.Submission.ID}
		if byName[name] == nil {
			byName[name] = newApplicationFor(p.Spec)
			apps = append(apps, byName[name])
		}
		app := byName[name]
		p.Application = app.ID
		p.Queue = app.Queue
		app.Pods = append(app.Pods, p)
		if _, controller := ControllerOf(p.Spec); !met[origin{app, controller}] {
			met[origin{app, controller}] = true
			app.Course = new(*app.Course) // Other moments share the one that it had.
			app.Workloads = slices.Clip(app.Workloads)
			app.noteWorkloads(p.Spec, app.ID)
		}
	}
	return apps
}

func newApplicationFor(first *ledger.PodSpec) *Application {
	submission := &first.Submission
	return &Application{Course: &Course{Groups: submission.Groups}, Application: &inspect.Application{
		Namespace: first.Namespace, ID: submission.ID, User: submission.User,
		Phase: ledger.PhaseNew, Submitted: time.UnixMicro(first.Created), Priority: order.NoPriority,
	}}
}
