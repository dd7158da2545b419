package explain

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// mostUnmade is about how many pods autoscalers are shown of all workloads that wait without pods.
// As nodes come and those start, the next are shown.
const mostUnmade = 1000

// shownGangs returns the gangs whose missing members autoscalers may see. Of those
// that wait without pods, the queues take turns to show their next in line.
func (e *Explainer) shownGangs() []*gang.Gang {
	var shown []*gang.Gang
	byLeaf := map[*queue.Queue][]*gang.Gang{}
	var leaves []*queue.Queue
	for _, g := range e.gangs.All() {
		switch {
		case !g.AwaitsTurn() || g.Phase() != gang.Forming:
			shown = append(shown, g)
		case e.lacksRoom(g):
			leaf := g.App().Seat().Leaf
			if byLeaf[leaf] == nil {
				leaves = append(leaves, leaf)
			}
			byLeaf[leaf] = append(byLeaf[leaf], g)
		}
	}
	slices.SortFunc(leaves, func(a, b *queue.Queue) int { return cmp.Compare(a.Path, b.Path) })
	for _, gangs := range byLeaf {
		slices.SortFunc(gangs, func(a, b *gang.Gang) int { return inLine(a.Spec(), b.Spec()) })
	}
	for unmade := 0; len(leaves) > 0 && unmade < mostUnmade; leaves = leaves[1:] {
		leaf := leaves[0]
		next := byLeaf[leaf][0]
		shown = append(shown, next)
		unmade += next.Unmade()
		byLeaf[leaf] = byLeaf[leaf][1:]
		if len(byLeaf[leaf]) > 0 {
			leaves = append(leaves, leaf)
		}
	}
	return shown
}

// lacksRoom reports that a gang is ready to be tried, and is not known to wait for anything but room.
func (e *Explainer) lacksRoom(g *gang.Gang) bool {
	if g.Roster() == nil || g.App().Seat() == nil {
		return false
	}
	told := e.told[g.Members()[0].Pod()]
	return told == nil || told.Kind == reason.NoRoom || told.Kind == reason.RoomReserved
}

func inLine(a, b *ledger.GangSpec) int {
	if a.Priority != b.Priority || a.Created != b.Created {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Created, b.Created))
	}
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.UID, b.UID))
}
