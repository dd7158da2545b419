package write

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// endlessPreBind waits for a volume that never comes.
type endlessPreBind struct{}

func (endlessPreBind) Prepares() bool            { return true }
func (endlessPreBind) Unreserve(context.Context) {}

func (endlessPreBind) PreBind(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestAPreBindThatTakesNoRoomWakesTheEngine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var woken atomic.Bool
		p := preBinds{window: NewWindow(func() { woken.Store(true) }), lanes: map[string]*lane{}}
		add := func() { p.add(t.Context(), &ledger.PodSpec{}, []Preparer{endlessPreBind{}}, func(error) {}) }
		add()
		time.Sleep(2 * slowPreBind)
		woken.Store(false)
		add()
		if p.window.Room() != firstWindow || !woken.Load() {
			t.Errorf("the window has room for %d, and the engine was woken: %t", p.window.Room(), woken.Load())
		}
	})
}
