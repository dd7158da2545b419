package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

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

const forwardPatience = 10 * time.Second

// leader is where the holder of the Lease listens.
type leader struct {
	pod, scheme string
	port        int32
}

// Leader returns a client of the pod that holds allot's Lease. It lasts until the context ends.
//
// That pod is shown the caller's credentials, so the namespace must be one that the caller trusts.
// A port-forward comes first: it carries client certificates, and works where the API server cannot
// reach pods. The API server's proxy is the other way, and passes a token in a header.
func Leader(ctx context.Context, cluster *rest.Config, namespace string) (*Client, error) {
	config := rest.CopyConfig(cluster)
	config.Timeout = patience
	kube, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	found, err := findLeader(ctx, kube, namespace)
	if err != nil {
		hint := "name its namespace with --allot-namespace, or its address with --server, as in --server http://127.0.0.1:9080"
		if apierrors.IsForbidden(err) {
			hint = "the Role allot-reader there gives the rights"
		}
		return nil, fmt.Errorf("find the scheduler in namespace %s: %w; %s", namespace, err, hint)
	}
	pod := func(name, subresource string) *url.URL {
		address := kube.CoreV1().RESTClient().Get().Namespace(namespace).Resource("pods").Name(name).SubResource(subresource).URL()
		address.RawQuery = ""
		return address
	}
	port, unforwarded := forward(ctx, config, pod(found.pod, "portforward"), found.port)
	if unforwarded == nil {
		return throughTunnel(config, found.scheme, port)
	}
	proxy := pod(fmt.Sprintf("%s:%s:%d", found.scheme, found.pod, found.port), "proxy").String()
	if found.scheme == "https" {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return tokenCopier{next} })
	}
	c, err := newAt(proxy, config)
	if err == nil {
		c.detour = fmt.Errorf("through a port-forward to pod %s/%s: %w", namespace, found.pod, unforwarded)
	}
	return c, err
}

func throughTunnel(config *rest.Config, scheme string, port uint16) (*Client, error) {
	address := fmt.Sprintf("%s://127.0.0.1:%d", scheme, port)
	if scheme == "http" {
		return New(&rest.Config{Host: address})
	}
	// The API server vouches for the tunnel's far end, where the certificate is usually self-signed.
	config.Insecure = true
	config.CAFile = ""
	config.CAData = nil
	config.ServerName = ""
	config.Proxy = nil
	return newAt(address, config)
}

func findLeader(ctx context.Context, kube kubernetes.Interface, namespace string) (leader, error) {
	found := leader{scheme: "https", port: 9080} // the chart's defaults, for a caller who may not read the pod
	lease, err := kube.CoordinationV1().Leases(namespace).Get(ctx, "allot", metav1.GetOptions{})
	if err != nil {
		return found, err
	}
	holder := ptr.Deref(lease.Spec.HolderIdentity, "")
	found.pod = holder[:max(0, strings.LastIndex(holder, "_"))]
	if found.pod == "" {
		return found, fmt.Errorf("no replica leads: the Lease's holder is %q", holder)
	}
	pod, err := kube.CoreV1().Pods(namespace).Get(ctx, found.pod, metav1.GetOptions{})
	if apierrors.IsForbidden(err) {
		return found, nil
	}
	if apierrors.IsNotFound(err) {
		return found, fmt.Errorf("the leader, %s, is no pod there", holder)
	}
	if err != nil {
		return found, err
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
func forward(ctx context.Context, config *rest.Config, address *url.URL, port int32) (uint16, error) {
	transport, upgrader, err := spdy.RoundTripperFor(config)
	if err != nil {
		return 0, err
	}
	dialer := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, address)
	ready := make(chan struct{})
	failed := make(chan error, 1)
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
	case <-time.After(forwardPatience):
		return 0, errors.New("the API server does not answer")
	case <-ready:
	}
	ports, err := forwarder.GetPorts()
	if err != nil {
		return 0, err
	}
	return ports[0].Local, nil
}
