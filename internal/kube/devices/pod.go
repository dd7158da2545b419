package devices

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/dynamic-resource-allocation/resourceclaim"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/resource"
)

// pod is one that has claims, or asks for an extended resource.
type pod struct {
	uid     string
	object  *v1.Pod
	request resource.List // without its claims
	gang    gangKey       // zero if it is in none
	started bool          // it is bound, or its bind has been asked for
	foreign bool          // it is another scheduler's
	placed  bool          // the ledger has it on a node
	// unevictable is as it was when the pod started.
	unevictable bool

	claims   []*claim
	extended *claim   // the one that Kubernetes has made for its extended resources, or nil
	unnamed  error    // why one of its claims has no name yet
	deleted  []*claim // what it keeps of those that were deleted while it ran
	terms    terms    // as the core was last told
}

type gangKey struct{ application, gang string }

// Need is how a pod that waits is to be placed. It is zero if devices have no part in that.
type Need struct {
	// Nodes is alike for pods that can use the same nodes. Refusal takes it.
	Nodes string
	// Common says that the core chooses the devices of its claim. Else with Plugin the plugin must.
	Common, Plugin bool
	// Wait says why it cannot be placed yet.
	Wait string
	// Bearers changes with the pods that are charged for the claims which it would join. The core may then let it.
	Bearers string
}

// terms are what devices add to a pod's description.
type terms struct {
	Need
	request, worst resource.List
	devices        node.Assignment
	sharing        ledger.Sharing
	leads          bool // it is charged for a claim that other members of its gang wait for
	picks          bool // the plugin is yet to choose devices for a claim that it is charged for
}

func (t *terms) equal(other *terms) bool {
	return t.Need == other.Need && t.leads == other.leads && t.picks == other.picks &&
		slices.Equal(t.sharing.Borne, other.sharing.Borne) && slices.Equal(t.sharing.Joined, other.sharing.Joined) &&
		slices.Equal(t.request, other.request) && slices.Equal(t.worst, other.worst) && slices.Equal(t.devices, other.devices)
}

// olderThan is true of nil.
func (p *pod) olderThan(other *pod) bool {
	return other == nil || cmp.Or(p.object.CreationTimestamp.Compare(other.object.CreationTimestamp.Time), cmp.Compare(p.object.Name, other.object.Name)) < 0
}

// rank is least for the pods that are charged first. An unevictable one keeps the devices from others, so its guarantee must count them.
// Another scheduler's pod comes last: it counts against no quota, so others would fill the one that the charge returns to.
func (p *pod) rank() int {
	switch {
	case p.foreign:
		return 2
	case p.unevictable:
		return 0
	}
	return 1
}

// bearsBefore is true of nil.
func (p *pod) bearsBefore(other *pod) bool {
	if other != nil && p.rank() != other.rank() {
		return p.rank() < other.rank()
	}
	return p.olderThan(other)
}

func isExtended(amount resource.Amount) bool {
	return strings.Contains(amount.Name, "/") || resource.Divisible(amount.Name)
}

// SetPod takes in a pod, and adds its claims to its description.
func (d *Devices) SetPod(spec *ledger.PodSpec) {
	object := translate.Object(spec)
	if len(object.Spec.ResourceClaims) == 0 && !slices.ContainsFunc(spec.Request, isExtended) {
		return
	}
	p := d.pods[spec.UID]
	if p == nil {
		p = &pod{uid: spec.UID}
		d.pods[spec.UID] = p
	}
	var gang gangKey
	if spec.Member != nil {
		gang = gangKey{spec.Submission.ID, spec.Member.Gang}
	}
	if gang != p.gang || spec.Node != "" && !p.started {
		d.outdateClaims(p)
	}
	p.object = object
	p.request = spec.Request
	p.gang = gang
	p.foreign = spec.Foreign
	if grant := spec.Granted(); grant != nil {
		p.unevictable = grant.Unevictable
	} else if !p.started {
		p.unevictable = spec.Unevictable
	}
	p.started = p.started || spec.Node != ""
	d.nameClaims(p)
	p.bear()
	p.terms = d.termsOf(p)
	spec.Request = p.terms.request
	spec.Worst = p.terms.worst
	spec.Devices = p.terms.devices
	spec.Sharing = p.terms.forCore()
	spec.PlacedFirst = p.terms.leads
	spec.PicksDevices = p.terms.picks
}

// SetTemplate puts what a template's containers ask for in the terms that its pods will have, and returns the nodes that those need.
func (d *Devices) SetTemplate(template *ledger.PodSpec) Need {
	if !slices.ContainsFunc(template.Request, isExtended) {
		return Need{}
	}
	var e estimate
	d.addContainers(&e, &pod{request: template.Request})
	template.Request = e.request
	return Need{Nodes: e.nodes.key()}
}

// RequestOf returns the request that SetPod has last given a pod, if the pod still asks for what it did then.
func (d *Devices) RequestOf(spec *ledger.PodSpec) resource.List {
	if p := d.pods[spec.UID]; p != nil && slices.Equal(p.request, spec.Request) {
		return p.terms.request
	}
	return spec.Request
}

// NeedOf returns a pod's need as of its last SetPod.
func (d *Devices) NeedOf(uid string) Need {
	if p := d.pods[uid]; p != nil {
		return p.terms.Need
	}
	return Need{}
}

// RemovePod takes in the end of a pod.
func (d *Devices) RemovePod(uid string) {
	p := d.pods[uid]
	if p == nil {
		return
	}
	for _, c := range p.all() {
		if d.ReleaseAtOnce && p.started && len(c.users) == 1 {
			d.drop(c.allocated)
		}
	}
	if d.ReleaseAtOnce {
		d.Unreserve(uid)
	}
	d.use(p, nil, nil)
	delete(d.pods, uid)
	d.stale.pods.Delete(p)
}

// all returns the pod's claims with the extended one.
func (p *pod) all() []*claim {
	if p.extended == nil {
		return p.claims
	}
	return append(slices.Clip(p.claims), p.extended)
}

// bear has a pod that has started take on those of its claims that no other is charged for.
func (p *pod) bear() {
	for _, c := range p.all() {
		if p.started && c.bearer == nil {
			c.bearer = p
		}
	}
}

func (d *Devices) outdateClaims(p *pod) { d.stale.claims.Insert(p.all()...) }

func (d *Devices) nameClaims(p *pod) {
	var claims []*claim
	var extended *claim
	p.unnamed = nil
	for i := range p.object.Spec.ResourceClaims {
		name, _, err := resourceclaim.Name(p.object, &p.object.Spec.ResourceClaims[i])
		p.unnamed = cmp.Or(p.unnamed, err)
		if name == nil {
			continue
		}
		if c := d.claimOf(p, *name); !slices.Contains(claims, c) {
			claims = append(claims, c)
		}
	}
	if status := p.object.Status.ExtendedResourceClaimStatus; status != nil {
		extended = d.claimNamed(claimKey{p.object.Namespace, status.ResourceClaimName})
	}
	if !slices.Equal(claims, p.claims) || extended != p.extended {
		d.use(p, claims, extended)
	}
}

func (d *Devices) claimOf(p *pod, name string) *claim {
	if at := slices.IndexFunc(p.deleted, func(c *claim) bool { return c.name == name }); at >= 0 {
		return p.deleted[at]
	}
	return d.claimNamed(claimKey{p.object.Namespace, name})
}

func (d *Devices) use(p *pod, claims []*claim, extended *claim) {
	d.outdateClaims(p)
	for _, c := range p.all() {
		c.users.Delete(p)
	}
	p.claims = claims
	p.extended = extended
	d.outdateClaims(p)
	for _, c := range p.all() {
		c.users.Insert(p)
	}
}

// estimate is the terms of a pod while they are worked out.
type estimate struct {
	terms
	nodes demand
	// piece has the largest fraction of a device that any request needs.
	piece resource.List
}

func (e *estimate) add(least, worst resource.List) {
	e.request.Add(least, 1)
	e.worst.Add(worst, 1)
}

// addUnallocated is add for a request. Fractions are not added up, since the core would look for their sum on one device.
func (e *estimate) addUnallocated(least, worst resource.List) {
	e.worst.Add(worst, 1)
	for _, amount := range least {
		if resource.Divisible(amount.Name) && amount.Value < resource.Whole {
			e.piece.Raise(resource.List{amount})
		} else {
			e.request.Add(resource.List{amount}, 1)
		}
	}
}

func (d *Devices) termsOf(p *pod) terms {
	var e estimate
	d.addContainers(&e, p)
	if p.unnamed != nil {
		e.Wait = p.unnamed.Error()
	}
	e.Common = !e.Plugin && len(p.claims) == 1
	for _, c := range p.claims {
		d.addClaim(&e, p, c)
	}
	e.request.Raise(e.piece)
	e.Common = e.Common && e.Wait == ""
	e.Plugin = e.Plugin || len(p.object.Spec.ResourceClaims) > 0 && !e.Common
	e.picks = e.picks && !e.Common
	e.Nodes = e.nodes.key()
	if p.started && len(p.claims) > 0 {
		// Its place has been chosen, so it keeps its class until the bind fails.
		e.Need = p.terms.Need
	}
	if p.started || slices.Equal(e.worst, e.request) {
		e.worst = nil
	}
	return e.terms
}

// addContainers begins with what the pod's containers ask for, some of which classes may supply.
func (d *Devices) addContainers(e *estimate, p *pod) {
	for _, amount := range p.request {
		if isExtended(amount) {
			counted, served := d.classes.behind(amount.Name)
			if counted != amount.Name {
				amount = resource.Amount{Name: counted, Value: amount.Value / resource.Unit(amount.Name) * resource.Unit(counted)}
			}
			e.Plugin = e.Plugin || served && d.suppliers[counted] > 0
			if !served && d.suppliers[counted] > 0 {
				e.nodes.Advertised = append(e.nodes.Advertised, counted)
			}
		}
		e.request.Add(resource.List{amount}, 1)
	}
	if c := p.extended; c != nil && c.bearer == p && c.allocated != nil {
		b := d.billOf(c.allocated)
		e.request.Raise(b.charge)
		e.devices = b.devices
	}
	e.worst = slices.Clone(e.request)
}

func (d *Devices) addClaim(e *estimate, p *pod, c *claim) {
	h := c.holding()
	switch {
	case c.object == nil:
		e.Wait = cmp.Or(e.Wait, fmt.Sprintf("could not find ResourceClaim %q", c.namespace+"/"+c.name))
	case h == nil:
		leader := c.leaders[p.gang]
		e.leads = e.leads || leader == p
		e.Common = e.Common && len(c.users) == 1 && c.isCommonFor(p)
		for _, alternatives := range c.wants {
			d.addRequest(e, c, alternatives, leader == nil || leader == p)
		}
		return
	case c.bearer == p:
		b := d.billOf(h)
		e.add(b.charge, b.charge)
		e.devices = append(e.devices, b.devices...)
	case d.abandoned(c):
		e.Wait = cmp.Or(e.Wait, fmt.Sprintf("resource claim %s/%s is being released", c.namespace, c.name))
	case c.bearer == nil:
		// The lone record has the room, and the pod is charged from its start on.
		e.add(nil, d.billOf(h).charge)
	}
	if h != nil && h.common {
		e.Wait = cmp.Or(e.Wait, fmt.Sprintf("resource claim %s/%s is in the process of being allocated", c.namespace, c.name))
	}
	e.addShared(p, c)
	e.Common = false
}

// isCommonFor reports whether a claim has one simple request, and nothing that the plugin would object to.
func (c *claim) isCommonFor(p *pod) bool {
	if len(c.wants) != 1 || len(c.wants[0]) != 1 || len(c.object.Spec.Devices.Constraints) > 0 || c.object.DeletionTimestamp != nil {
		return false
	}
	fromTemplate := slices.ContainsFunc(p.object.Spec.ResourceClaims, func(r v1.PodResourceClaim) bool { return r.ResourceClaimName == nil })
	w := c.wants[0][0]
	return !w.admin && !w.special && w.count > 0 && w.count <= resourceapi.AllocationResultsMaxSize &&
		(!fromTemplate || resourceclaim.IsForPod(p.object, c.object, false) == nil)
}

// addRequest adds one that is not allocated: the least of its alternatives for room, and the worst for quota.
func (d *Devices) addRequest(e *estimate, c *claim, alternatives []want, charged bool) {
	var least, worst resource.List
	var filters []string
	for i, w := range alternatives {
		if d.classes.byName[w.class] == nil {
			e.Wait = cmp.Or(e.Wait, fmt.Sprintf("request %s: device class %s does not exist", w.name, w.class))
			return
		}
		if w.admin {
			return
		}
		survey := d.surveyOf(d.askOf(w.filter), c.namespace)
		low, high := boundsOf(d.classes.resourceOf(w.class), w.count, survey, d.mayBeGPU(w, survey))
		worst.Raise(high)
		if i == 0 {
			least = low
		}
		for j := range least {
			value, _ := low.Get(least[j].Name)
			least[j].Value = min(least[j].Value, value)
		}
		if survey != nil && !survey.remote {
			filters = append(filters, w.filter)
		}
		e.Common = e.Common && survey != nil && slices.Equal(low, high) && (survey.count == 0 || survey.gpu != "" && !survey.uneven)
	}
	if len(filters) == len(alternatives) {
		e.nodes.Requests = append(e.nodes.Requests, filters)
	}
	if charged {
		e.addUnallocated(least, worst)
		e.picks = true
	}
}

// mayBeGPU returns the resource of any GPU that a request could get, or nothing. Without a survey, it goes by the class.
func (d *Devices) mayBeGPU(w want, survey *verdict) string {
	if survey != nil {
		return survey.someGPU
	}
	own := d.askOf(w.filter).filter
	a := d.askOf((&filter{Class: own.Class, Tolerations: own.Tolerations}).key())
	if a.survey == nil {
		d.takeSurvey(a)
	}
	return a.survey.someGPU
}

// boundsOf returns what a request needs of a node at least, and what it may cost at most. The survey may be nil.
func boundsOf(name string, count int64, survey *verdict, mayBeGPU string) (least, most resource.List) {
	v := verdict{least: 1, most: resource.Whole, count: resourceapi.AllocationResultsMaxSize, all: resourceapi.AllocationResultsMaxSize * resource.Whole}
	switch {
	case survey == nil:
	case survey.count == 0:
		v = verdict{least: resource.Whole, most: resource.Whole, count: 1, all: resource.Whole}
	default:
		v = *survey
	}
	if count == 0 {
		return chargeOf(name, v.gpu, 1, v.least), chargeOf(name, mayBeGPU, v.count, v.all)
	}
	// The core would look for the sum of several fractions on one device.
	room := v.least
	if room == resource.Whole {
		room *= count
	}
	return chargeOf(name, v.gpu, count, room), chargeOf(name, mayBeGPU, count, count*v.most)
}

// AwaitsLeader reports whether a pod shares a claim that another member of its gang is charged for, and that member has no node yet.
func (d *Devices) AwaitsLeader(uid string) bool {
	p := d.pods[uid]
	return p != nil && slices.ContainsFunc(p.claims, func(c *claim) bool {
		leader := c.leaders[p.gang]
		return c.holding() == nil && leader != nil && leader != p && !leader.placed
	})
}

// Movable reports whether a pod has GPUs, and it is known which nodes a like pod could use. For a claim that is so only if it was common when the pod started.
func (d *Devices) Movable(uid string) bool {
	p := d.pods[uid]
	hasGPUs := p != nil && slices.ContainsFunc(p.terms.request, func(a resource.Amount) bool { return resource.IsGPU(a.Name) })
	return hasGPUs && (len(p.claims) == 0 || p.terms.Common)
}
