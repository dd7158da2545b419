//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// commandsIn returns the first block of shell commands in a page that has some words. Helm
// is not to wait for pods, since there is no kubelet.
func commandsIn(t *testing.T, page, words string) string {
	t.Helper()
	text := string(must(os.ReadFile(filepath.Join("..", page)))(t))
	for _, rest := range strings.Split(text, "```sh\n")[1:] {
		if block, _, _ := strings.Cut(rest, "```"); strings.Contains(block, words) {
			return strings.ReplaceAll(block, " --wait", "")
		}
	}
	t.Fatalf("%s has no commands with %q", page, words)
	return ""
}

// terminal is an administrator's shell in a checkout.
type terminal struct {
	dir string
	env []string
}

func (c *Cluster) openTerminal(t *testing.T, allot string) *terminal {
	dir := t.TempDir()
	for name, target := range map[string]string{"deploy": chartDir, "examples": "../examples", "allot": allot} {
		succeed(t, os.Symlink(must(filepath.Abs(target))(t), filepath.Join(dir, name)))
	}
	return &terminal{dir, []string{"HOME=" + dir, "KUBECONFIG=" + c.Kubeconfig, "PATH=" + dir + ":" + os.Getenv("PATH")}}
}

// try stops at the first command that fails.
func (term *terminal) try(t *testing.T, commands string) (string, error) {
	cmd := exec.CommandContext(t.Context(), "bash", "-e", "-o", "pipefail", "-c", commands)
	cmd.Dir = term.dir
	cmd.Env = term.env
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (term *terminal) run(t *testing.T, commands string) string {
	t.Helper()
	output, err := term.try(t, commands)
	if err != nil {
		t.Fatalf("%s\n%v\n%s", commands, err, output)
	}
	return output
}

func (term *terminal) write(t *testing.T, name, text string) {
	succeed(t, os.WriteFile(filepath.Join(term.dir, name), []byte(text), 0o600))
}

// markReady does what the kubelet and the controllers would, once both programs run.
func (in *installation) markReady(t *testing.T) {
	must(in.Client.AppsV1().Deployments(in.namespace).Patch(t.Context(), "allot", types.MergePatchType,
		[]byte(`{"status":{"replicas":2,"readyReplicas":2}}`), metav1.PatchOptions{}, "status"))(t)
	must(in.Client.DiscoveryV1().EndpointSlices(in.namespace).Create(t.Context(), &discoveryv1.EndpointSlice{
		ObjectMeta:  metav1.ObjectMeta{Name: "ready", Labels: map[string]string{discoveryv1.LabelServiceName: "allot-webhook"}},
		AddressType: discoveryv1.AddressTypeFQDN, Endpoints: []discoveryv1.Endpoint{{Addresses: []string{"webhook.localhost"}}},
	}, metav1.CreateOptions{}))(t)
}

func (c *Cluster) addNodeOfCores(t *testing.T, name, cores string) {
	room := v1.ResourceList{"cpu": resource.MustParse(cores), "memory": resource.MustParse("64Gi"), "pods": resource.MustParse("110")}
	must(c.Client.CoreV1().Nodes().Create(t.Context(), &v1.Node{ObjectMeta: named(name), Status: v1.NodeStatus{Allocatable: room}}, metav1.CreateOptions{}))(t)
}

func (c *Cluster) awaitBound(t *testing.T, pod *v1.Pod) {
	t.Helper()
	awaitThat(t, pod.Name+" is bound", func() bool {
		return must(c.Client.CoreV1().Pods(pod.Namespace).Get(t.Context(), pod.Name, metav1.GetOptions{}))(t).Spec.NodeName != ""
	})
}

func wantText(t *testing.T, what, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, got)
		}
	}
}
