package constraints

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/kube/devices"
	"github.com/allot-scheduler/allot/internal/kube/translate"
)

// declarations are the gang declarations of known pods that have templates. A
// template's affinity terms stay registered while any pod declares it, so that
// trying a stand-in changes no other pod's class.
type declarations struct {
	byValue map[*ledger.Declaration]*declaration
	byPod   map[types.UID]*declaration
}

type declaration struct {
	// classed is a copy of the translator's whose templates have classes. It is nil while outdated.
	plain, classed *ledger.Declaration
	terms          []*term
	templates      []*classed
	pods           map[types.UID]*v1.Pod
}

func newDeclarations() declarations {
	return declarations{byValue: map[*ledger.Declaration]*declaration{}, byPod: map[types.UID]*declaration{}}
}

// declare gives a pod the declaration whose templates have classes.
func (c *Constraints) declare(spec *ledger.PodSpec) {
	uid := types.UID(spec.UID)
	all := &c.declarations
	if spec.Member == nil || spec.Member.Declares == nil || spec.Member.Declares.Roles[0].Template == nil {
		c.undeclare(uid)
		return
	}
	plain := spec.Member.Declares
	d := all.byValue[plain]
	if d == nil {
		d = &declaration{plain: plain, pods: map[types.UID]*v1.Pod{}}
		all.byValue[plain] = d
		for _, role := range plain.Roles {
			d.terms = append(d.terms, c.terms.acquire(translate.Object(role.Template))...)
		}
	}
	if all.byPod[uid] != d {
		c.undeclare(uid)
	}
	all.byPod[uid] = d
	d.pods[uid] = translate.Object(spec)
	if d.classed == nil {
		d.classed = new(*plain)
		d.classed.Roles = slices.Clone(plain.Roles)
		c.unbound.remove(d.templates...)
		d.templates = nil
		for i, role := range plain.Roles {
			template := *role.Template
			// A task group does not say whether its members ask a device plugin or have claims, so any node with the devices may do.
			c.devices.SetTemplate(&template)
			template.Class = c.classOf(&template, devices.Need{})
			d.classed.Roles[i].Template = &template
			d.templates = append(d.templates, c.unbound.add(&classed{pod: translate.Object(&template), declaration: d, lastTerm: c.terms.made}))
		}
	}
	spec.Member.Declares = d.classed
}

// SetGang fills in the classes of the templates of a gang that a workload declares. The core must get the gang
// afterwards.
func (c *Constraints) SetGang(gang *ledger.GangSpec) {
	uid := types.UID(gang.UID)
	var terms []*term
	for _, role := range gang.Declaration.Roles {
		terms = append(terms, c.terms.acquire(translate.Object(role.Template))...)
	}
	c.terms.remove(uid)
	if terms != nil {
		c.terms.byPod[uid] = terms
	}
	c.unbound.removeGang(uid)
	for _, role := range gang.Declaration.Roles {
		need := c.devices.SetTemplate(role.Template)
		role.Template.Class = c.classOf(role.Template, need)
		template := c.unbound.add(&classed{pod: translate.Object(role.Template), gang: uid, lastTerm: c.terms.made})
		c.unbound.gangs[uid] = append(c.unbound.gangs[uid], template)
	}
}

// RemoveGang undoes SetGang.
func (c *Constraints) RemoveGang(gang *ledger.GangSpec) {
	c.terms.remove(types.UID(gang.UID))
	c.unbound.removeGang(types.UID(gang.UID))
	for _, role := range gang.Declaration.Roles {
		c.waiters.wakeFor(types.UID(role.Template.UID))
	}
}

func (c *Constraints) undeclare(uid types.UID) {
	all := &c.declarations
	d := all.byPod[uid]
	if d == nil {
		return
	}
	delete(all.byPod, uid)
	delete(d.pods, uid)
	if len(d.pods) == 0 {
		delete(all.byValue, d.plain)
		c.terms.release(d.terms)
		c.unbound.remove(d.templates...)
		for _, role := range d.plain.Roles {
			c.waiters.wakeFor(types.UID(role.Template.UID))
		}
	}
}

// standInKind marks the pods that objectOf makes up.
const standInKind = "StandIn"

func isStandIn(pod *v1.Pod) bool { return pod.Kind == standInKind }

// objectOf returns a pod as the plugins should see it. A stand-in is a pod of
// its own, with the affinity, spread and ports of its model but none of its claims.
func objectOf(spec *ledger.PodSpec) *v1.Pod {
	model := translate.Object(spec)
	if !spec.StandIn {
		return model
	}
	pod := &v1.Pod{Spec: model.Spec}
	pod.Kind = standInKind
	pod.Namespace = model.Namespace
	pod.Name = spec.Name
	pod.UID = types.UID(spec.UID)
	pod.Labels = model.Labels
	pod.Spec.NodeName = ""
	pod.Spec.Volumes = nil
	pod.Spec.ResourceClaims = nil
	return pod
}
