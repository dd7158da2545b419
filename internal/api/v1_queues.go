package api

import (
	"cmp"
	"encoding/json"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/allot-scheduler/allot/internal/api/route"
	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

// findQueue takes a path, or the end of one if no other queue's has it.
func (c *call) findQueue(name string) (*inspect.Queue, error) {
	switch named := c.Moment.Tree.Named(name); len(named) {
	case 0:
		return nil, route.Fail(http.StatusNotFound, "there is no queue %.200q; a path begins with root", name)
	case 1:
		return named[0], nil
	default:
		return nil, route.Fail(http.StatusNotFound, "%d queues are named %.200q, such as %s and %s; give the whole path", len(named), name, named[0].Path, named[1].Path)
	}
}

// encodedQueues is the last list of queues. It is the same for all callers, and most ask for the same.
type encodedQueues struct {
	tree  *view.Tree
	query string
	body  route.Encoded
}

func (c *call) listQueues() (any, error) {
	tree := c.Moment.Tree
	root, err := c.findQueue(cmp.Or(c.Query("root"), "root"))
	if err != nil {
		return nil, err
	}
	if last := c.lastQueues.Load(); last != nil && last.tree == tree && last.query == c.URL.RawQuery {
		return last.body, nil
	}
	depth, err := c.Number("depth", queue.MaxDepth, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	var list v1.QueueList
	found := c.searcher()
	queues := keep(tree.Queues, func(q *inspect.Queue) bool {
		return view.Within(q.Path, root.Path) && q.Depth-root.Depth <= depth && found(q.Path)
	})
	list.Paging, list.Items, err = page(c, queues, func(q *inspect.Queue) v1.Queue { return queueOf(tree, q) })
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(list)
	c.lastQueues.Store(&encodedQueues{tree, c.URL.RawQuery, body})
	return route.Encoded(body), err
}

func (c *call) getQueue() (any, error) {
	q, err := c.findQueue(c.PathValue("path"))
	if err != nil {
		return nil, err
	}
	return queueOf(c.Moment.Tree, q), nil
}

func queueOf(tree *view.Tree, q *inspect.Queue) v1.Queue {
	answer := v1.Queue{
		Path: q.Path, Depth: q.Depth, Leaf: q.Leaf(), Children: len(q.Children), Stopped: q.Spec.Settings.Stopped,
		Origin:          [...]string{queue.Managed: "managed", queue.Dynamic: "dynamic", queue.Draining: "draining"}[q.Origin],
		MaxApplications: q.Spec.MaxApplications, Properties: q.Spec.Properties,
		MinRuntimeSeconds:     seconds(q.Spec.Settings.MinRuntime),
		MaxGangTimeoutSeconds: seconds(cmp.Or(q.Spec.Settings.MaxGangTimeout, queue.DefaultMaxGangTimeout)),
	}
	if q.Parent != nil {
		answer.Parent = q.Parent.Path
	}
	if len(tree.Pools) == 1 {
		answer.Capacity = capacityOf(tree, q, view.AllPools, q.Terms(queue.DefaultPool))
		return answer
	}
	answer.Capacity = capacityOf(tree, q, view.AllPools, queue.PoolTerms{Guaranteed: q.Spec.Guaranteed, Max: q.Spec.Max, Lendable: q.Spec.Lendable})
	answer.Pools = map[string]v1.Capacity{}
	for i, pool := range tree.Pools {
		answer.Pools[pool] = capacityOf(tree, q, i, q.Terms(pool))
	}
	return answer
}

// seconds rounds up, so that a short time does not read as none.
func seconds(d time.Duration) int64 { return int64(math.Ceil(d.Seconds())) }

func capacityOf(tree *view.Tree, q *inspect.Queue, pool int, terms queue.PoolTerms) v1.Capacity {
	effective := q.Capacity
	if pool != view.AllPools {
		effective = q.Pools[pool]
	}
	if effective.Closed {
		effective.Max = nil
		terms = queue.PoolTerms{}
	}
	return v1.Capacity{
		Usage: usageOf(tree.Figures(q, pool)), RunningApplications: tree.Started(q, pool), Closed: effective.Closed,
		Guarantee: resources(effective.Guarantee), Max: resources(effective.Max), Lendable: resources(effective.Lendable()), Kept: resources(effective.Kept),
		ConfiguredGuarantee: configured(terms.Guaranteed), ConfiguredMax: configured(terms.Max), ConfiguredLendable: configured(terms.Lendable),
	}
}

func configured(c queue.Capacity) map[string]string {
	if c.Every != nil {
		return map[string]string{"*": shareText("", *c.Every)}
	}
	texts := make(map[string]string, len(c.ByName))
	for name, share := range c.ByName {
		texts[name] = shareText(name, share)
	}
	return texts
}

func shareText(name string, share queue.Share) string {
	if share.Form == queue.Absolute {
		return resource.Format(name, share.Amount)
	}
	return strconv.FormatFloat(share.Ratio, 'f', -1, 64) + [...]string{queue.Percent: "%", queue.Weight: "w"}[share.Form]
}

func (c *call) queueHistory() (any, error) {
	q, queueErr := c.findQueue(c.PathValue("path"))
	_, poolErr := c.chosenPool()
	if err := cmp.Or(queueErr, poolErr); err != nil {
		return nil, err
	}
	samples := keep(c.Views.History(q.Path), func(s view.Sample) bool { return !s.Time.After(c.Moment.Time) })
	return v1.History{Samples: convert(samples, func(s view.Sample) v1.Sample {
		level := s.In(c.Query("pool"))
		return v1.Sample{Time: s.Time, Used: resources(level.Used), Promised: resources(level.Promised), Pending: resources(level.Pending)}
	})}, nil
}
