package config

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/text"
)

const defaultPartition = "default"

var (
	topKeys       = []string{"partitions", "checksum"}
	partitionKeys = []string{"name", "queues", "placementrules", "limits", "nodepools", "nodesortpolicy", "deviceclasses", "preemption", "reservation", "demandpods", "usergroupresolver", "usage", "windows"}
	nodeSortKeys  = []string{"type", "resourceweights"}
	resolverKeys  = []string{"type"}

	nodeSortTypes = []string{node.PackGPUs: "gpupacking", node.Fair: "fair", node.Binpacking: "binpacking"}
	resolverTypes = []string{string(queue.OS), string(queue.LDAP)}
)

// partition is one partition as it is read.
type partition struct {
	config queue.Config
	pools  poolSet
	queues int
}

// partitions checks every partition and returns the one named default.
func (r reader) partitions(top *yaml.Node) *partition {
	keys := r.object(field{"the configuration", top.Line, top}, topKeys)
	r.text(keys.get("checksum"))
	list := keys.get("partitions")
	var chosen *partition
	lines := map[string]int{}
	for _, item := range r.at("partitions").objects(list) {
		r := r.at("partitions")
		keys := r.object(item, partitionKeys)
		name := cmp.Or(strings.ToLower(r.text(keys.get("name"))), defaultPartition)
		if first, repeated := lines[name]; repeated {
			r.errorf(item.line, "the partition %s is declared twice, first on line %d (case is ignored, and no name means default)", text.Quote(name), first)
		} else {
			lines[name] = item.line
		}
		if !keys.get("queues").given() {
			r.errorf(item.line, "the partition %s has no queues; write queues: [] for a bare root", text.Quote(name))
		}
		if p := r.partition(keys, item.line); name == defaultPartition {
			chosen = p
		} else {
			r.warnf(item.line, "the partition %s is unused: all nodes and pods belong to the partition default", text.Quote(name))
		}
	}
	if chosen == nil {
		r.at("partitions").errorf(list.line, "there is no partition named default, so nothing could be scheduled")
	}
	return chosen
}

func (r reader) partition(keys fields, line int) *partition {
	p := &partition{}
	p.config.Pools, p.pools = r.at("nodepools").nodePools(keys.get("nodepools"))
	p.config.NodePolicy = r.at("nodesortpolicy").nodeSort(keys.get("nodesortpolicy"))
	p.config.DeviceClasses = r.at("deviceclasses").deviceClasses(keys.get("deviceclasses"))
	p.config.Resolver = r.at("usergroupresolver").resolver(keys.get("usergroupresolver"))
	p.config.Preemption = r.at("preemption").preemption(keys.get("preemption"))
	p.config.Reservation = r.at("reservation").reservation(keys.get("reservation"))
	p.config.Accounting = r.at("usage").accounting(keys.get("usage"))
	p.config.NoDemandPods = !r.boolean(keys.get("demandpods"), true)

	root := r.tree(p, keys.get("queues"), line)
	if r.overLimit() {
		return p
	}
	r.at(rootName).partitionLimits(root, keys.get("limits"))
	r.check(root, nil)
	if keys.get("queues").given() {
		r.warnOfClosedQueues(root)
	}
	lending := usablePools(p.config.Pools, func(pool queue.PoolSpec) bool { return pool.Lending })
	r.warnOfStoppedQueues(root, p.config.Pools, lending)
	r.at("nodepools").warnOfUnusedPools(p.config.Pools, p.pools)
	p.config.Root = root.spec
	p.config.Windows = r.at("windows").windows(keys.get("windows"), root, p.config.Accounting.Zone())
	p.config.Rules = r.at("placementrules").rules(keys.get("placementrules"), root)
	return p
}

func (r reader) nodeSort(f field) (policy node.Policy) {
	keys := r.object(f, nodeSortKeys)
	kind := r.text(keys.get("type"))
	if kind != "" && !slices.Contains(nodeSortTypes, kind) {
		r.errorf(keys.get("type").line, "unknown type %s (case matters)%s", text.Quote(kind), suggestOrList(kind, nodeSortTypes))
	}
	policy.Order = node.Order(max(0, slices.Index(nodeSortTypes, kind))) //nolint:gosec // There are three.
	for _, entry := range r.resourceEntries(keys.get("resourceweights")) {
		if policy.Weights == nil {
			policy.Weights = map[string]float64{}
		}
		weight := field{"the weight of " + entry.key, entry.line, entry.node}
		policy.Weights[entry.key], _ = r.number(weight, "a number, 0 or more")
	}
	return policy
}

func (r reader) resolver(f field) queue.Resolver {
	kind := r.object(f, resolverKeys).get("type")
	name := r.text(kind)
	if name != "" && !slices.Contains(resolverTypes, name) {
		r.warnf(kind.line, "unknown type %s, so each user gets one group, named like the user%s", text.Quote(name), suggestOrList(name, resolverTypes))
		return queue.OwnName
	}
	return queue.Resolver(name)
}
