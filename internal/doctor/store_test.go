package doctor

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/store"
)

func TestTheStoreIsExamined(t *testing.T) {
	const good, other, bad = "partitions: [{queues: [{name: a, submitacl: '*'}]}]", config.Builtin, "partitions: 7"
	keep := func(*v1.ConfigMap) {}
	empty := func(c *v1.ConfigMap) { *c = v1.ConfigMap{ObjectMeta: c.ObjectMeta} }
	newer := func(c *v1.ConfigMap) { c.Data["version"] = "2" }
	for _, c := range []struct {
		text    string              // of the queues, after the good ones were stored
		edit    func(*v1.ConfigMap) // of the store; nil deletes it
		leading bool
		want    string
	}{
		{good, keep, true, "store ok ConfigMap allot-store-config has the last good"},
		{other, keep, true, "store warning ConfigMap allot-store-config has an earlier"},
		{other, keep, false, "store ok"},
		{good, nil, true, "store warning ConfigMap allot-store-config is missing"},
		{good, nil, false, "store ok"},
		{good, empty, true, "store warning ConfigMap allot-store-config is empty"},
		{good, newer, true, "store warning ConfigMap allot-store-config is left alone, since a later release"},
		{good, func(c *v1.ConfigMap) { c.BinaryData = nil }, true, "store warning ConfigMap allot-store-config is left alone, since it is damaged"},
		{bad, keep, true, "is stored and stands in for it"},
		{bad, empty, true, "cannot start, since no earlier"},
		{bad, newer, true, "cannot start, since the stored"},
	} {
		ctx := t.Context()
		succeed := func(errs ...error) {
			t.Helper()
			if err := errors.Join(errs...); err != nil {
				t.Fatal(err)
			}
		}
		cluster := mockcluster.New(mockcluster.Options{})
		client := kubernetes.NewForConfigOrDie(cluster.Config())
		configMaps := client.CoreV1().ConfigMaps("default")
		queues, err := configMaps.Create(ctx, &v1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: "allot"}, Data: map[string]string{"queues.yaml": c.text},
		}, metav1.CreateOptions{})
		succeed(err)
		if c.edit != nil {
			record := store.ConfigFormat.In(configMaps)
			_, err = record.Load(ctx)
			stored := store.NewConfig(config.Source{Text: []byte(good)}, time.Now(), store.Refusal{}, map[string]*v1.ConfigMap{"allot": queues})
			succeed(err, record.Save(ctx, stored))
			succeed(mockcluster.Update(cluster, "default", store.ConfigFormat.ConfigMap, c.edit))
		}
		e := &exam{Options: Options{Namespace: "default"}, client: client, leading: c.leading}
		succeed(e.configuration(ctx))
		e.check = "store"
		succeed(e.store(ctx))
		if got := fmt.Sprint(e.findings); !strings.Contains(got, c.want) {
			t.Errorf("got %s\nwant %q", got, c.want)
		}
	}
}

func TestTheStoresRightIsOnlyWarnedOf(t *testing.T) {
	e := &exam{absent: true, client: denials{rights: []string{"update configmaps allot-store-config"}}}
	err := e.rights(t.Context())
	if err != nil || len(e.findings) != 1 || e.findings[0].Severity != Warning || !strings.Contains(e.findings[0].Remedy, "last good configuration") {
		t.Errorf("got %v and %+v", err, e.findings)
	}
}
