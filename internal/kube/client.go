// Package kube is the way to an API server. The packages below it are the
// Kubernetes side of the scheduler: watch, workload, translate, constraints, devices and write.
package kube

import (
	"fmt"
	"net"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // The auth providers that kubectl knows, such as oidc.
	"k8s.io/client-go/rest"
)

// Client is a clientset. Config and HTTP let the watches make clients of their
// own over the same connection.
type Client struct {
	kubernetes.Interface
	Dynamic dynamic.Interface
	Config  *rest.Config
	HTTP    *http.Client
}

// NewClient returns a client that speaks protobuf and has no rate limit. It sends nothing.
func NewClient(cluster *rest.Config) (*Client, error) {
	c := &Client{Config: rest.CopyConfig(cluster)}
	c.Config.QPS = -1
	c.Config.ContentType = runtime.ContentTypeProtobuf
	c.Config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	c.Config.DisableCompression = true // Within a cluster it costs the API server more than it saves.
	c.Config.UserAgent = "allot"
	var err error
	c.HTTP, err = rest.HTTPClientFor(c.Config)
	if err == nil {
		c.Interface, err = kubernetes.NewForConfigAndClient(c.Config, c.HTTP)
	}
	if err == nil {
		c.Dynamic, err = dynamic.NewForConfigAndClient(c.Config, c.HTTP)
	}
	if err != nil {
		return nil, fmt.Errorf("make a client for %s: %w", cluster.Host, err)
	}
	return c, nil
}

// Apart returns a configuration whose clients share no connection with any other.
func Apart(cluster *rest.Config) *rest.Config {
	apart := rest.CopyConfig(cluster)
	if apart.Dial == nil { // client-go keeps one transport for all configurations that have no Dial.
		apart.Dial = (&net.Dialer{Timeout: 30 * time.Second, KeepAlive: 30 * time.Second}).DialContext
	}
	return apart
}
