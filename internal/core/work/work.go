// Package work counts what the core does, so that a step can be bounded without a clock.
// One unit is the work of placing one plain pod.
package work

// The work of common things.
const (
	// Trial is one pod's try against the constraints' plugins.
	Trial = 128
	// NodesPerUnit is how many nodes can be rated or filtered for one unit.
	NodesPerUnit = 4
	// LooksPerUnit is how many pods, lines or queues can be looked at for one unit.
	LooksPerUnit = 16
	// Error is that of a plugin which has failed. It may have been a time-out, so it ends the step.
	Error = 1 << 20
)

// Meter counts work. The zero value is ready to use.
type Meter struct{ looks, atReset int64 }

// Add counts some units.
func (m *Meter) Add(units int) { m.Look(units * LooksPerUnit) }

// Look counts some looks.
func (m *Meter) Look(looks int) { m.looks += int64(looks) }

// Done is the units of work since the meter was last reset.
func (m *Meter) Done() int { return int((m.looks - m.atReset) / LooksPerUnit) }

// Total is all work ever, in looks.
func (m *Meter) Total() int64 { return m.looks }

// Reset starts the count of Done anew.
func (m *Meter) Reset() { m.atReset = m.looks }
