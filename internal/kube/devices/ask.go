package devices

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/allot-scheduler/allot/internal/resource"
)

// A tenant writes the selectors that are tried on every device. One that costs more than dearSelector on
// any is left to the plugin. So are a namespace's new ones, once they have had a second, and then
// more than one part in surveyShare of the time.
const (
	dearSelector = 1000
	surveyShare  = 30
)

// filter is all of a request that decides which devices would do, and what each costs.
type filter struct {
	Class       string
	Selectors   []resourceapi.DeviceSelector   `json:",omitempty"`
	Tolerations []resourceapi.DeviceToleration `json:",omitempty"`
	Capacity    capacities                     `json:",omitempty"`
}

// ask is what a filter makes of the inventories. It is only a cache, and can be made anew from its key.
type ask struct {
	filter
	opaque   bool // its selectors fail, or cost too much
	verdicts map[*inventory]verdict
	survey   *verdict // over all inventories; nil until it is needed
}

type asks struct {
	byKey     map[string]*ask
	sweepAt   int
	busyUntil map[string]time.Time // by namespace
}

// verdict is about the devices that would do. It is zero if there are none.
type verdict struct {
	// These are the least and the most that one of them costs, and the most that all on one node do.
	least, most, all int64
	count            int64 // the most on one node
	// gpu is the resource of the nodes' GPUs, if all of the devices are among those, and someGPU if any is.
	gpu, someGPU string
	// uneven says that the core cannot choose among them: only some of a node's GPUs would do, or it cannot tell what fits.
	uneven bool
	remote bool
}

func (v *verdict) add(other verdict) {
	switch {
	case other.count == 0:
	case v.count == 0:
		*v = other
	default:
		v.least = min(v.least, other.least)
		v.most = max(v.most, other.most)
		v.all = max(v.all, other.all)
		v.count = max(v.count, other.count)
		v.uneven = v.uneven || other.uneven
		v.remote = v.remote || other.remote
		v.someGPU = max(v.someGPU, other.someGPU)
		if v.gpu != other.gpu {
			v.gpu = ""
		}
	}
}

func (f *filter) key() string {
	key, _ := json.Marshal(f) // It has nothing that could fail.
	return string(key)
}

func (d *Devices) askOf(key string) *ask {
	a := d.asks.byKey[key]
	if a == nil {
		a = &ask{verdicts: map[*inventory]verdict{}}
		a.opaque = json.Unmarshal([]byte(key), &a.filter) != nil
		d.asks.byKey[key] = a
	}
	return a
}

// verdictOn is for one inventory, which may be nil. It means nothing if the ask is opaque afterwards.
func (d *Devices) verdictOn(a *ask, in *inventory) verdict {
	v, known := a.verdicts[in]
	if known || in == nil {
		return v
	}
	var count, all int64
	for _, one := range in.devices {
		cost, safe, suits := d.judge(a, one)
		if !suits {
			continue
		}
		own := verdict{least: cost, most: cost, count: 1, uneven: !safe || !one.plain(), remote: in.node == remote}
		if one.isGPU {
			own.gpu = in.gpus.Resource
			own.someGPU = own.gpu
		}
		v.add(own)
		count++
		all += cost
	}
	v.count = count
	v.all = all
	v.uneven = count > 0 && (v.uneven || in.besidePlugin || count != int64(len(in.gpus.Names)))
	a.verdicts[in] = v
	return v
}

// judge returns what a device would cost as costOf does, and whether it would do.
func (d *Devices) judge(a *ask, one *device) (cost int64, safe, suits bool) {
	if a.opaque || !one.complete || !slices.Contains(one.classes, a.Class) || one.repels(a.Tolerations) {
		return 0, false, false
	}
	selects, spent, err := d.selects(a.Selectors, one)
	a.opaque = err != nil || spent > dearSelector
	consumed, serves := one.consumption(a.Capacity)
	cost, safe = one.costOf(consumed)
	return cost, safe, selects && serves
}

// plain reports whether a device is all of its hardware, and is ready as soon as it is allocated.
func (one *device) plain() bool {
	return one.part == resource.Whole && len(one.ConsumesCounters)+len(one.BindingConditions)+len(one.slice.Spec.SkipNodeOperations) == 0
}

// surveyOf returns the verdict on all inventories, or nil if the ask is left to the plugin.
func (d *Devices) surveyOf(a *ask, namespace string) *verdict {
	if a.survey == nil {
		began := time.Now()
		from := d.asks.busyUntil[namespace]
		if from.Before(began) {
			from = began
		}
		if len(a.Selectors) > 0 && from.Sub(began) > surveyShare*time.Second {
			return nil
		}
		d.takeSurvey(a)
		d.asks.busyUntil[namespace] = from.Add(surveyShare * time.Since(began))
	}
	if a.opaque {
		return nil
	}
	return a.survey
}

func (d *Devices) takeSurvey(a *ask) {
	a.survey = &verdict{}
	for _, in := range d.inventories {
		a.survey.add(d.verdictOn(a, in))
	}
}

// surveyAgain follows a change of the inventories, and reports whether any survey has changed.
func (d *Devices) surveyAgain() (changed bool) {
	for _, a := range d.asks.byKey {
		maps.DeleteFunc(a.verdicts, func(in *inventory, _ verdict) bool { return d.inventories[in.node] != in })
		if last, opaque := a.survey, a.opaque; last != nil {
			d.takeSurvey(a)
			changed = changed || *last != *a.survey || opaque != a.opaque
		}
	}
	return changed
}

// sweepAsks drops the asks of no claim that waits, once they may be many.
func (d *Devices) sweepAsks() {
	if len(d.asks.byKey) < d.asks.sweepAt {
		return
	}
	used := sets.Set[string]{}
	for _, c := range d.claims {
		for _, alternatives := range c.wants {
			for _, w := range alternatives {
				if c.holding() == nil {
					used.Insert(w.filter)
				}
			}
		}
	}
	maps.DeleteFunc(d.asks.byKey, func(key string, _ *ask) bool { return !used.Has(key) })
	maps.DeleteFunc(d.asks.busyUntil, func(_ string, until time.Time) bool { return until.Before(time.Now()) })
	d.asks.sweepAt = 2*len(d.asks.byKey) + 64
}
