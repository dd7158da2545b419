// Package work counts what the core does, so that a step can be bounded without a clock.
// One unit is the work of placing one plain pod.
package work

// The work of common things.
const (
	// Trial is one pod's try against the constraints' plugins.
	Trial = 128
	// NodesPerUnit is how many nodes can be rated or filtered for one unit.
	NodesPerUnit = 4
	// Error is that of a plugin which has failed. It may have been a time-out, so it ends the step.
	Error = 1 << 20
)

// Meter counts work. The zero value is ready to use.
type Meter struct{ done int }

// Add counts some units.
func (m *Meter) Add(units int) { m.done += units }

// Done is the work since the meter was last reset.
func (m *Meter) Done() int { return m.done }

// Reset starts the count anew.
func (m *Meter) Reset() { m.done = 0 }
