package groups

import (
	"context"
	"errors"
	"fmt"
	"os/user"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/allot-scheduler/allot/internal/core/queue"
)

var errDown = errors.New("down")

// fake fails for the user "failing", and holds users named slow... until released.
type fake struct {
	*Directory
	calls   atomic.Int64
	release chan struct{}
}

func newFake() *fake {
	f := &fake{release: make(chan struct{})}
	f.Directory = newDirectory(func(string) ([]string, error) { return []string{"local"}, nil }, func(user string) ([]string, error) {
		f.calls.Add(1)
		if user == "failing" {
			return nil, errDown
		}
		if strings.HasPrefix(user, "slow") {
			<-f.release
		}
		return []string{"ops", "dev", "ops"}, nil
	})
	return f
}

func (f *fake) want(t *testing.T, user string, want error) {
	t.Helper()
	got, err := f.Lookup(t.Context(), queue.LDAP, user)
	if !errors.Is(err, want) || want == nil && !slices.Equal(got, []string{"ops", "dev"}) {
		t.Errorf("%s: %v, %v; want the error %v", user, got, err, want)
	}
	clear(got) // the caller owns it
}

func (f *fake) wantCalls(t *testing.T, want int64) {
	t.Helper()
	if got := f.calls.Load(); got != want {
		t.Errorf("%d searches, want %d", got, want)
	}
}

func TestAnswersAndFailuresExpire(t *testing.T) {
	for _, c := range []struct {
		user string
		err  error
		ttl  time.Duration
	}{{"ann", nil, 300 * time.Second}, {"failing", errDown, 30 * time.Second}} {
		synctest.Test(t, func(t *testing.T) {
			f := newFake()
			f.want(t, c.user, c.err)
			time.Sleep(c.ttl - time.Second)
			f.want(t, c.user, c.err)
			f.wantCalls(t, 1)
			time.Sleep(2 * time.Second)
			f.want(t, c.user, c.err)
			f.wantCalls(t, 2)
		})
	}
}

func TestTheCacheIsBounded(t *testing.T) {
	f := newFake()
	for i := range MaxCached + 1 {
		f.want(t, fmt.Sprint("user", i), nil)
	}
	f.want(t, "user1", nil)
	f.wantCalls(t, MaxCached+1)
	f.want(t, "user0", nil)
	f.wantCalls(t, MaxCached+2)
}

func TestASlowUserHasOneLookupAndDelaysNobodyElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake()
		ctx, cancel := context.WithCancel(t.Context())
		var callers sync.WaitGroup
		callers.Go(func() {
			if _, err := f.Lookup(ctx, queue.LDAP, "slow"); !errors.Is(err, context.Canceled) {
				t.Errorf("the caller that gave up got %v", err)
			}
		})
		synctest.Wait()
		for range 10 * MaxConcurrent {
			callers.Go(func() { f.want(t, "slow", nil) })
		}
		cancel()
		synctest.Wait()
		start := time.Now()
		f.want(t, "ann", nil)
		if waited := time.Since(start); waited > 0 {
			t.Errorf("ann waited %s", waited)
		}
		close(f.release)
		callers.Wait()
		f.wantCalls(t, 2)
	})
}

func TestAHungSourceIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake()
		f.want(t, "cached", nil)
		var callers sync.WaitGroup
		for i := range MaxConcurrent {
			callers.Go(func() { f.want(t, fmt.Sprint("slow", i), errNoAnswer) })
		}
		synctest.Wait()
		f.want(t, "cached", nil)
		if got, _ := f.Lookup(t.Context(), queue.OS, "cached"); !slices.Equal(got, []string{"local"}) {
			t.Errorf("the other resolver gave %v", got)
		}
		f.want(t, "ann", errBusy)
		callers.Wait()
		f.wantCalls(t, 1+MaxConcurrent)
		close(f.release)
		f.want(t, "ann", nil)
	})
}

func TestResolvers(t *testing.T) {
	d := New(t.TempDir())
	if _, err := d.Lookup(t.Context(), "roster", "ann"); err == nil {
		t.Error("an unknown resolver answered")
	}
	if _, err := d.Lookup(t.Context(), queue.OS, "no-such-user"); !errors.As(err, new(user.UnknownUserError)) {
		t.Errorf("unknown user: %v", err)
	}
	me, err := user.Current()
	if err != nil {
		t.Skip(err)
	}
	primary, err := user.LookupGroupId(me.Gid)
	if err != nil {
		t.Skip(err)
	}
	if got, err := d.Lookup(t.Context(), queue.OS, me.Username); err != nil || slices.Index(got, primary.Name) != 0 {
		t.Errorf("os: %v, %v; want %s first", got, err, primary.Name)
	}
}
