package write

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/allot-scheduler/allot/internal/core"
)

const (
	planCalls = 16
	// A request for a victim is sent this many times while it fails for reasons that may pass.
	victimTries = 4
)

// attempt is what became of one victim of a plan.
type attempt struct {
	eviction
	evicted bool
	err     error
}

// preempt evicts the victims of one plan, if a dry run lets all go. It stops at
// the first refusal, and answers for each victim that stays.
func (e *Evictor) preempt(ctx context.Context, plan []eviction) {
	var unforced, forced []*attempt
	for _, victim := range plan {
		if a := (&attempt{eviction: victim}); victim.Force {
			forced = append(forced, a)
		} else {
			unforced = append(unforced, a)
		}
	}
	all := slices.Concat(unforced, forced)
	// A lone victim needs no dry run, unless it would be untracked in vain.
	mayGo := len(all) == 1 && !all[0].forgiven || e.round(ctx, all, true)
	// The forced go last, or they would spend the budgets that the others count on.
	if mayGo && e.round(ctx, unforced, false) {
		e.round(ctx, forced, false)
	}
	var spared []core.Spared
	for _, a := range all {
		if a.evicted || ctx.Err() != nil {
			continue
		}
		if a.err != nil {
			e.log.Warn("A victim was not evicted", "error", a.err)
		}
		spared = append(spared, core.Spared{UID: a.Pod.UID, Refusal: refusalOf(a.err), Budget: isFromBudget(a.err)})
	}
	if spared != nil {
		e.spared(spared)
	}
}

// round asks for some victims at once, and reports whether none was refused. A
// dry run asks for all, so that the next plan knows every refusal.
func (e *Evictor) round(ctx context.Context, victims []*attempt, dryRun bool) bool {
	var running sync.WaitGroup
	var refused atomic.Bool
	for _, a := range victims {
		e.calls <- struct{}{}
		if ctx.Err() != nil || !dryRun && refused.Load() {
			<-e.calls
			break
		}
		running.Go(func() {
			defer func() { <-e.calls }()
			a.err = e.persist(ctx, &a.eviction, dryRun)
			if a.err != nil {
				refused.Store(true)
			}
			a.evicted = a.err == nil && !dryRun
		})
	}
	running.Wait()
	return ctx.Err() == nil && !refused.Load()
}

// persist asks until the server gives a clear answer, or has had its tries.
func (e *Evictor) persist(ctx context.Context, v *eviction, dryRun bool) error {
	pause := firstPause
	for tries := 1; ; tries++ {
		call, cancel := context.WithTimeout(ctx, callTimeout)
		err := e.evict(call, v, dryRun)
		cancel()
		final := err == nil || isFromBudget(err) || isAboutOnePod(err) && !apierrors.IsConflict(err)
		if final || tries == victimTries || !sleep(ctx, pause) {
			return err
		}
		pause *= 2
	}
}

// refusalOf leaves out the server's own words. They name the victim, and the preemptor's owner may read the result.
func refusalOf(err error) string {
	switch status, answered := errors.AsType[*apierrors.StatusError](err); {
	case err == nil:
		return ""
	case isFromBudget(err):
		return "a disruption budget forbids the eviction"
	case answered:
		return fmt.Sprintf("the API server refused the eviction with status %d", status.ErrStatus.Code)
	}
	return "the API server did not answer"
}
