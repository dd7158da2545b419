package queue_test

import (
	"testing"

	"github.com/allot-scheduler/allot/internal/core/queue"
)

func promiseTo(s *queue.Seat, vcore int64) queue.Promise {
	return queue.Promise{Seat: s, Ask: queue.Ask{Request: cores(vcore), Starts: true}, Pools: 1 << defaultPool}
}

func TestPromisesAddUpInTheQuotasThatBindThem(t *testing.T) {
	tree := quotaTree(t, nested)
	promises := []queue.Promise{
		promiseTo(seatIn(tree, "root.p.a", "ann"), 2), promiseTo(seatIn(tree, "root.p.b", "bob"), 3), promiseTo(seatIn(tree, "root.other", "cat"), 50),
	}
	seat := seatIn(tree, "root.p.b", "cat")
	expectVerdict(t, seat, queue.Ask{Request: cores(3)}, promises, "open: default spot")
	verdict := expectVerdict(t, seat, queue.Ask{Request: cores(4)}, promises,
		"Needs 4 vcore. Queue root.p is at 0 of its max of 8, and earlier pods that wait will take 5 more.")
	if !verdict.Promised {
		t.Error("the verdict does not say that only promises are in the way")
	}
	verdict = expectVerdict(t, seat, queue.Ask{Request: cores(9)}, promises, "Needs 9 vcore. Queue root.p is at 0 of its max of 8.")
	if verdict.Promised {
		t.Error("the verdict blames promises for what the max refuses by itself")
	}
}

func TestAPromiseUnderALimitBindsOnlyItsUser(t *testing.T) {
	tree := quotaTree(t, nested)
	ann := seatIn(tree, "root.p.a", "ann")
	promises := []queue.Promise{promiseTo(ann, 2)}
	expectVerdict(t, ann, queue.Ask{Request: cores(1)}, promises,
		"Needs 1 vcore. User ann in root.p.a is at 0 of a limit of 2, and earlier pods that wait will take 2 more.")
	expectVerdict(t, seatIn(tree, "root.p.a", "bob"), queue.Ask{Request: cores(1)}, promises, "open: default spot")
}

func TestAPromiseInOnePoolLeavesTheOthersOpen(t *testing.T) {
	seat := seatIn(quotaTree(t, `{name: a, resources: {max: 10%}}`), "root.a", "ann")
	expectVerdict(t, seat, queue.Ask{Request: cores(2)}, []queue.Promise{promiseTo(seat, 9)}, "open: spot")
}

func TestAPromiseKeepsTheLastStartOfAnApplication(t *testing.T) {
	seat := seatIn(quotaTree(t, `{name: a, maxapplications: 2}`), "root.a", "ann")
	seat.Start(1)
	promises := []queue.Promise{promiseTo(seat, 1)}
	expectVerdict(t, seat, queue.Ask{Request: cores(1)}, promises, "open: default spot")
	expectVerdict(t, seat, queue.Ask{Request: cores(1), Starts: true}, promises,
		"Queue root.a runs 1 application, of at most 2, and earlier pods that wait will take 1 more.")
}
