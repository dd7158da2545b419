package watch

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/allot-scheduler/allot/internal/kube"
	"github.com/allot-scheduler/allot/internal/kube/workload"
	"github.com/allot-scheduler/allot/internal/mockcluster"
)

func TestAHandlerOfPodsIsRefusedAndStopsTheStart(t *testing.T) {
	client, err := kube.NewClient(mockcluster.New(mockcluster.Options{}).Config())
	if err != nil {
		t.Fatal(err)
	}
	watcher := New(client, "default", nil, func(Change) {})
	_, err = watcher.Factory.Core().V1().Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{})
	if !errors.Is(err, errNoHandlers) {
		t.Errorf("adding a handler gave %v", err)
	}
	if err := watcher.Start(t.Context()); !errors.Is(err, errNoHandlers) {
		t.Errorf("the start gave %v", err)
	}
}

func TestASuccessIsADeletionInTheLastState(t *testing.T) {
	var heard []string
	store := &podStore{Indexer: cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil), listed: make(chan struct{}), sink: func(change Change) {
		pod := change.Latest().(*v1.Pod)
		heard = append(heard, fmt.Sprintf("%s %s gone=%t", pod.Name, pod.Status.Phase, change.New == nil))
	}}
	pod := func(name string, phase v1.PodPhase) *v1.Pod {
		return &v1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)}, Status: v1.PodStatus{Phase: phase}}
	}
	untracked := pod("untracked", v1.PodSucceeded)
	untracked.Annotations = map[string]string{workload.UntrackedKey: "untracked"}
	err := errors.Join(
		store.Replace([]any{pod("old", v1.PodSucceeded), pod("seen", v1.PodRunning), pod("missed", v1.PodRunning)}, "1"),
		store.Update(pod("seen", v1.PodSucceeded)),
		store.Update(pod("seen", v1.PodSucceeded)),
		store.Delete(pod("seen", v1.PodSucceeded)),
		store.Replace([]any{pod("missed", v1.PodSucceeded), untracked}, "2"))
	want := []string{
		"seen Running gone=false", "missed Running gone=false", "seen Succeeded gone=true",
		"untracked Succeeded gone=false", "missed Succeeded gone=true",
	}
	if err != nil || !slices.Equal(heard, want) || len(store.List()) != 1 {
		t.Errorf("heard %q, keeps %d pods, error %v", heard, len(store.List()), err)
	}
}
