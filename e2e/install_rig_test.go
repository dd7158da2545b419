//go:build e2e

package e2e

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"
)

const chartDir = "../deploy"

// installation is the chart on a cluster. With no kubelet there, the test starts the Deployments' programs itself.
type installation struct {
	*Cluster
	namespace string
}

func decodeObjects(t *testing.T, text []byte) (objects []*unstructured.Unstructured) {
	t.Helper()
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(text)); ; {
		var object map[string]any
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			return objects
		} else if err != nil {
			t.Fatal(err)
		} else if object != nil {
			objects = append(objects, &unstructured.Unstructured{Object: object})
		}
	}
}

func manifests(t *testing.T, name string) []*unstructured.Unstructured {
	t.Helper()
	return decodeObjects(t, must(os.ReadFile(filepath.Join(chartDir, "manifests", name)))(t))
}

// runHelm never finds the cluster of whoever runs the tests.
func runHelm(t *testing.T, kubeconfig string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(t.Context(), "helm", args...)
	home := t.TempDir()
	cmd.Env = []string{"HOME=" + home, "KUBECONFIG=" + cmp.Or(kubeconfig, filepath.Join(home, "none"))}
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(string(exit.Stderr))
	}
	return output, err
}

// install applies plain manifests, as kubectl would.
func (c *Cluster) install(t *testing.T, namespace string, objects []*unstructured.Unstructured) *installation {
	t.Helper()
	c.addNamespace(t, namespace, nil)
	client := must(dynamic.NewForConfig(c.Config))(t)
	for _, object := range objects {
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		must(client.Resource(resource).Namespace(object.GetNamespace()).Apply(t.Context(), object.GetName(), object, metav1.ApplyOptions{FieldManager: "e2e"}))(t)
	}
	return c.installed(t, namespace)
}

// helmInstall installs the chart with Helm itself, in a namespace that enforces the restricted Pod Security Standard.
func (c *Cluster) helmInstall(t *testing.T, namespace string, args ...string) *installation {
	t.Helper()
	c.addNamespace(t, namespace, map[string]string{"pod-security.kubernetes.io/enforce": "restricted"})
	must(runHelm(t, c.Kubeconfig, append([]string{"install", "allot", chartDir, "--namespace", namespace}, args...)...))(t)
	return c.installed(t, namespace)
}

// installed waits until the scheduler's rights are in force.
func (c *Cluster) installed(t *testing.T, namespace string) *installation {
	t.Helper()
	in := &installation{c, namespace}
	in.awaitRight(t, "pods", "", "")
	in.awaitRight(t, "configmaps", namespace, "allot")
	return in
}

func (in *installation) awaitRight(t *testing.T, resource, namespace, name string) {
	t.Helper()
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:               "system:serviceaccount:" + in.namespace + ":allot",
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "list", Resource: resource, Namespace: namespace, Name: name},
	}}
	awaitThat(t, "the scheduler may list "+resource+" "+name, func() bool {
		return must(in.Client.AuthorizationV1().SubjectAccessReviews().Create(t.Context(), review, metav1.CreateOptions{}))(t).Status.Allowed
	})
}

func (c *Cluster) addNamespace(t *testing.T, name string, labels map[string]string) {
	t.Helper()
	namespace := &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
	if _, err := c.Client.CoreV1().Namespaces().Create(t.Context(), namespace, metav1.CreateOptions{}); !apierrors.IsAlreadyExists(err) {
		succeed(t, err)
	}
}

// args returns a Deployment's arguments, changed only so that the program listens on loopback and finds its service
// account's token. The test then fails if that account is forbidden anything.
func (in *installation) args(t *testing.T, deployment string, extra ...string) []string {
	t.Helper()
	pod := must(in.Client.AppsV1().Deployments(in.namespace).Get(t.Context(), deployment, metav1.GetOptions{}))(t).Spec.Template.Spec
	token := must(in.Client.CoreV1().ServiceAccounts(in.namespace).CreateToken(t.Context(), pod.ServiceAccountName,
		&authenticationv1.TokenRequest{}, metav1.CreateOptions{}))(t)
	kubeconfig := must(clientcmd.LoadFromFile(in.Kubeconfig))(t)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	kubeconfig.AuthInfos["admin"].Token = token.Status.Token
	succeed(t, clientcmd.WriteToFile(*kubeconfig, path))
	t.Cleanup(func() { in.checkAudit(t, "system:serviceaccount:"+in.namespace+":"+pod.ServiceAccountName) })

	args := pod.Containers[0].Args
	for i, arg := range args {
		if strings.HasPrefix(arg, "--listen=") {
			args[i] = "--listen=" + net.JoinHostPort(loopback, "0")
		}
	}
	if args[0] == "run" && !slices.Contains(args, "--insecure") {
		args = append(args, "--secure") // as it is on the chart's address
		in.awaitRight(t, "configmaps", metav1.NamespaceSystem, "extension-apiserver-authentication")
	}
	return append(append(args, "--kubeconfig="+path), extra...)
}

func (c *Cluster) checkAudit(t *testing.T, account string) {
	requests := 0
	log := must(os.ReadFile(c.logPath("audit")))(t)
	for line := range bytes.Lines(log[:cmp.Or(c.auditEnd, len(log))]) {
		var event struct {
			Verb, RequestURI string
			User             struct{ Username string }
			ResponseStatus   struct{ Message string }
			Annotations      map[string]string
		}
		// The last line may be half written.
		if json.Unmarshal(line, &event) != nil || event.User.Username != account {
			continue
		}
		requests++
		// A scenario may have a policy of its own refuse a request.
		if message := event.ResponseStatus.Message; event.Annotations["authorization.k8s.io/decision"] == "forbid" || strings.Contains(message, "Policy 'allot-") {
			t.Errorf("%s was forbidden to %s %s: %s", account, event.Verb, event.RequestURI, message)
		}
	}
	if requests == 0 && !t.Skipped() && !t.Failed() {
		t.Errorf("the audit log has no request of %s", account)
	}
}

func awaitThat(t *testing.T, what string, done func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return done(), nil })
	if err != nil {
		t.Fatalf("never true: %s", what)
	}
}
