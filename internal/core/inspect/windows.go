package inspect

// AwaitsWindow reports whether a window's start or end may let waiting work start.
func (i Inspector) AwaitsWindow() bool { return i.reclaimer.AwaitsWindow() }
