package api

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/keyutil"

	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/scheduler"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// issue returns a certificate for a name and for loopback. Without a signer it is an authority.
func issue(t *testing.T, name string, signer *tls.Certificate) *tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	succeed(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		BasicConstraintsValid: true, IsCA: signer == nil,
	}
	if signer == nil {
		signer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, signer.Leaf, key.Public(), signer.PrivateKey)
	succeed(t, err)
	leaf, err := x509.ParseCertificate(der)
	succeed(t, err)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}
}

func asPEM(c *tls.Certificate) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Leaf.Raw})
}

// refusing is a cluster whose reviews allow nothing.
type refusing struct{ http.RoundTripper }

func (r refusing) RoundTrip(request *http.Request) (*http.Response, error) {
	if !strings.HasSuffix(request.URL.Path, "/subjectaccessreviews") {
		return r.RoundTripper.RoundTrip(request)
	}
	text, err := json.Marshal(authorizationv1.SubjectAccessReview{TypeMeta: metav1.TypeMeta{APIVersion: "authorization.k8s.io/v1", Kind: "SubjectAccessReview"}})
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(string(text)))}, err
}

func TestCertificatesOfTheServerOfClientsAndOfTheFrontProxy(t *testing.T) {
	servers, clients, proxies := issue(t, "servers", nil), issue(t, "clients", nil), issue(t, "proxies", nil)
	cluster := mockcluster.New(mockcluster.Options{})
	succeed(t, cluster.Add(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: trustMap}, Data: map[string]string{
		"client-ca-file": string(asPEM(clients)), "requestheader-client-ca-file": string(asPEM(proxies)),
		"requestheader-username-headers": `["X-Remote-User"]`, "requestheader-allowed-names": `["front"]`,
	}}))
	dir := t.TempDir()
	options := Options{Cluster: cluster.Config(), CertFile: filepath.Join(dir, "crt"), KeyFile: filepath.Join(dir, "key"), Log: slog.New(slog.DiscardHandler)}
	options.Cluster.Wrap(func(next http.RoundTripper) http.RoundTripper { return refusing{next} })
	install := func(c *tls.Certificate) {
		key, err := keyutil.MarshalPrivateKeyToPEM(c.PrivateKey)
		succeed(t, err)
		succeed(t, os.WriteFile(options.KeyFile, key, 0o600))
		succeed(t, os.WriteFile(options.CertFile, asPEM(c), 0o600))
	}
	idle, err := scheduler.New(scheduler.Options{Cluster: cluster.Config()})
	succeed(t, err)
	listen := func() net.Listener {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		succeed(t, err)
		return listener
	}
	if err := Serve(t.Context(), listen(), idle, options); err == nil || !strings.Contains(err.Error(), options.CertFile) {
		t.Errorf("without the files: %v", err)
	}

	install(issue(t, "first", servers))
	listener, served := listen(), make(chan error)
	go func() { served <- Serve(t.Context(), listener, idle, options) }()
	t.Cleanup(func() { succeed(t, <-served) })
	roots := x509.NewCertPool()
	roots.AddCert(servers.Leaf)
	// The refusal names the caller.
	ask := func(shown *tls.Certificate, claimed string) string {
		request, err := http.NewRequest(http.MethodGet, "https://"+listener.Addr().String()+"/api/v1/config", nil)
		succeed(t, err)
		request.Header.Set("X-Remote-User", claimed)
		answer, err := (&http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{*shown}}}).RoundTrip(request)
		succeed(t, err)
		defer func() { _ = answer.Body.Close() }()
		body, err := io.ReadAll(answer.Body)
		succeed(t, err)
		return fmt.Sprintf("%s %d %s", answer.TLS.PeerCertificates[0].Subject.CommonName, answer.StatusCode, body)
	}
	// The authorities and the files are followed in the background.
	await := func(shown *tls.Certificate, claimed, want string) {
		t.Helper()
		var got string
		if wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, 90*time.Second, true, func(context.Context) (bool, error) {
			got = ask(shown, claimed)
			return strings.Contains(got, want), nil
		}) != nil {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	ann := issue(t, "ann", clients)
	await(ann, "admin", `first 403 {"code":403,"message":"ann may not`)
	await(issue(t, "front", proxies), "bob", `"bob may not`)
	for name, shown := range map[string]*tls.Certificate{"none": {}, "a stranger's": issue(t, "ann", servers), "another proxy's": issue(t, "side", proxies)} {
		if got := ask(shown, "admin"); !strings.HasPrefix(got, "first 401") {
			t.Errorf("with %s for a certificate: %s", name, got)
		}
	}
	install(issue(t, "second", servers))
	await(ann, "", "second 403")
}
