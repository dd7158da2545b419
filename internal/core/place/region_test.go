package place_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"
	"unique"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// confining keeps each pod in the region that is its Ref, and tells the search of it or not.
type confining struct {
	place.Anywhere
	tells    bool
	filtered int
}

type confinedTrial struct {
	*confining
	region place.Region
}

func (c *confining) Begin(pod *ledger.PodSpec) (place.Trial, *reason.Reason) {
	return confinedTrial{c, pod.Ref.(place.Region)}, nil
}

func (t confinedTrial) Filter(n *node.Spec) (string, error) {
	t.filtered++
	if n.Name == t.region.Node || slices.Contains(t.region.Values, n.Labels[t.region.Label]) {
		return "", nil
	}
	return "elsewhere", nil
}

func (t confinedTrial) Region() place.Region {
	if t.tells {
		return t.region
	}
	return place.Region{}
}

func (confinedTrial) Choices() int                   { return 1 }
func (confinedTrial) Preferences() place.Preferences { return nil }
func (confinedTrial) Best([]*node.Spec) (int, error) { return 0, nil }
func (confinedTrial) Reserve(*node.Spec) error       { return nil }
func (confinedTrial) Devices() node.Assignment       { return nil }
func (confinedTrial) Undo()                          {}
func (confinedTrial) Refused()                       {}

func cores(count int64) resource.List {
	return resource.List{{Name: resource.VCoreName, Value: 1000 * count}}
}

func TestARegionSavesTimeAndChangesNothing(t *testing.T) {
	const nodes, pods = 400, 1000
	regions := []place.Region{
		{Label: "zone", Values: []string{"8"}}, {Label: "zone", Values: []string{"8", "9"}}, {Label: "zone", Values: []string{"9"}}, {Node: "node-399"},
	}
	play := func(c *confining) (fates map[string]string) {
		root := &queue.Spec{Name: "root", Parent: true, Submit: queue.ACL{Everyone: true}}
		e := core.New(&queue.Config{Root: root, Rules: []queue.Rule{{Kind: queue.User, Create: true}}}, c)
		now := time.Unix(1e9, 0)
		for i := range nodes {
			e.Apply(now, core.NodeSet{Node: &node.Spec{Name: fmt.Sprint("node-", i), Labels: map[string]string{"zone": fmt.Sprint(i * 10 / nodes)}, Capacity: cores(64)}})
		}
		for i := range pods {
			name := fmt.Sprint("pod-", i)
			class := ledger.Class{Peers: unique.Make(fmt.Sprint(i % len(regions)))}
			e.Apply(now, core.PodSet{Pod: &ledger.PodSpec{
				UID: name, Name: name, Created: int64(i), Request: cores(1), Class: class, Submission: ledger.Submission{ID: "job", User: "ann"}, Ref: regions[i%len(regions)],
			}})
		}
		fates = map[string]string{}
		for wake := now; wake.Equal(now); {
			var decisions []decision.Decision
			decisions, wake = e.Step(now, pods)
			for _, d := range decisions {
				member := d.(*decision.Start).Members[0]
				fates[member.Pod.Name] = member.Node
			}
		}
		for _, wait := range e.Explain() {
			fates[wait.Pod.Name] = wait.Reason.String()
		}
		return fates
	}
	told := &confining{tells: true}
	untold := &confining{}
	got := play(told)
	want := play(untold)
	if len(want) != pods || !reflect.DeepEqual(got, want) {
		t.Errorf("with regions the pods' fates are %v, and without them %v", got, want)
	}
	if told.filtered > 15*pods || untold.filtered < 100*pods {
		t.Errorf("%d nodes were filtered with regions, and %d without", told.filtered, untold.filtered)
	}
}
