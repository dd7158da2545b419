package write

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

const (
	// mostPreBinds is how many pre-binds of one namespace run at once.
	mostPreBinds = 256
	// A pre-bind that takes longer than slowPreBind is taken to wait for a
	// provisioner or a driver, and not for the API server.
	slowPreBind = 500 * time.Millisecond
)

// Preparer is the trial of a member that may have volumes to bind or devices to allocate.
type Preparer interface {
	Prepares() bool
	PreBind(context.Context) error
	Unreserve(context.Context)
}

// preBinds runs pre-binds, with a queue and a limit for each namespace.
//
// A pre-bind takes room in the window as a bind does, so the engine decides no
// faster than pre-binds finish. But a volume can take minutes, and must not stop
// other pods. So while one pre-bind of a namespace is slow, those of that
// namespace take no room, and only mostPreBinds limits them.
type preBinds struct {
	window *Window

	mu    sync.Mutex
	lanes map[string]*lane // by namespace, while it has any pre-bind
}

// lane is the pre-binds of one namespace.
type lane struct {
	namespace string
	queue     []preBind
	running   int
	slow      int // how many of those that run have passed slowPreBind
	room      int // taken in the window
}

// preBind is that of one member.
type preBind struct {
	Preparer
	gang *preparation
}

// preparation is the pre-binds of one gang.
type preparation struct {
	first *ledger.PodSpec
	// ctx ends at the first failure, which is its cause.
	ctx    context.Context
	cancel context.CancelCauseFunc
	left   int
	done   func(error)
}

// add queues the pre-binds of a gang, whose first member is given. When all have
// ended, done gets the first failure, or nil. The gang may be larger than any limit.
func (p *preBinds) add(ctx context.Context, first *ledger.PodSpec, members []Preparer, done func(error)) {
	gang := &preparation{first: first, left: len(members), done: done}
	gang.ctx, gang.cancel = context.WithCancelCause(ctx)
	added := make([]preBind, len(members))
	for i, member := range members {
		added[i] = preBind{member, gang}
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.lanes[first.Namespace]
	if l == nil {
		l = &lane{namespace: first.Namespace}
		p.lanes[l.namespace] = l
	}
	if l.slow == 0 {
		l.room += len(added)
		p.window.enter(len(added))
	} else {
		p.window.opened() // The engine has counted them against its room, and may have stopped for that.
	}
	at := len(l.queue)
	for at > 0 && overtakes(first, l.queue[at-1].gang.first) {
		at--
	}
	l.queue = slices.Insert(l.queue, at, added...)
	p.dispatch(l)
}

// overtakes reports whether a pod's pre-bind goes before one that is queued. Those
// of one application keep their order: a member may wait for an earlier one to
// allocate a claim that they share, and would otherwise keep it from running.
func overtakes(pod, queued *ledger.PodSpec) bool {
	return pod.Priority > queued.Priority && pod.Submission.ID != queued.Submission.ID
}

// dispatch starts as many queued pre-binds as the limit allows. The caller has the lock.
func (p *preBinds) dispatch(l *lane) {
	for len(l.queue) > 0 && l.running < mostPreBinds {
		next := l.queue[0]
		l.queue[0] = preBind{}
		l.queue = l.queue[1:]
		l.running++
		go p.run(l, next)
	}
}

func (p *preBinds) run(l *lane, member preBind) {
	gang := member.gang
	if gang.ctx.Err() == nil {
		stop := p.watchForSlowness(l)
		if err := member.PreBind(gang.ctx); err != nil {
			gang.cancel(err)
		}
		stop()
	}

	p.mu.Lock()
	gang.left--
	last := gang.left == 0
	p.mu.Unlock()
	if last {
		err := context.Cause(gang.ctx)
		gang.cancel(nil)
		stop := p.watchForSlowness(l) // After a failure, done gives back every member's claims.
		gang.done(err)
		stop()
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	l.running--
	p.keepRoom(l, l.running+len(l.queue))
	p.dispatch(l)
	if l.running == 0 {
		delete(p.lanes, l.namespace)
	}
}

// watchForSlowness counts the lane as slow from slowPreBind on, until stop is called.
func (p *preBinds) watchForSlowness(l *lane) (stop func()) {
	counted := make(chan struct{})
	timer := time.AfterFunc(slowPreBind, func() {
		defer close(counted)
		p.mu.Lock()
		defer p.mu.Unlock()
		l.slow++
		p.keepRoom(l, 0)
	})
	return func() {
		if timer.Stop() {
			return
		}
		<-counted
		p.mu.Lock()
		defer p.mu.Unlock()
		l.slow--
	}
}

// keepRoom gives back the lane's room in the window beyond some amount. The caller has the lock.
func (p *preBinds) keepRoom(l *lane, most int) {
	if l.room > most {
		p.window.leave(l.room - most)
		l.room = most
	}
}
