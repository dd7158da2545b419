package watch

import (
	"errors"
	"testing"

	"k8s.io/client-go/tools/cache"

	"github.com/allot-scheduler/allot/internal/kube"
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
