package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/utils/ptr"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
)

// leader is where the holder of the Lease listens.
type leader struct {
	pod, scheme string
	port        int32
}

// Leader returns a client of the pod that holds allot's Lease. It lasts until the context ends.
//
// That pod is shown the caller's credentials, so the namespace must be one that the caller trusts.
// A token passes the API server's proxy in a header. A client certificate cannot, and takes a port-forward.
func Leader(ctx context.Context, cluster *rest.Config, namespace string) (*Client, error) {
	config := rest.CopyConfig(cluster)
	config.Timeout = patience
	kube, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	found, err := findLeader(ctx, kube, namespace)
	if err != nil {
		return nil, fmt.Errorf("find the scheduler in namespace %s: %w; see --allot-namespace and --server", namespace, err)
	}
	pods := kube.CoreV1().RESTClient().Get().Namespace(namespace).Resource("pods")
	hasCertificate := config.CertFile != "" || len(config.CertData) > 0
	if found.scheme == "http" || !hasCertificate || config.BearerToken != "" {
		proxy := pods.Name(fmt.Sprintf("%s:%s:%d", found.scheme, found.pod, found.port)).SubResource("proxy").URL()
		proxy.RawQuery = ""
		config.Host = proxy.String()
		if found.scheme == "https" {
			config.Wrap(func(next http.RoundTripper) http.RoundTripper { return tokenCopier{next} })
		}
		return New(config)
	}
	port, err := forward(ctx, config, pods.Name(found.pod).SubResource("portforward"), found.port)
	if err != nil {
		return nil, fmt.Errorf("forward a port to pod %s/%s: %w", namespace, found.pod, err)
	}
	// The API server vouches for the tunnel's far end, where the certificate is usually self-signed.
	config.Host, config.Insecure = fmt.Sprintf("https://127.0.0.1:%d", port), true
	config.CAFile, config.CAData, config.ServerName, config.Proxy = "", nil, "", nil
	return New(config)
}

func findLeader(ctx context.Context, kube kubernetes.Interface, namespace string) (leader, error) {
	found := leader{scheme: "https", port: 9080} // the chart's defaults, for a caller who may not read the pod
	lease, err := kube.CoordinationV1().Leases(namespace).Get(ctx, "allot", metav1.GetOptions{})
	if err != nil {
		return found, err
	}
	holder := ptr.Deref(lease.Spec.HolderIdentity, "")
	if found.pod = holder[:max(0, strings.LastIndex(holder, "_"))]; found.pod == "" {
		return found, fmt.Errorf("no replica leads: the Lease's holder is %q", holder)
	}
	pod, err := kube.CoreV1().Pods(namespace).Get(ctx, found.pod, metav1.GetOptions{})
	if apierrors.IsForbidden(err) {
		return found, nil
	}
	if err != nil {
		return found, fmt.Errorf("the leader is %s: %w", holder, err)
	}
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			if port.Name != "api" {
				continue
			}
			found.port = port.ContainerPort
			if probe := container.ReadinessProbe; probe != nil && probe.HTTPGet != nil && probe.HTTPGet.Scheme == corev1.URISchemeHTTP {
				found.scheme = "http"
			}
		}
	}
	return found, nil
}

// tokenCopier runs after client-go has set the token, wherever that came from.
type tokenCopier struct{ next http.RoundTripper }

func (t tokenCopier) RoundTrip(request *http.Request) (*http.Response, error) {
	if token, ok := strings.CutPrefix(request.Header.Get("Authorization"), "Bearer "); ok {
		request = request.Clone(request.Context())
		request.Header.Set(v1.TokenHeader, token)
	}
	return t.next.RoundTrip(request)
}

// forward returns a port on loopback that leads to a pod's, until the context ends.
func forward(ctx context.Context, config *rest.Config, request *rest.Request, port int32) (uint16, error) {
	transport, upgrader, err := spdy.RoundTripperFor(config)
	if err != nil {
		return 0, err
	}
	dialer := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, request.URL())
	ready, failed := make(chan struct{}), make(chan error, 1)
	forwarder, err := portforward.NewOnAddressesForStreamingWithContext(
		ctx, dialer, []string{"127.0.0.1"}, []string{fmt.Sprint("0:", port)}, ready, io.Discard, io.Discard)
	if err != nil {
		return 0, err
	}
	go func() { failed <- forwarder.ForwardPorts() }()
	select {
	case err := <-failed:
		return 0, err
	case <-ctx.Done():
		return 0, ctx.Err()
	case <-ready:
	}
	ports, err := forwarder.GetPorts()
	if err != nil {
		return 0, err
	}
	return ports[0].Local, nil
}
