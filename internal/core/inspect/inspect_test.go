package inspect_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/enginetest"
)

func played(t *testing.T, script string) *enginetest.Cluster {
	t.Helper()
	c := enginetest.NewCluster(t)
	c.Configure("nodepools: [{name: fast, selector: {kind: fast}}]\nqueues: [{name: a, pools: {fast: {guaranteed: 100%}}}, {name: b}]")
	c.Play(script)
	return c
}

func namesOf(pods []inspect.Pod) []string {
	var names []string
	for _, p := range pods {
		names = append(names, p.Spec.Name)
	}
	return slices.Sorted(slices.Values(names))
}

func TestACursorSkipsWhatHasGoneAndWhatHasComeSinceItWasMade(t *testing.T) {
	c := played(t, "pod p queue=a count=4")
	cursor := c.Engine().Inspect().Pods()
	var read []inspect.Pod
	more := cursor.Read(2, func(p inspect.Pod) { read = append(read, p) })
	if got := namesOf(read); !more || !slices.Equal(got, []string{"p-0", "p-1"}) {
		t.Fatalf("the first piece is %v, and more is %t", got, more)
	}
	c.Play("end p-2\npod new queue=a")
	if got := namesOf(cursor.All()); !slices.Equal(got, []string{"p-3"}) {
		t.Errorf("the rest is %v", got)
	}
}

func TestACopyDoesNotFollowTheEngine(t *testing.T) {
	c := played(t, "node n\nnode f vcore=2 labels=kind:fast\npod job queue=a count=3")
	copied := c.Engine().Inspect().Copy()
	c.Play("end *")
	leaf := copied.Tree.Lookup("root.a")
	if got := fmt.Sprint(namesOf(copied.Applications[0].Pods), leaf.Used, leaf.In("fast").Used); got != "[job-0 job-1 job-2] vcore=3 vcore=2" {
		t.Errorf("the copies have %s", got)
	}
}

func TestAMissSaysWhatANodeLacks(t *testing.T) {
	c := played(t, "node busy vcore=4\nnode idle vcore=4\nnode small\npod p queue=b vcore=2 on=busy\npod late queue=b vcore=4 selector=no:where")
	var got []string
	copied := c.Engine().Inspect().Copy()
	for at := range copied.Nodes {
		miss := copied.Miss(&copied.Nodes[at], &copied.Applications[1].Pods[0])
		got = append(got, fmt.Sprintf("%s lacks [%s], %v, too small: %t", miss.Node.Name, miss.Lacks, miss.Distance, miss.TooSmall))
	}
	want := []string{"busy lacks [vcore=2], 0.5, too small: false", "idle lacks [], 0, too small: false", "small lacks [vcore=3], 0.75, too small: true"}
	if !slices.Equal(got, want) {
		t.Errorf("the misses are %q", got)
	}
}

func TestAQueueIsStarvedWhileItWaitsBelowItsGuarantee(t *testing.T) {
	c := played(t, "node f labels=kind:fast\npod stranger foreign on=f\npod p queue=a count=2\npod other queue=b")
	inspector := c.Engine().Inspect()
	if !inspector.Starved("root.a") || inspector.Starved("root.b") {
		t.Error("only the queue with a guarantee should be starved")
	}
	c.Play("end stranger")
	if inspector.Starved("root.a") {
		t.Error("the queue has its guarantee, and is still starved")
	}
}

func TestACopyHasEachPodOnce(t *testing.T) {
	copied := played(t, `
		node n vcore=2
		pod running queue=a on=n
		pod stranger foreign on=n
		pod waiting queue=b
		pod unreadable queue=a invalid`).Engine().Inspect().Copy()
	got := fmt.Sprint(namesOf(copied.Applications[0].Pods), namesOf(copied.Applications[1].Pods), namesOf(copied.Others))
	if got != "[running] [waiting] [stranger unreadable]" {
		t.Errorf("the copy has %s", got)
	}
}

func TestARefusalIsWhatNoRoomWouldCure(t *testing.T) {
	i := played(t, `
		node full labels=disk:ssd
		node slow
		node closed labels=disk:ssd,kind:fast
		pod filler queue=a on=full
		pod p queue=b selector=disk:ssd`).Engine().Inspect()
	for _, c := range []struct {
		pod, node, cause string
		known            bool
	}{
		{"p", "full", "", true},
		{"p", "slow", "not selected", true},
		{"p", "closed", "in a pool that is closed to the queue", true},
		{"p", "missing", "", false},
		{"filler", "slow", "", false},
	} {
		if cause, known := i.Refusal(c.pod, c.node); cause != c.cause || known != c.known {
			t.Errorf("%s on %s: got %q and %t, want %q and %t", c.pod, c.node, cause, known, c.cause, c.known)
		}
	}
}
