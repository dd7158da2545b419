package backlog

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/timer"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Sketches cannot tell whether a gang fits in scattered room, or which room is withheld from a line. So
// freed room may have every parked line looked at in vain. Such a search is a sweep.
//
// A long sweep is followed by a pause. Until that ends a search skims the branches that have been swept: it looks at
// the first few lines, and then only at those that need less than the ones that did not fit.
const (
	// shortSweep is the most looks in vain that need no pause.
	shortSweep = 64
	// The pause for each look grows fourfold while sweeps find nothing that was skimmed over, and is halved when they do.
	leastPausePerLook = time.Millisecond
	mostPausePerLook  = 500 * time.Millisecond
	longestPause      = 5 * time.Minute
	// fewLooks are those that a search has before it skims.
	fewLooks = 8
)

// sweeps paces the looks at the lines that lack room.
type sweeps struct {
	number       uint64
	looks        int // in vain, in this sweep
	pausePerLook time.Duration
	pausedAt     time.Time
	next         *timer.Timer // pending during a pause
	// skimmed is set if a search has passed over lines since this sweep began. The next is then wide:
	// it is for all free room, until a search finds nothing. A sweep is fruitful if it finds what skimming would not.
	skimmed, wide, fruitful bool
}

// begin starts a sweep, unless there is a pause.
func (s *sweeps) begin() {
	if s.next.Pending() {
		return
	}
	s.number++
	s.looks = 0
	s.wide = s.wide || s.skimmed
	s.skimmed = false
}

// end follows a search, and the line that it has found, if any.
func (s *sweeps) end(timers *timer.Queue, k *skim, found *Line) {
	s.skimmed = s.skimmed || k.skipped
	s.fruitful = s.fruitful || found != nil && found.lacksRoom() && k.passesOver(found.need)
	s.wide = s.wide && found != nil
	s.looks += k.sweepLooks
	if s.looks <= shortSweep || k.sweepLooks == 0 {
		return
	}
	if !s.next.Pending() {
		s.pausedAt = timers.Now()
		s.adaptPause()
	}
	// A sweep that finds lines takes several searches. The pause is for the looks of them all.
	s.next.Stop()
	s.next = timers.At(s.pausedAt.Add(min(time.Duration(s.looks)*s.pausePerLook, longestPause)), func() {}) // It only has the engine woken.
}

func (s *sweeps) adaptPause() {
	if s.fruitful {
		s.pausePerLook /= 2
	} else {
		s.pausePerLook *= 4
	}
	s.fruitful = false
	s.pausePerLook = min(max(s.pausePerLook, leastPausePerLook), mostPausePerLook)
}

// skim is what one search has looked at in vain.
type skim struct {
	swept      bool // the branch at hand has been
	unfit      int  // lines that have no room
	sweepLooks int  // at those of them in branches that had not been swept
	// least has the flipped bulk of the least needs that have not fitted. None is at least as great as another.
	least   []resource.Sketch
	skipped bool
	// begunAnew is set once the search has forgotten the lines that did not fit.
	begunAnew bool
}

// leaveLeaf follows the search of a leaf. After the first leaf in which the few looks are used up, the count begins anew.
// So one tenant's lines that fit nowhere do not keep all others from free room for a whole pause.
func (k *skim) leaveLeaf() {
	if k.begunAnew || k.unfit < fewLooks {
		return
	}
	k.begunAnew = true
	k.unfit = 0
	k.least = k.least[:0]
}

// note counts a line that has no room. If an earlier search has found that, it has cost no look, and counts only so that both skim alike.
func (k *skim) note(l *Line, looked bool) {
	if looked && !k.swept {
		k.sweepLooks++
	}
	k.unfit++
	if k.noLess(l.need) {
		return
	}
	bulk := l.need.Flip().Bulk().Flip()
	k.least = append(slices.DeleteFunc(k.least, bulk.Covers), bulk)
}

// noLess reports whether a flipped need is at least one that has not fitted.
func (k *skim) noLess(need resource.Sketch) bool {
	return slices.ContainsFunc(k.least, func(least resource.Sketch) bool { return least.Covers(need) })
}

// passesOver reports whether skimming would by now pass over a flipped need.
func (k *skim) passesOver(need resource.Sketch) bool { return k.unfit >= fewLooks && k.noLess(need) }

// skips reports whether the lines that a summary stands for are passed over, as far as they lack room.
func (k *skim) skips(summary *order.Summary) bool {
	skips := k.swept && k.passesOver(summary.Sketch)
	k.skipped = k.skipped || skips
	return skips
}
