package reserve

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// plan is where and when a gang is to start.
type plan struct {
	// A gang that lacks a quota has no shares.
	shares []node.Share
	quota  *queue.Shortage
	pools  uint64
	// until is when the pods in its way are likely to have gone, and start when they must have. Each is 0 if that is not known.
	until, start int64
	// ends are those of the pods that it counts on.
	ends endings
}

// same reports whether two plans for one gang withhold the same.
func (p *plan) same(other *plan) bool {
	sameShare := func(a, b node.Share) bool { return a.Node == b.Node && a.Need.Equal(b.Need) }
	return p.until == other.until && p.start == other.start && slices.EqualFunc(p.shares, other.shares, sameShare)
}

// schedule gives a plan its times, from when it foresees room and the ends of the pods that it counts on.
func (p *plan) schedule(until int64, ends endings) {
	p.until = until
	p.ends = ends
	if until != 0 && !ends.unknown {
		p.start = max(ends.latest, until)
	}
}

// window is the longest run that room may be lent for on a guess at when it is needed. While only pods that started after the
// reservation are in the way, that is a quarter of their own run. Else each loan that overran would make way for a like one, for ever.
func (p *plan) window(now int64) time.Duration {
	return time.Duration(min(p.until-now, max(p.ends.ofOlder-now, p.ends.longest/4))) * time.Microsecond
}

// slack is a third of the longest run in the gang's way. Loans of that length get shorter from one to the next, and so come to an end.
func (p *plan) slack() time.Duration { return time.Duration(p.ends.longest/3) * time.Microsecond }

// endings sum up the ends of some pods.
type endings struct {
	latest  int64 // End
	unknown bool  // some pod has none
	ofOlder int64 // the latest likely end of those that ran before the reservation began
	longest int64 // likely run
}

func (e *endings) add(pod *ledger.Pod, began int64) {
	own := endings{latest: pod.End(), unknown: pod.End() == 0, longest: pod.Likely() - pod.Began()}
	if pod.Began() <= began {
		own.ofOlder = pod.Likely()
	}
	e.join(own)
}

func (e *endings) join(other endings) {
	e.latest = max(e.latest, other.latest)
	e.unknown = e.unknown || other.unknown
	e.longest = max(e.longest, other.longest)
	e.ofOlder = max(e.ofOlder, other.ofOlder)
}
