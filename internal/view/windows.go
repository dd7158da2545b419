package view

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/window"
)

// Window is a window, and what is on its nodes.
type Window struct {
	*window.Spec
	// Selected counts its nodes, and Others the pods on them that allot answers for and that the window is not for.
	Selected, Others int
}

// Windows returns those of the configuration in its order, or in one pool those that have nodes there.
func (m *Moment) Windows(pool int) []Window {
	return memo(m, [2]any{"windows", pool}, func() []Window {
		all := make([]Window, len(m.Config.Windows))
		for at := range all {
			all[at].Spec = &m.Config.Windows[at]
			for _, n := range m.Nodes {
				if (pool == AllPools || n.Pool == m.Tree.Pools[pool]) && all[at].Selects(n.Spec) {
					all[at].add(n)
				}
			}
		}
		return slices.DeleteFunc(all, func(w Window) bool { return pool != AllPools && w.Selected == 0 })
	})
}

func (w *Window) add(n *Node) {
	w.Selected++
	for _, p := range n.pods {
		if p.Queue != "" && !p.Spec.StandIn && !p.Spec.TrustedDaemon() && !w.IsFor(p.Queue) {
			w.Others++
		}
	}
}
