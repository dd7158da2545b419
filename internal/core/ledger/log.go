package ledger

// Change is one move. The pod's record has where it stands now, which may be some moves further.
type Change struct {
	Pod  *Pod
	From Standing
}

// Follower is a package of the core that keeps something current with the books.
type Follower interface {
	// Follow takes note of a move. It may make moves of its own, which are followed in their turn.
	Follow(*Change)
}

// AddFollowers has each published move go to some followers, in their order.
func (l *Ledger) AddFollowers(followers ...Follower) {
	l.followers = append(l.followers, followers...)
}

// Mark returns a point in the log to roll back to.
func (l *Ledger) Mark() int { return len(l.log) }

// Rollback undoes the moves since a mark, last first. Nobody hears of them.
func (l *Ledger) Rollback(mark int) {
	for i := len(l.log) - 1; i >= mark; i-- {
		l.move(l.log[i].Pod, l.log[i].From)
	}
	clear(l.log[mark:])
	l.log = l.log[:mark]
}

// Publish makes the moves since the last call final, and tells the followers
// and then the listeners of them. No trial may be under way.
func (l *Ledger) Publish() {
	for i := 0; i < len(l.log); i++ { //nolint:intrange // A follower may add moves.
		change := &l.log[i]
		for _, follower := range l.followers {
			follower.Follow(change)
		}
	}
	l.closeLog()
}

func (l *Ledger) closeLog() {
	const keptCapacity = 1024
	l.announce()
	l.slots.recycle()
	clear(l.log)
	l.log = l.log[:0]
	if cap(l.log) > keptCapacity {
		l.log = nil
	}
}
