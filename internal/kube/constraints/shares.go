package constraints

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	resourceapi "k8s.io/api/resource/v1"
	fwk "k8s.io/kube-scheduler/framework"
)

// Members of a gang may share a resource claim that is not allocated. The plugin
// refuses a claim while another pod's allocation is pending. With its own state
// for groups it accepts it, but then fails each pre-bind after the first. So the
// first member allocates, and the others are shown the claim as it is about to
// be. They pre-bind after the first, and one at a time, since each updates the claim.

// shares are the resource claims of the members that are reserved and have not
// finished pre-bind. They are safe for concurrent use.
type shares struct {
	mu      sync.Mutex
	byClaim map[claim]*share
	// borrower is set while the plugins first look at a member that has loans.
	borrower atomic.Pointer[Trial]
}

type share struct {
	name      claim
	users     int
	turn      chan struct{}
	allocator *Trial // the last user that did not borrow the claim
}

// sharing is a trial's part in the shares.
type sharing struct {
	loans  []loan
	joined []*share // in the order of their names, so that turns cannot deadlock
	// done is closed when the trial has left, and written then says whether its claims are allocated.
	done    chan struct{}
	written bool
}

// loan is a claim with the allocation that another member has pending.
type loan struct {
	*resourceapi.ResourceClaim
	from *Trial
}

type lendingManager struct {
	fwk.SharedDRAManager
	claims lendingTracker
}

func (m lendingManager) ResourceClaims() fwk.ResourceClaimTracker { return m.claims }

type lendingTracker struct {
	fwk.ResourceClaimTracker
	c *Constraints
}

func (l lendingTracker) Get(namespace, name string) (*resourceapi.ResourceClaim, error) {
	if t := l.c.shares.borrower.Load(); t != nil {
		for _, loan := range t.sharing.loans {
			if loan.Namespace == namespace && loan.Name == name {
				return loan.ResourceClaim, nil
			}
		}
	}
	return l.ResourceClaimTracker.Get(namespace, name)
}

// sharedClaims returns the resource claims that a member may have in common with others.
func (t *Trial) sharedClaims() []claim {
	if t.spec.Member == nil || len(t.pod.Spec.ResourceClaims) == 0 {
		return nil
	}
	claims := slices.DeleteFunc(claimsOf(t.pod), func(c claim) bool { return !c.devices })
	slices.SortFunc(claims, func(a, b claim) int { return cmp.Compare(a.name, b.name) })
	return slices.Compact(claims)
}

// borrowing calls look. During the call, a claim that another member of the gang is
// about to allocate is shown to the plugins as already allocated.
func (t *Trial) borrowing(look func()) {
	s := &t.c.shares
	for _, name := range t.sharedClaims() {
		var from *Trial
		s.mu.Lock()
		if share := s.byClaim[name]; share != nil {
			from = share.allocator
		}
		s.mu.Unlock()
		object, err := t.c.deviceClaims.Get(name.namespace, name.name)
		if err != nil || object.Status.Allocation != nil || from == nil || from.spec.Submission.ID != t.spec.Submission.ID {
			continue
		}
		object = object.DeepCopy()
		object.Status.Allocation = t.c.deviceClaims.GetPendingAllocation(object.UID)
		if object.Status.Allocation != nil {
			t.sharing.loans = append(t.sharing.loans, loan{object, from})
		}
	}
	if len(t.sharing.loans) > 0 {
		s.borrower.Store(t)
		defer s.borrower.Store(nil)
	}
	look()
}

// joinShares follows the plugins' Reserve.
func (t *Trial) joinShares() {
	s := &t.c.shares
	tracker := t.c.deviceClaims
	for _, loan := range t.sharing.loans {
		// The plugin's Unreserve takes one sharer off each claim. Adding one fails only for a claim that is gone.
		if tracker.GetPendingAllocation(loan.UID) != nil {
			_ = tracker.SignalClaimPendingAllocation(loan.UID, loan.ResourceClaim)
		}
	}
	names := t.sharedClaims()
	if len(names) == 0 {
		return
	}
	t.sharing.done = make(chan struct{})
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range names {
		entry := s.byClaim[name]
		if entry == nil {
			entry = &share{name: name, turn: make(chan struct{}, 1)}
			s.byClaim[name] = entry
		}
		entry.users++
		if !slices.ContainsFunc(t.sharing.loans, func(l loan) bool { return l.Name == name.name }) {
			entry.allocator = t
		}
		t.sharing.joined = append(t.sharing.joined, entry)
	}
}

func (t *Trial) leaveShares() {
	if t.sharing.joined == nil {
		return
	}
	s := &t.c.shares
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, entry := range t.sharing.joined {
		if entry.allocator == t {
			entry.allocator = nil
		}
		entry.users--
		if entry.users == 0 {
			delete(s.byClaim, entry.name)
		}
	}
	t.sharing.joined = nil
	close(t.sharing.done)
}

// inTurn calls preBind once the claims that the pod has borrowed are allocated,
// and while no other member updates any of its claims.
func (t *Trial) inTurn(ctx context.Context, preBind func() error) error {
	defer t.leaveShares()
	for _, loan := range t.sharing.loans {
		select {
		case <-loan.from.sharing.done:
		case <-ctx.Done():
			return ctx.Err()
		}
		if !loan.from.sharing.written {
			return errors.New("the member that was to allocate resource claim " + loan.Name + " did not")
		}
	}
	for _, entry := range t.sharing.joined {
		select {
		case entry.turn <- struct{}{}:
			defer func() { <-entry.turn }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	err := preBind()
	t.sharing.written = err == nil
	return err
}
