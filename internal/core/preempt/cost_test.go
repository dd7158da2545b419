package preempt_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/allot-scheduler/allot/internal/enginetest"
)

// A gang has a member on each node, and something on each keeps the owner from having both GPUs.
func TestAFailedSearchWeighsALargeGangOnce(t *testing.T) {
	const (
		member    = "pod member# app=g queue=b gang-size=NODES on=n# gpus=1 devices=0:1000"
		sharing   = member + " shared-with=sharer#\n"
		neighbour = "pod neighbour# queue=b critical gpus=1 devices=1:1000 on=n#"
	)
	onEachNode := map[string]string{
		"a protected neighbour":              member + "\n" + neighbour,
		"a sharer and a protected neighbour": sharing + "pod sharer# queue=b on=n#\n" + neighbour,
		"another scheduler's sharer":         sharing + "pod sharer# foreign on=n#",
		"a sharer's protected gang":          sharing + "pod sharer# app=h# queue=b gang-size=2 on=n#\npod mate# app=h# queue=b gang-size=2 on=n# critical",
	}
	for name, pods := range onEachNode {
		t.Run(name, func(t *testing.T) {
			small, large := workOfSearch(t, pods, 70), workOfSearch(t, pods, 700)
			if large > 20*small {
				t.Errorf("ten times the gang takes %d looks in place of %d", large, small)
			}
		})
	}
}

func workOfSearch(t *testing.T, pods string, nodes int) int64 {
	c := enginetest.NewCluster(t)
	c.Configure("queues: [{name: owner, resources: {guaranteed: {a/gpu: 4}}}, {name: b}]")
	var script strings.Builder
	for i := range nodes {
		names := strings.NewReplacer("#", strconv.Itoa(i), "NODES", strconv.Itoa(nodes))
		script.WriteString(names.Replace("node n# vcore=8 gpus=2\n" + pods + "\n"))
	}
	c.Play(script.String() + "wait 1s\npod x queue=owner gpus=2\nwait 28s")
	before := c.Engine().Inspect().Counts().Work
	if got := c.Play("wait 3s\nobstacles"); !strings.Contains(got, "x: It may evict, but the pods in its way are protected.") {
		t.Fatalf("the search ends with %.200q", got)
	}
	return c.Engine().Inspect().Counts().Work - before
}
