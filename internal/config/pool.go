package config

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/text"
)

var nodePoolKeys = []string{"name", "selector", "exclusive", "nodesortpolicy"}

// poolSet is the pools of a partition by name, the default pool included.
type poolSet map[string]*poolUse

type poolUse struct {
	line  int
	named bool // by some queue or template
}

func (r reader) nodePools(f field) ([]queue.PoolSpec, poolSet) {
	set := poolSet{queue.DefaultPool: {}}
	items := r.objects(f)
	if len(items) > queue.MaxPools {
		r.errorf(f.line, "%d pools are more than the limit of %d", len(items), queue.MaxPools)
		items = items[:queue.MaxPools]
	}
	var pools []queue.PoolSpec
	for _, item := range items {
		keys := r.object(item, nodePoolKeys)
		pool := queue.PoolSpec{
			Name:     r.text(keys.get("name")),
			Selector: r.selector(keys.get("selector")),
			Lending:  !r.boolean(keys.get("exclusive"), true),
		}
		if policy := keys.get("nodesortpolicy"); policy.given() {
			pool.NodePolicy = new(r.nodeSort(policy))
		}
		switch {
		case !queue.ValidName.MatchString(pool.Name):
			r.errorf(item.line, "the pool name %s %s", text.Quote(pool.Name), nameFault(pool.Name))
		case pool.Name == queue.DefaultPool:
			r.errorf(item.line, "the pool default cannot be declared: it is the nodes that no other pool selects")
		case set[pool.Name] != nil:
			r.errorf(item.line, "the pool %s is declared twice, first on line %d", pool.Name, set[pool.Name].line)
		case len(pool.Selector) == 0:
			set[pool.Name] = &poolUse{line: item.line}
			r.errorf(item.line, "the pool %s needs a selector with at least one label", pool.Name)
		default:
			set[pool.Name] = &poolUse{line: item.line}
			pools = append(pools, pool)
		}
	}
	return pools, set
}

func (r reader) selector(f field) map[string]string {
	selector := map[string]string{}
	for _, entry := range r.entries(f) {
		value := r.text(entry)
		if faults := validation.IsQualifiedName(entry.key); len(faults) > 0 {
			r.errorf(entry.line, "%s is not a label key: %s", text.Quote(entry.key), faults[0])
		} else if faults := validation.IsValidLabelValue(value); len(faults) > 0 {
			r.errorf(entry.line, "%s is not a label value: %s", text.Quote(value), faults[0])
		}
		selector[entry.key] = value
	}
	return selector
}

// use notes that a queue names a pool, and reports whether there is one.
func (s poolSet) use(r reader, entry field) bool {
	pool := s[entry.key]
	if pool == nil {
		r.badValue(entry.line, "the pool %s is not declared under nodepools%s", text.Quote(entry.key), suggestOrList(entry.key, slices.Sorted(maps.Keys(s))))
		return false
	}
	pool.named = pool.named || !r.unused
	return true
}

func (r reader) warnOfUnusedPools(pools []queue.PoolSpec, set poolSet) {
	for i, pool := range pools {
		line := set[pool.Name].line
		first := slices.IndexFunc(pools[:i], func(earlier queue.PoolSpec) bool {
			return labels.ValidatedSetSelector(earlier.Selector).Matches(labels.Set(pool.Selector))
		})
		if first >= 0 {
			earlier := pools[first].Name
			r.warnf(line, "the pool %s stays empty: the pool %s (line %d) comes first and selects all its nodes", pool.Name, earlier, set[earlier].line)
		} else if !pool.Lending && !set[pool.Name].named {
			r.warnf(line, "no queue names the exclusive pool %s, so its nodes run only the administrator's DaemonSets", pool.Name)
		}
	}
}
