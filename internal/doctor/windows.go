package doctor

import (
	"context"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/allot-scheduler/allot/internal/core/window"
	"github.com/allot-scheduler/allot/internal/kube/translate"
)

// windows looks for those that would set nothing aside.
func (e *exam) windows(ctx context.Context) error {
	if e.accepted == nil || len(e.accepted.Config.Windows) == 0 {
		return nil
	}
	windows := e.accepted.Config.Windows
	selected, err := e.countSelected(ctx, windows)
	if err != nil {
		return err
	}
	now := time.Now()
	for i := range windows {
		w := &windows[i]
		switch {
		case w.Next(now).Over(now):
		case selected[i] == 0:
			e.report(Warning, "Check its selector and its list of nodes, unless those nodes are yet to come.",
				"Window %s selects no node, so nothing is set aside.", w.Name)
		case selected[i] < len(w.Nodes):
			e.report(Warning, "Check its list of nodes against kubectl get nodes.",
				"Window %s lists %d nodes, and selects only %d.", w.Name, len(w.Nodes), selected[i])
		}
	}
	e.otherwiseOK("Every window that is not over selects nodes.")
	return nil
}

func (e *exam) countSelected(ctx context.Context, windows []window.Spec) ([]int, error) {
	counts := make([]int, len(windows))
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return e.client.CoreV1().Nodes().List(ctx, options)
	})
	err := pages.EachListItem(ctx, metav1.ListOptions{}, func(object runtime.Object) error {
		spec := translate.Node(object.(*v1.Node))
		for i := range windows {
			if windows[i].Selects(spec) {
				counts[i]++
			}
		}
		return nil
	})
	return counts, err
}
