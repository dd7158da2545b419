//go:build e2e

package e2e

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"net"
	"slices"
	"syscall"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/cert"
)

// TestAdmissionRotatesItsCertificate has a second replica compete for the Secret, and upgrades the release half way.
// Since the API server keeps its connection, the test also makes new ones, with the authority that the API server has.
func TestAdmissionRotatesItsCertificate(t *testing.T) {
	const lifetime = "--certificate-lifetime=10s"
	a := startAdmitting(t, "allot")
	must(a.Start(a.allot, a.args(t, "allot-webhook", lifetime)...))(t)
	webhook := a.startWebhook(t, lifetime)
	authority := func() []byte {
		registered := must(a.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(t.Context(), "zz-allot-webhook", metav1.GetOptions{}))(t)
		return registered.Webhooks[0].ClientConfig.CABundle
	}
	seen := map[time.Time]bool{}
	requests := 0
	upgraded := false
	awaitThat(t, "four certificates were served", func() bool {
		requests++
		succeed(t, tryPod(t, a.bob, "team", nil))
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(authority())
		connection := must(tls.Dial("tcp", net.JoinHostPort(loopback, a.port), &tls.Config{RootCAs: roots, ServerName: "allot-webhook.allot.svc"}))(t)
		seen[connection.ConnectionState().PeerCertificates[0].NotAfter] = true
		succeed(t, connection.Close())
		if len(seen) == 2 && !upgraded {
			must(runHelm(t, a.Kubeconfig, "upgrade", "allot", chartDir, "--namespace", "allot", "--reuse-values", "--set", "logLevel=debug"))(t)
			upgraded = true
		}
		return len(seen) == 4
	})
	t.Logf("%d requests and as many handshakes, and none failed", requests)
	succeed(t, webhook.Signal(syscall.SIGTERM))
	succeed(t, webhook.Wait())
	a.startWebhook(t) // The API server accepts a certificate that was issued after the first had expired.

	before := authority()
	must(a.Client.CoreV1().Secrets("allot").Patch(t.Context(), "allot-webhook", types.MergePatchType, []byte(`{"data":null}`), metav1.PatchOptions{}))(t)
	awaitThat(t, "an emptied Secret gets a new authority", func() bool {
		return !bytes.Equal(authority(), before) && tryPod(t, a.bob, "team", nil) == nil
	})
}

// TestAdmissionWithCertManager does cert-manager's part, as the chart's objects ask for it.
func TestAdmissionWithCertManager(t *testing.T) {
	allot := BuildAllot(t)
	port := must(freePorts(1))(t)[0]
	objects := decodeObjects(t, must(renderChart(t, "allot", "--set", "admission.certManager=true,admission.port="+port))(t))
	wanted := byKindAndName(objects)["Certificate/allot-webhook"]["spec"].(map[string]any)
	chain, key, err := cert.GenerateSelfSignedCertKey(wanted["dnsNames"].([]any)[0].(string), nil, nil)
	succeed(t, err)
	for _, object := range objects {
		if object.GetAnnotations()["cert-manager.io/inject-ca-from"] == "allot/allot-webhook" {
			for _, webhook := range object.Object["webhooks"].([]any) {
				succeed(t, unstructured.SetNestedField(webhook.(map[string]any), base64.StdEncoding.EncodeToString(chain), "clientConfig", "caBundle"))
			}
		}
	}
	objects = slices.DeleteFunc(objects, func(object *unstructured.Unstructured) bool {
		return object.GroupVersionKind().Group == "cert-manager.io"
	})
	a := StartCluster(t).install(t, "allot", objects).admit(t, allot, port)
	must(a.Client.CoreV1().Secrets("allot").Create(t.Context(), &v1.Secret{
		ObjectMeta: named(wanted["secretName"].(string)), Type: v1.SecretTypeTLS, Data: map[string][]byte{v1.TLSCertKey: chain, v1.TLSPrivateKeyKey: key},
	}, metav1.CreateOptions{}))(t)
	a.startWebhook(t)
	t.Run("configuration", a.testConfiguration)
}
