package watch

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

const (
	// silence is how long a fresh watch must send nothing for there to be nothing to send.
	silence     = 500 * time.Millisecond
	catchUpPoll = 100 * time.Millisecond
)

// CatchUp returns once the sink has had every change that was made to a pod
// before the call, however far the watch had fallen behind. It lists nothing again.
func (w *Watcher) CatchUp(ctx context.Context) error {
	var goal string
	err := wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		var err error
		goal, err = w.lastChange(ctx)
		if err != nil {
			klog.FromContext(ctx).Error(err, "It is not yet known whether the watch of pods is up to date")
		}
		return err == nil, nil
	})
	if err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, catchUpPoll, true, func(context.Context) (bool, error) {
		return reaches(w.pods.reflector.LastSyncResourceVersion(), goal), nil
	})
}

// lastChange returns the resource version of the latest change of a pod, which the
// informer must reach. The version of a list will not do: it counts changes of other
// kinds too, so the informer may never see it. So a second watch starts from where
// the informer stands, and runs until it passes that version or falls silent.
func (w *Watcher) lastChange(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	now, err := w.client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=-"}) // No pod has that name.
	if err != nil {
		return "", err
	}
	last := w.pods.reflector.LastSyncResourceVersion()
	if reaches(last, now.ResourceVersion) {
		return last, nil
	}
	changes, err := cache.ToListerWatcherWithContext(w.pods.source).WatchWithContext(ctx, metav1.ListOptions{ResourceVersion: last})
	if err != nil {
		return "", err
	}
	defer changes.Stop()
	for !reaches(last, now.ResourceVersion) {
		select {
		case <-time.After(silence):
			return last, nil
		case change, open := <-changes.ResultChan():
			pod, ok := change.Object.(metav1.Object)
			if !open || !ok || change.Type == watch.Error {
				return "", errors.New("the watch has ended")
			}
			last = pod.GetResourceVersion()
		}
	}
	return last, nil
}

func reaches(version, goal string) bool {
	order, err := resourceversion.CompareResourceVersion(version, goal)
	return version == goal || err == nil && order >= 0
}
