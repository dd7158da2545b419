package scheduler

import (
	"context"
	"maps"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/kube/write"
)

// Admission gives pods tolerations and selectors that no task group lists. To plan a missing
// member as it will be, allot sends a probe like it as a dry run. Until the answer, and after a
// refusal, the member is as declared.

const (
	// probePatience is how long anything waits for a probe's first answer.
	probePatience = 2 * time.Second
	// An answer that is older than probeFreshness is asked for again when another declaration needs it.
	probeFreshness = time.Minute
	// A refused probe is sent again while a pod waits, after pauses that double.
	firstProbePause   = 30 * time.Second
	longestProbePause = 10 * time.Minute
	// mostProbes limits the requests that one pod's annotation can cause.
	mostProbes = 16
)

// admission keeps the probes of the declarations that known pods and managed workloads have.
type admission struct {
	prober *write.Prober
	// probing is not set in a preview, which cannot write.
	probing    bool
	probes     map[string]map[string]*probe // by namespace and name
	unanswered int
	byValue    map[*ledger.Declaration]*probedDeclaration
	byUID      map[types.UID]*probedDeclaration // of a pod or a workload
}

type probe struct {
	pod      *v1.Pod
	admitted *v1.Pod // nil until it has been
	users    map[*probedDeclaration]bool
	asked    time.Time
	// awaited is set until its first answer, or until probePatience has passed.
	awaited bool
	pause   time.Duration
}

type probedDeclaration struct {
	// admitted is a copy of the translator's whose templates have the answers. It is nil while outdated.
	plain, admitted *ledger.Declaration
	probes          []*probe // by the index of a role; nil for one that is not asked about
	// It is declared by some pods, or else by a managed workload.
	pods     map[types.UID]*v1.Pod
	workload types.UID
}

// probeOverdue says that probePatience has passed.
type probeOverdue struct{ probe *probe }

func newAdmission(prober *write.Prober) admission {
	return admission{
		prober: prober, probes: map[string]map[string]*probe{},
		byValue: map[*ledger.Declaration]*probedDeclaration{}, byUID: map[types.UID]*probedDeclaration{},
	}
}

// admit gives a pod the declaration whose templates are as admission would make them.
//
// It returns false if the pod is to wait for an answer, after which it is set again. That is
// so if it selects nodes: admission may have made it do so, and would do the same to its members.
func (l *loop) admit(spec *ledger.PodSpec) bool {
	a := &l.admission
	pod := translate.Object(spec)
	var plain *ledger.Declaration
	if spec.Member != nil && a.probing && !l.queues.config.NoDemandPods {
		plain = spec.Member.Declares
	}
	if plain == nil || plain.Roles[0].Template == nil {
		a.forget(pod.UID)
		return true
	}
	d := a.byValue[plain]
	if d == nil {
		d = l.probeDeclaration(plain, pod, spec.Member.Role)
		d.pods = map[types.UID]*v1.Pod{}
		a.byValue[plain] = d
	}
	if a.byUID[pod.UID] != d {
		a.forget(pod.UID)
	}
	a.byUID[pod.UID] = d
	d.pods[pod.UID] = pod
	spec.Member.Declares = d.withAnswers()
	return spec.Node != "" || !translate.SelectsNodes(pod) || !d.awaitsAnswer()
}

// admitGang is admit for a managed workload. It returns false if that is suspended, and is to wait for an answer.
func (l *loop) admitGang(gang *ledger.GangSpec) bool {
	a := &l.admission
	uid := types.UID(gang.UID)
	if !a.probing || l.queues.config.NoDemandPods || gang.Problem != "" {
		a.forget(uid)
		return true
	}
	d := l.probeDeclaration(gang.Declaration, translate.GangObject(gang), "")
	d.workload = uid
	a.forget(uid) // Only now, so that the probes which both declarations have keep their answers.
	a.byUID[uid] = d
	gang.Declaration = d.withAnswers()
	gang.Ref = gang.Declaration.Roles[0].Template.Ref
	// A workload is translated anew for each answer, so the plain templates of a long queue need not be kept.
	d.plain = nil
	return gang.Resumed || !d.awaitsAnswer()
}

// probeDeclaration asks about each role that may lack members. Own is that of the declaring pod, if it has one.
func (l *loop) probeDeclaration(plain *ledger.Declaration, declaring *v1.Pod, own string) *probedDeclaration {
	d := &probedDeclaration{plain: plain, probes: make([]*probe, len(plain.Roles))}
	opened := 0
	for i, role := range d.plain.Roles {
		filled := role.Min == 0 || role.Min == 1 && own != "" && role.Name == own
		if filled || opened == mostProbes {
			continue
		}
		p := l.openProbe(l.translator.Probe(declaring, role.Template))
		p.users[d] = true
		d.probes[i] = p
		opened++
	}
	return d
}

// openProbe returns the one record of a probe, and sends that unless it has a fresh answer.
func (l *loop) openProbe(pod *v1.Pod) *probe {
	a := &l.admission
	p := a.probes[pod.Namespace][pod.Name]
	if p == nil {
		p = &probe{pod: pod, users: map[*probedDeclaration]bool{}, awaited: true}
		if a.probes[pod.Namespace] == nil {
			a.probes[pod.Namespace] = map[string]*probe{}
		}
		a.probes[pod.Namespace][pod.Name] = p
		a.unanswered++
		time.AfterFunc(probePatience, func() { l.inbox.put(probeOverdue{p}) })
	}
	if l.cluster.now.Sub(p.asked) > probeFreshness {
		p.asked = l.cluster.now
		a.prober.Ask(p.pod, 0)
	}
	return p
}

func (d *probedDeclaration) withAnswers() *ledger.Declaration {
	if d.admitted != nil {
		return d.admitted
	}
	d.admitted = new(*d.plain)
	d.admitted.Roles = slices.Clone(d.plain.Roles)
	for i, p := range d.probes {
		if p != nil && p.admitted != nil {
			d.admitted.Roles[i].Template = translate.Admitted(d.plain.Roles[i].Template, p.admitted)
		}
	}
	return d.admitted
}

// keepsOut reports whether a pod that is on no node may be off the books, since it waits for an answer.
func (a *admission) keepsOut(uid types.UID) bool {
	d := a.byUID[uid]
	return d != nil && d.awaitsAnswer()
}

func (d *probedDeclaration) awaitsAnswer() bool {
	for _, p := range d.probes {
		if p != nil && p.awaited {
			return true
		}
	}
	return false
}

// forget takes in the end of a pod or a workload, or of its declaration.
func (a *admission) forget(uid types.UID) {
	d := a.byUID[uid]
	if d == nil {
		return
	}
	delete(a.byUID, uid)
	delete(d.pods, uid)
	if len(d.pods) > 0 {
		return
	}
	delete(a.byValue, d.plain)
	for _, p := range d.probes {
		if p == nil {
			continue
		}
		delete(p.users, d)
		if len(p.users) == 0 {
			a.close(p)
		}
	}
}

func (a *admission) close(p *probe) {
	a.stopAwaiting(p)
	a.prober.Drop(p.pod)
	delete(a.probes[p.pod.Namespace], p.pod.Name)
	if len(a.probes[p.pod.Namespace]) == 0 {
		delete(a.probes, p.pod.Namespace)
	}
}

func (a *admission) stopAwaiting(p *probe) {
	if p.awaited {
		p.awaited = false
		a.unanswered--
	}
}

// askAgain follows a change of a namespace, whose annotations and labels steer admission.
func (a *admission) askAgain(namespace string) {
	for _, p := range a.probes[namespace] {
		if p.mayWait() {
			a.prober.Ask(p.pod, 0)
		}
	}
}

// outdateUsers outdates the pods and the workloads whose declarations have a probe.
func (l *loop) outdateUsers(p *probe) {
	pods := map[types.UID]*v1.Pod{}
	for d := range p.users {
		maps.Copy(pods, d.pods)
		if d.workload != "" {
			l.managed.outdated[d.workload] = true
		}
	}
	l.outdate(pods)
}

// mayWait reports whether a gang that has the probe may be yet to start.
func (p *probe) mayWait() bool {
	for d := range p.users {
		if d.workload != "" {
			return true
		}
		for _, pod := range d.pods {
			if pod.Spec.NodeName == "" {
				return true
			}
		}
	}
	return false
}

// concludeProbe takes in an answer. A refusal leaves the last answer, if there was one.
func (l *loop) concludeProbe(answer write.Probed) {
	p := l.admission.probes[answer.Namespace][answer.Name]
	if p == nil {
		return
	}
	if answer.Admitted == nil {
		l.retryProbe(p, answer.Refusal)
		l.giveUpWaiting(p)
		return
	}
	p.pause = 0
	if translate.AdmittedAlike(p.admitted, answer.Admitted) {
		return
	}
	p.admitted = answer.Admitted
	l.admission.stopAwaiting(p)
	for d := range p.users {
		d.admitted = nil
	}
	l.outdateUsers(p)
}

func (l *loop) retryProbe(p *probe, refusal error) {
	if p.pause == 0 {
		l.log.Warn("A dry run of a gang's missing member was refused, so what admission adds to it is not known", "namespace", p.pod.Namespace, "error", refusal)
	}
	p.pause = min(max(2*p.pause, firstProbePause), longestProbePause)
	if p.mayWait() {
		l.admission.prober.Ask(p.pod, p.pause)
	}
}

// concludeWait follows the end of probePatience. The inbox outlives a loop, so the probe may be an earlier loop's.
func (l *loop) concludeWait(p *probe) {
	if l.admission.probes[p.pod.Namespace][p.pod.Name] == p {
		l.giveUpWaiting(p)
	}
}

// giveUpWaiting lets the pods that wait for a probe's first answer go on without it.
func (l *loop) giveUpWaiting(p *probe) {
	if p.awaited {
		l.admission.stopAwaiting(p)
		l.outdateUsers(p)
	}
}

// awaitProbes takes in answers before the first decision, so that no gang loses its turn or its holds in a restart.
func (l *loop) awaitProbes(ctx context.Context) error {
	return l.takeInUntil(ctx, probePatience, func() bool { return l.admission.unanswered == 0 })
}
