//go:build e2e

package e2e

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// forwardPorts does a kubelet's part of a port-forward, for a pod whose ports are on loopback.
func forwardPorts(w http.ResponseWriter, r *http.Request) {
	if _, err := httpstream.Handshake(r, w, []string{portforward.PortForwardProtocolV1Name}); err != nil {
		return
	}
	connection := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
		if stream.Headers().Get(corev1.StreamType) != corev1.StreamTypeData {
			return nil
		}
		pod, err := net.Dial("tcp", net.JoinHostPort(loopback, stream.Headers().Get(corev1.PortHeader)))
		if err == nil {
			go func() { <-replied; _, _ = io.Copy(pod, stream); _ = pod.Close() }()
			go func() { <-replied; _, _ = io.Copy(stream, pod) }()
		}
		return err
	})
	<-connection.CloseChan()
}

// addLeadersPod makes the pod that a scheduler on this machine names in the Lease.
func addLeadersPod(t *testing.T, in *installation, port string) {
	kubelet := httptest.NewTLSServer(http.HandlerFunc(forwardPorts))
	t.Cleanup(kubelet.Close)
	core := in.Client.CoreV1()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "control"}, Spec: corev1.NodeSpec{Unschedulable: true}}
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: loopback}}
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(kubelet.Listener.Addr().(*net.TCPAddr).Port)
	must(core.Nodes().Create(t.Context(), node, metav1.CreateOptions{}))(t)

	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: must(os.Hostname())(t)}}
	pod.Spec = must(in.Client.AppsV1().Deployments(in.namespace).Get(t.Context(), "allot", metav1.GetOptions{}))(t).Spec.Template.Spec
	pod.Spec.NodeName = node.Name
	pod.Spec.Containers[0].Ports[0].ContainerPort = int32(must(strconv.Atoi(port))(t))
	pod = must(core.Pods(in.namespace).Create(t.Context(), pod, metav1.CreateOptions{}))(t)
	pod.Status.PodIP = loopback
	must(core.Pods(in.namespace).UpdateStatus(t.Context(), pod, metav1.UpdateOptions{}))(t)
}

func TestCommandsFindTheSchedulerThroughTheKubeconfig(t *testing.T) {
	if host := must(os.Hostname())(t); host != strings.ToLower(host) {
		t.Skipf("no pod can have this machine's name, %s", host)
	}
	allot := BuildAllot(t)
	port := must(freePorts(1))(t)[0]
	in := StartCluster(t).helmInstall(t, "allot", "--set", "admission.enabled=false")
	addSharedQueue(t, in.Cluster, in.namespace)
	addLeadersPod(t, in, port)
	kubeconfigs := map[string]string{}
	for _, tenant := range []string{"amber", "violet"} {
		kubeconfig := must(clientcmd.LoadFromFile(in.Kubeconfig))(t)
		kubeconfig.AuthInfos["admin"].Token, _ = addTenant(t, in.Cluster, tenant)
		kubeconfig.Contexts["e2e"].Namespace = tenant
		kubeconfigs[tenant] = filepath.Join(t.TempDir(), "kubeconfig")
		succeed(t, clientcmd.WriteToFile(*kubeconfig, kubeconfigs[tenant]))
	}
	rbac := in.Client.RbacV1()
	must(rbac.RoleBindings(in.namespace).Create(t.Context(), &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "amber"}, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "allot-reader"},
		Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: "amber", Name: "amber"}},
	}, metav1.CreateOptions{}))(t)
	must(in.Start(allot, in.args(t, "allot", "--listen="+net.JoinHostPort(loopback, port))...))(t)

	// Rights and reasons take a moment.
	await := func(tenant, args string, wanted ...string) (said string) {
		t.Helper()
		defer func() {
			if t.Failed() {
				t.Log(said)
			}
		}()
		awaitThat(t, tenant+"'s allot "+args+" says "+strings.Join(wanted, " and "), func() bool {
			cmd := exec.CommandContext(t.Context(), allot, strings.Fields(args)...)
			cmd.Env = []string{"KUBECONFIG=" + kubeconfigs[tenant]}
			output, _ := cmd.CombinedOutput()
			said = string(output)
			for _, part := range wanted {
				if !strings.Contains(said, part) {
					return false
				}
			}
			return true
		})
		return said
	}
	const arithmetic = "Needs 4 vcore. Queue root.shared is at"
	if said := await("amber", "why amber-waits", arithmetic, "amber/amber-job", "other work", "Remedy"); strings.Contains(said, "violet") {
		t.Errorf("amber is told of violet: %s", said)
	}
	await("amber", "get apps", "amber-job", "QueueMax")
	await("amber", "get apps -n violet", "may not list pods in namespace violet")
	await("amber", "__complete why amb", "amber-waits")
	await("violet", "why violet-waits", arithmetic, "from the pod itself", "allot-reader")

	// The API server's proxy goes to no loopback address. It says so only once it has let the caller in, and found the pod.
	role := must(rbac.Roles(in.namespace).Get(t.Context(), "allot-reader", metav1.GetOptions{}))(t)
	for i, rule := range role.Rules {
		if rule.Resources[0] == "pods/portforward" {
			role.Rules[i].Verbs = []string{"list"}
		}
	}
	must(rbac.Roles(in.namespace).Update(t.Context(), role, metav1.UpdateOptions{}))(t)
	await("amber", "get queues", "pods/portforward", "proxy: address not allowed")
}
