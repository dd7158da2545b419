package client

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/util/cert"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// tunnel does a kubelet's part of a port-forward from one port to an address.
func tunnel(port, address string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if _, err := httpstream.Handshake(r, w, []string{portforward.PortForwardProtocolV1Name}); err != nil {
			return
		}
		connection := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
			if stream.Headers().Get(corev1.StreamType) != corev1.StreamTypeData || stream.Headers().Get(corev1.PortHeader) != port {
				return nil
			}
			pod, err := net.Dial("tcp", address)
			if err == nil {
				go func() { <-replied; _, _ = io.Copy(pod, stream); _ = pod.Close() }()
				go func() { <-replied; _, _ = io.Copy(stream, pod) }()
			}
			return err
		})
		<-connection.CloseChan()
	}
}

// leaderRoutes is an API server on which pod ops/allot-1 leads, and listens on port 8443.
func leaderRoutes() *http.ServeMux {
	routes := http.NewServeMux()
	for path, body := range map[string]string{
		"/apis/coordination.k8s.io/v1/namespaces/ops/leases/allot": `{"spec":{"holderIdentity":"allot-1_x7"}}`,
		"/api/v1/namespaces/ops/pods/allot-1":                      `{"spec":{"containers":[{"ports":[{"name":"api","containerPort":8443}]}]}}`,
	} {
		routes.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, body)
		})
	}
	return routes
}

func TestACertificateReachesTheLeaderAndAListIsReadWhole(t *testing.T) {
	scheduler := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `{"total":3,"items":[%s]}`, r.FormValue("offset"))
	}))
	scheduler.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	scheduler.StartTLS()
	defer scheduler.Close()

	routes := leaderRoutes()
	routes.Handle("POST /api/v1/namespaces/ops/pods/allot-1/portforward", tunnel("8443", scheduler.Listener.Addr().String()))
	cluster := httptest.NewTLSServer(routes)
	defer cluster.Close()

	certificate, key, err := cert.GenerateSelfSignedCertKey("ann", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	config := &rest.Config{Host: cluster.URL, TLSClientConfig: rest.TLSClientConfig{Insecure: true, CertData: certificate, KeyData: key}}
	c, err := Leader(t.Context(), config, "ops")
	if err != nil {
		t.Fatal(err)
	}
	if got, err := List[int](t.Context(), c, nil, "queues"); err != nil || !slices.Equal(got, []int{0, 1, 2}) {
		t.Errorf("got %v and %v, want the items of three pages", got, err)
	}
}
