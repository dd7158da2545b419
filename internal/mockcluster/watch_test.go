package mockcluster_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/allot-scheduler/allot/internal/mockcluster"
)

func informOnPods(t *testing.T, client kubernetes.Interface) cache.Store {
	t.Helper()
	informer := coreinformers.NewPodInformer(client, "", 0, nil)
	go informer.RunWithContext(t.Context())
	synctest.Wait()
	equal(t, informer.HasSynced(), true)
	return informer.GetStore()
}

func TestInformerSurvivesBrokenWatches(t *testing.T) {
	for _, noWatchList := range []bool{false, true} {
		t.Run(fmt.Sprint("noWatchList=", noWatchList), func(t *testing.T) {
			inBubble(t, mockcluster.Options{NoWatchList: noWatchList}, func(t *testing.T, c *mockcluster.Cluster, client kubernetes.Interface) {
				const many = 200 // more than one batch of frames
				for i := range many {
					must(t, c.Add(newPod(fmt.Sprint("job-", i))))
				}
				store := informOnPods(t, client)
				equal(t, len(store.List()), many)
				pass(time.Hour) // several watches time out

				for i, interrupt := range []func(){func() {}, c.BreakWatches, c.ExpireWatches} {
					resume := c.StallWatches()
					must(t, mockcluster.Delete[v1.Pod](c, "", fmt.Sprint("job-", i)))
					pass(2 * time.Second)
					equal(t, len(store.List()), many-i)
					interrupt()
					resume()
					pass(time.Minute)
					equal(t, len(store.List()), many-i-1)
				}
				equal(t, c.Requests()["list pods"], map[bool]int{true: 2}[noWatchList])
			})
		})
	}
}

func TestHistoryIsBounded(t *testing.T) {
	inBubble(t, mockcluster.Options{History: 2}, func(t *testing.T, c *mockcluster.Cluster, client kubernetes.Interface) {
		must(t, c.Add(newPod("a"), newPod("b"), newPod("c"), newPod("d")))
		after := func(name string) watch.Event {
			w, err := client.CoreV1().Pods("").Watch(t.Context(), metav1.ListOptions{ResourceVersion: getPod(t, c, name).ResourceVersion})
			must(t, err)
			defer w.Stop()
			return <-w.ResultChan()
		}
		equal(t, after("b").Object.(*v1.Pod).Name, "c")
		equal(t, apierrors.IsResourceExpired(apierrors.FromObject(after("a").Object)), true)
	})
}

func TestWatchEndsWithBookmark(t *testing.T) {
	inBubble(t, mockcluster.Options{}, func(t *testing.T, c *mockcluster.Cluster, client kubernetes.Interface) {
		start := time.Now()
		w, err := client.CoreV1().Nodes().Watch(t.Context(), metav1.ListOptions{TimeoutSeconds: ptr.To[int64](5), AllowWatchBookmarks: true})
		must(t, err)
		must(t, c.Add(newPod("job")))
		mark := <-w.ResultChan()
		equal(t, []any{mark.Type, mark.Object.(*v1.Node).ResourceVersion}, []any{watch.Bookmark, getPod(t, c, "job").ResourceVersion})
		_, open := <-w.ResultChan()
		equal(t, []any{open, time.Since(start)}, []any{false, 5 * time.Second})
	})
}
