package inspect

import "github.com/allot-scheduler/allot/internal/core/window"

// Window is a window, and what is on its nodes.
type Window struct {
	*window.Spec
	// Selected counts its nodes, and Others the pods on them that allot answers for and that the window is not for.
	Selected, Others int
}

// Windows returns those of the configuration, in its order. It looks at every node for each.
func (i Inspector) Windows() []Window {
	specs := i.Config().Windows
	all := make([]Window, len(specs))
	for at := range specs {
		w := Window{Spec: &specs[at]}
		for n := range i.ledger.Nodes().All() {
			if n.Spec == nil || !w.Selects(n.Spec) {
				continue
			}
			w.Selected++
			for _, p := range i.ledger.On(n) {
				if spec := p.Spec(); p.Seat() != nil && !spec.StandIn && !spec.TrustedDaemon() && !w.IsFor(p.Seat().Leaf.Path) {
					w.Others++
				}
			}
		}
		all[at] = w
	}
	return all
}

// AwaitsWindow reports whether a window's start or end may let waiting work start.
func (i Inspector) AwaitsWindow() bool { return i.reclaimer.AwaitsWindow() }
