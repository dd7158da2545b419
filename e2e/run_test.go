//go:build e2e

package e2e

import (
	"context"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/allot-scheduler/allot/internal/scenario"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// TestRunLeadsServesAndStopsCleanly starts allot with its default flags, but for the address.
func TestRunLeadsServesAndStopsCleanly(t *testing.T) {
	cluster := StartCluster(t)
	address := loopback + ":" + must(freePorts(1))(t)[0]
	allot := must(cluster.Start(BuildAllot(t), "run", "--namespace", "default", "--listen", address))(t)
	for path, want := range map[string]string{"/healthz": "ok", "/readyz": "ok", "/metrics": "allot_leader 1"} {
		err := wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
			response, err := http.Get("http://" + address + path)
			if err != nil {
				return false, nil
			}
			defer func() { _ = response.Body.Close() }()
			body, err := io.ReadAll(response.Body)
			return strings.Contains(string(body), want), err
		})
		if err != nil {
			t.Fatalf("%s never said %q: %v", path, want, err)
		}
	}
	if err := allot.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if err := allot.Wait(); err != nil {
		t.Errorf("after SIGTERM: %v", err)
	}
	lease := must(cluster.Client.CoordinationV1().Leases("default").Get(t.Context(), "allot", metav1.GetOptions{}))(t)
	if holder := lease.Spec.HolderIdentity; holder != nil && *holder != "" {
		t.Errorf("the lease is still held by %s", *holder)
	}
}

func TestRunSaysWhereItLookedForACluster(t *testing.T) {
	cmd := exec.Command(BuildAllot(t), "run")
	missing := t.TempDir() + "/config"
	cmd.Env = []string{"KUBECONFIG=" + missing}
	if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), missing) || !strings.Contains(string(out), "service account") {
		t.Errorf("it ended with %v, and said %s", err, out)
	}
}

// TestSchedulingByLDAPGroups has the directory up for the first expectation, slow
// for the second, and down for the third.
func TestSchedulingByLDAPGroups(t *testing.T) {
	directory := slapdStart(t, map[string][]string{"ann": {"staff"}, "bob": {"guests"}, "cy": {"staff"}, "di": {"staff"}})
	story := must(scenario.Parse([]byte(`
about: Groups come from the directory, and only those who wait on it are delayed.
queues: |
  partitions: [{usergroupresolver: {type: ldap}, queues: [{name: a, submitacl: " staff"}]}]
steps:
  - nodes: {name: node, cpu: 16}
  - pods: {name: ann, queue: root.a, user: ann, cpu: 1}
  - pods: {name: bob, queue: root.a, user: bob, cpu: 1}
  - expect: {bound: {ann: 1}, reason: {bob: {ApplicationRefused: 1}}, hold: 1s}
  - pods: {name: cy, queue: root.a, user: cy, cpu: 1}
  - pods: {name: cached, queue: root.a, user: ann, cpu: 1}
  - pods: {name: explicit, queue: root.a, user: ed, groups: [staff], cpu: 1}
  - expect: {bound: {cached: 1, explicit: 1, cy: 0}, message: {cy: are being looked up}, hold: 1s}
  - pods: {name: di, queue: root.a, user: di, cpu: 1}
  - pods: {name: again, queue: root.a, user: ann, cpu: 1}
  - expect: {bound: {again: 1, di: 0}, message: {di: could not be looked up}, hold: 1s}
`)))(t)
	stage := StartCluster(t).Stage(BuildAllot(t),
		"run", "--scheduler-name", scenario.SchedulerName, "--listen", "127.0.0.1:0", "--ldap-dir", directory.settings(t, nil))
	changes := []func(){func() { directory.pause(t) }, directory.stop, func() {}}
	stage.AfterExpect = func() error {
		changes[0]()
		changes = changes[1:]
		return nil
	}
	story.Test(t, stage)
}
