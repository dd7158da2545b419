package cli

import (
	"cmp"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/mockcluster"
)

func TestSnapshotSearchesForQueuesOnlyIfNoNamespaceIsNamed(t *testing.T) {
	cluster := mockcluster.New(mockcluster.Options{})
	for _, namespace := range []string{"blue", "green"} {
		queues := &v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "allot"}, Data: map[string]string{"queues.yaml": loweredQueues}}
		if err := cluster.Add(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, queues); err != nil {
			t.Fatal(err)
		}
	}
	server := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: cluster.Config().Transport})
	defer server.Close()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	text := fmt.Sprintf("---\n{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", server.URL)
	if err := os.WriteFile(kubeconfig, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ flag, ours, general, want string }{
		{want: "blue, green each have queues"},
		{general: "green", want: "ConfigMap green/allot"},
		{ours: "blue", want: "ConfigMap blue/allot"},
		{ours: "empty", want: "no ConfigMap in namespace empty"},
		{ours: "blue", general: "green", want: "ConfigMap blue/allot"},
		{flag: "green", ours: "blue", want: "ConfigMap green/allot"},
	} {
		t.Setenv("ALLOT_NAMESPACE", test.ours)
		t.Setenv("NAMESPACE", test.general)
		var report strings.Builder
		root := newRoot()
		args := []string{"snapshot", "--kubeconfig", kubeconfig}
		if test.flag != "" {
			args = append(args, "--namespace", test.flag)
		}
		root.SetArgs(args)
		root.SetOut(&strings.Builder{})
		root.SetErr(&report)
		err := root.ExecuteContext(t.Context())
		if said := cmp.Or(report.String(), fmt.Sprint(err)); !strings.Contains(said, test.want) {
			t.Errorf("%+v: it said %q", test, said)
		}
	}
}
