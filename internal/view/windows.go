package view

import (
	"context"

	"github.com/allot-scheduler/allot/internal/core/inspect"
)

// Windows returns those of the configuration in force.
func (r *Reader) Windows(ctx context.Context) ([]inspect.Window, error) {
	return share(ctx, r, "windows", func(v *visit) (windows []inspect.Window) {
		v.look(func(i inspect.Inspector) { windows = i.Windows() })
		return windows
	})
}
