package view

import (
	"context"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// Obstacle says why preemption does not help a waiting pod. It is nil if that is not known.
func (r *Reader) Obstacle(ctx context.Context, spec *ledger.PodSpec) (*reason.Obstacle, error) {
	return share(ctx, r, [2]string{"obstacle", spec.UID}, func(v *visit) (obstacle *reason.Obstacle) {
		v.look(func(i inspect.Inspector) { obstacle = i.Obstacle(spec.UID) })
		return obstacle
	})
}

// Refreshed is Inspector.Refreshed.
func (r *Reader) Refreshed(ctx context.Context, spec *ledger.PodSpec, told *reason.Reason) (reason.Reason, error) {
	return share(ctx, r, [2]any{spec.UID, told}, func(v *visit) (why reason.Reason) {
		v.look(func(i inspect.Inspector) { why = i.Refreshed(spec.UID, *told) })
		return why
	})
}
