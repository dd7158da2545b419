//go:build e2e

package e2e

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	v1 "k8s.io/api/core/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// runOutside runs a program in an empty folder with an empty environment.
func runOutside(t *testing.T, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return string(output)
}

func TestInstallFromManifests(t *testing.T) { testInstalled(t, BuildAllot(t)) }

// TestInstallWithGo installs the last commit as a stranger would, with git sent to this checkout.
func TestInstallWithGo(t *testing.T) {
	const module = "github.com/allot-scheduler/allot"
	head, err := exec.Command("git", "rev-parse", "HEAD").Output()
	if err != nil {
		t.Skip("this is not a git checkout: ", err)
	}
	commit := string(head[:12])
	bin := t.TempDir()
	install := exec.CommandContext(t.Context(), "go", "install", module+"/cmd/allot@"+commit)
	install.Dir = bin
	install.Env = append(os.Environ(), "GOBIN="+bin, "GOPRIVATE="+module, "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+must(filepath.Abs(".."))(t)+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	allot := filepath.Join(bin, "allot")
	tag, _ := exec.Command("git", "describe", "--tags", "--exact-match").Output()
	version := strings.Fields(runOutside(t, allot, "version"))[1]
	if !strings.HasSuffix(version, commit) && version != strings.TrimSpace(string(tag)) {
		t.Errorf("commit %s calls itself %s", commit, version)
	}
	testInstalled(t, allot)
}

// testInstalled runs the demo, and then has routed pods placed by one replica and by its successor.
func testInstalled(t *testing.T, allot string) {
	if output := runOutside(t, allot, "demo", "--duration=3s", "--listen=127.0.0.1:0"); !strings.Contains(output, "root.") {
		t.Errorf("the demo showed no queue:\n%s", output)
	}
	port := must(freePorts(1))(t)[0]
	text := strings.ReplaceAll(string(must(os.ReadFile(chartDir+"/manifests/allot.yaml"))(t)), "10250", port)
	a := StartCluster(t).install(t, "allot", decodeObjects(t, []byte(text))).admit(t, allot, port)
	a.startWebhook(t)
	ctx := t.Context()
	room := v1.ResourceList{"cpu": resource.MustParse("8"), "memory": resource.MustParse("8Gi"), "pods": resource.MustParse("10")}
	must(a.Client.CoreV1().Nodes().Create(ctx, &v1.Node{ObjectMeta: named("node"), Status: v1.NodeStatus{Allocatable: room}}, metav1.CreateOptions{}))(t)
	schedules := func() {
		t.Helper()
		pod := must(a.ann.CoreV1().Pods("team").Create(ctx, tenantPod(nil), metav1.CreateOptions{}))(t)
		awaitThat(t, "the pod is bound", func() bool {
			return must(a.Client.CoreV1().Pods("team").Get(ctx, pod.Name, metav1.GetOptions{}))(t).Spec.NodeName == "node"
		})
	}
	address := net.JoinHostPort(loopback, must(freePorts(1))(t)[0])
	leader := must(a.Start(allot, a.args(t, "allot", "--listen="+address)...))(t)
	schedules()
	a.testProbes(t, "allot", address)
	a.testProbes(t, "allot-webhook", net.JoinHostPort(loopback, port))
	// Sign-in works with the chart's rights.
	stranger := must(a.Client.CoreV1().ServiceAccounts("allot").CreateToken(ctx, "allot-webhook", &authenticationv1.TokenRequest{}, metav1.CreateOptions{}))(t)
	for token, want := range map[string]int{"": http.StatusUnauthorized, stranger.Status.Token: http.StatusForbidden, a.Config.BearerToken: http.StatusOK} {
		if got := statusOf(t, "https://"+address+"/metrics", token); got != want {
			t.Errorf("/metrics answers %d, want %d", got, want)
		}
	}
	must(a.Start(allot, a.args(t, "allot")...))(t)
	succeed(t, leader.Signal(syscall.SIGTERM))
	succeed(t, leader.Wait())
	schedules()

	for path, schema := range map[string]string{"/apis/coordination.k8s.io/v1/namespaces/allot/leases/allot": "allot-lease", "/api/v1/pods": "allot"} {
		want := must(a.Client.FlowcontrolV1().FlowSchemas().Get(ctx, schema, metav1.GetOptions{}))(t).UID
		if got := a.flowOf(t, path); got != string(want) {
			t.Errorf("%s is in FlowSchema %s, want %s, which is %s", path, got, want, schema)
		}
	}
}

// statusOf checks no certificate, like a kubelet's probe.
func statusOf(t *testing.T, url, token string) int {
	client := must(rest.HTTPClientFor(&rest.Config{BearerToken: token, TLSClientConfig: rest.TLSClientConfig{Insecure: true}}))(t)
	response, err := client.Get(url)
	succeed(t, err)
	succeed(t, response.Body.Close())
	return response.StatusCode
}

func (a *admitting) testProbes(t *testing.T, deployment, address string) {
	container := must(a.Client.AppsV1().Deployments(a.namespace).Get(t.Context(), deployment, metav1.GetOptions{}))(t).Spec.Template.Spec.Containers[0]
	for _, probe := range []*v1.Probe{container.LivenessProbe, container.ReadinessProbe} {
		url := strings.ToLower(string(probe.HTTPGet.Scheme)) + "://" + address + probe.HTTPGet.Path
		awaitThat(t, deployment+" passes its probe of "+url, func() bool { return statusOf(t, url, "") == http.StatusOK })
	}
}

// flowOf returns the UID of the FlowSchema that takes a request of the scheduler's.
func (a *admitting) flowOf(t *testing.T, path string) string {
	config := rest.CopyConfig(a.Config)
	config.Impersonate.UserName = "system:serviceaccount:allot:allot"
	response, err := must(rest.HTTPClientFor(config))(t).Get(config.Host + path)
	succeed(t, err)
	succeed(t, response.Body.Close())
	return response.Header.Get(flowcontrolv1.ResponseHeaderMatchedFlowSchemaUID)
}
