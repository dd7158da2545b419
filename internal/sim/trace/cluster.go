package trace

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Cluster is nodes, in groups.
type Cluster []Nodes

// Nodes are nodes that are alike.
type Nodes struct {
	Name     string // may be empty
	Count    int
	Capacity resource.List
	Labels   map[string]string
	// Universal nodes match every selector.
	Universal bool
}

// Size returns the number of nodes, and their capacity together.
func (c Cluster) Size() (nodes int, capacity resource.List) {
	for _, group := range c {
		nodes += group.Count
		for _, amount := range group.Capacity {
			sum, _ := capacity.Get(amount.Name)
			capacity = with(capacity, amount.Name, resource.Sum(sum, group.times(amount.Value)))
		}
	}
	return nodes, capacity
}

func (n *Nodes) times(value int64) int64 {
	if n.Count > 0 && value > resource.Unlimited/int64(n.Count) {
		return resource.Unlimited
	}
	return value * int64(n.Count)
}

// Check refuses a cluster that is past a limit.
func (c Cluster) Check() error {
	nodes, capacity := c.Size()
	switch {
	case nodes == 0:
		return errors.New("the cluster has no nodes")
	case nodes > MaxNodes:
		return fmt.Errorf("%d nodes are over the limit of %d", nodes, MaxNodes)
	case len(capacity) > MaxResources:
		return fmt.Errorf("the nodes have more resources than the limit of %d", MaxResources)
	case slices.ContainsFunc(capacity, func(a resource.Amount) bool { return a.Value == resource.Unlimited }):
		return errors.New("the cluster's capacity does not fit in 64 bits")
	}
	return nil
}

// census gathers a cluster as it is read.
type census struct {
	Cluster
	nodes int
}

func (c *census) add(group Nodes) error {
	c.nodes += group.Count
	if c.nodes > MaxNodes {
		return fmt.Errorf("%d nodes are over the limit of %d", c.nodes, MaxNodes)
	}
	if len(group.Capacity) > MaxResources {
		return fmt.Errorf("the node has more resources than the limit of %d", MaxResources)
	}
	if group.Count > 0 {
		c.Cluster = append(c.Cluster, group)
	}
	return nil
}

// ReadCluster reads SLS's nodes file, openb's node list or allot's own CSV, plain or gzipped.
func ReadCluster(name string, from io.Reader) (Cluster, error) {
	in, err := open(name, from)
	if err != nil {
		return nil, err
	}
	read := readNodeCSV
	if in.isJSON() {
		read = readSLSNodes
	} else if _, ok := findHeader(in, isOpenBNodes); ok {
		read = readOpenBNodes
	}
	var c census
	if err := read(in, &c); err != nil {
		return nil, err
	}
	return c.Cluster, in.wrap(0, "", c.Check())
}

var describedPattern = regexp.MustCompile(`^\s*(\d+)\s*(?:[xX:,]\s*([^:]*=[^:]*)(?::(.*))?)?$`)

// Describes reports whether a text is meant for ParseNodes, and is not a file's name.
func Describes(text string) bool { return describedPattern.MatchString(text) }

// ParseNodes reads COUNT[xRESOURCE=QUANTITY,...[:LABEL=VALUE,...]]. With only a
// count, the nodes have YARN's default size.
func ParseNodes(text string) (Nodes, error) {
	parts := describedPattern.FindStringSubmatch(text)
	if parts == nil {
		return Nodes{}, errors.New("it is not a count and a size, such as 100xcpu=32,memory=128Gi")
	}
	count, err := parseWhole(parts[1], 1, MaxNodes)
	group := Nodes{Count: count, Labels: map[string]string{}}
	if parts[2] == "" {
		group.Capacity = yarnNode()
		return group, err
	}
	errs := []error{err, parseLabels(parts[3], func(key, value string) { group.Labels[key] = value })}
	for item := range strings.SplitSeq(parts[2], ",") {
		name, quantity, _ := strings.Cut(item, "=")
		name = columnName(name)
		if !isResource(name) && name != resource.PodsName {
			return Nodes{}, fmt.Errorf("%.40q is not cpu, memory, gpu, pods or a resource with a slash; labels follow a colon", name)
		}
		if _, twice := group.Capacity.Get(name); twice {
			return Nodes{}, fmt.Errorf("%s is given twice", name)
		}
		value, err := parseQuantity(name, strings.TrimSpace(quantity))
		group.Capacity = with(group.Capacity, name, value)
		errs = append(errs, err)
	}
	return group, errors.Join(errs...)
}

// MakeUpCluster is for a trace that has none. The nodes are as large as the
// largest pod, and enough for the widest gang, for a driver and a task in each
// queue, and for the mean load.
func (t *Trace) MakeUpCluster() {
	const load = 0.7
	d := &t.demand
	count := float64(max(d.widest, 1))
	span := d.end - t.first.Seconds()
	if t.Drivers {
		count = max(count, float64(2*len(t.Queues)))
	}
	for _, amount := range d.largest {
		if amount.Value > 0 && span > 0 {
			count = max(count, math.Ceil(d.work[amount.Name]/span/float64(amount.Value)/load))
		}
	}
	t.Cluster = Cluster{{Count: int(min(count, MaxNodes)), Capacity: d.largest, Universal: true}}
	t.Notes = append(t.Notes, "The trace has no cluster, so this one is made up from its largest pod and its load. Give yours with --nodes.")
}
