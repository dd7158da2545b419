package mockcluster

import (
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
)

var (
	// errUnreachable is not "connection refused", after which an informer backs off without heeding its context.
	errUnreachable = &net.OpError{Op: "dial", Net: "mock", Err: syscall.ENETUNREACH}
	errReset       = &net.OpError{Op: "read", Net: "mock", Err: syscall.ECONNRESET}
)

// Fault says what goes wrong with a request. The zero value lets it through.
type Fault struct {
	// Delay passes first. The request is carried out after it even if the client has given up, as a late write is.
	Delay time.Duration
	// Err refuses the request. An API error becomes the server's answer, and any other a failure of the network.
	Err error
	// LoseReply carries the request out, and then resets the connection.
	LoseReply bool
}

// Intercept has the hook decide the fate of every request from now on; nil removes it. The hook runs on the
// clients' goroutines with no lock held, so it may call the cluster, and must be safe for concurrent use.
func (c *Cluster) Intercept(hook func(Request) Fault) {
	if hook == nil {
		c.hook.Store(nil)
	} else {
		c.hook.Store(&hook)
	}
}

type countKey struct{ verb, resource, subresource string }

// Connection is one client's way to the cluster.
type Connection struct {
	lastQuery atomic.Pointer[parsedQuery]
	cluster   *Cluster
	cut       chan struct{}
	once      sync.Once
}

// Connect returns a connection that can be cut without harm to the others.
func (c *Cluster) Connect() *Connection { return &Connection{cluster: c, cut: make(chan struct{})} }

// Config returns a new client configuration, with no rate limit.
func (n *Connection) Config() *rest.Config {
	return &rest.Config{Host: "http://mockcluster.invalid", Transport: n, QPS: -1}
}

// Cut ends the connection for good, as the crash of its client would. Once it returns no write gets through, not
// even a delayed one, and the connection's watches fail.
func (n *Connection) Cut() {
	n.cluster.mu.Lock()
	defer n.cluster.mu.Unlock()
	n.once.Do(func() { close(n.cut) })
}

func (n *Connection) isCut() bool {
	select {
	case <-n.cut:
		return true
	default:
		return false
	}
}

// RoundTrip implements [http.RoundTripper].
func (n *Connection) RoundTrip(raw *http.Request) (*http.Response, error) {
	body, err := readBody(raw)
	if err != nil {
		return nil, err
	}
	if err := raw.Context().Err(); err != nil {
		return nil, err
	}
	if n.isCut() {
		return nil, errUnreachable
	}
	r := n.parse(raw, body)
	n.cluster.count(r.Request)
	var fault Fault
	if hook := n.cluster.hook.Load(); hook != nil {
		fault = (*hook)(r.Request)
	}
	if fault.Delay > 0 {
		if err := n.delay(r, fault); err != nil {
			return nil, err
		}
	}
	var response *http.Response
	err = fault.Err
	if err == nil {
		response, err = n.cluster.serve(r)
	}
	if err != nil {
		var status apierrors.APIStatus
		if !errors.As(err, &status) {
			return nil, err
		}
		response = r.refuse(status.Status())
	}
	if fault.LoseReply {
		_ = response.Body.Close()
		return nil, errReset
	}
	response.Request = raw
	return response, nil
}

func (n *Connection) delay(r *request, fault Fault) error {
	due := time.Now().Add(fault.Delay)
	timer := time.NewTimer(fault.Delay)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-n.cut:
		return errReset
	case <-r.ctx.Done():
		if fault.Err == nil && r.writes() {
			time.AfterFunc(time.Until(due), func() { _, _ = n.cluster.serveWrite(r) }) //nolint:bodyclose // Nobody reads the answer, which is in memory.
		}
		return r.ctx.Err()
	}
}

func readBody(raw *http.Request) ([]byte, error) {
	if raw.Body == nil {
		return nil, nil
	}
	defer func() { _ = raw.Body.Close() }()
	if raw.ContentLength <= 0 {
		return io.ReadAll(raw.Body)
	}
	body := make([]byte, raw.ContentLength)
	_, err := io.ReadFull(raw.Body, body)
	return body, err
}

func (c *Cluster) count(r Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts[countKey{r.Verb, r.Resource, r.Subresource}]++
}

// Requests counts the requests so far, refused ones included, under keys such as "list nodes" and
// "create pods/binding". Discovery and health checks are left out.
func (c *Cluster) Requests() map[string]int {
	c.mu.Lock()
	defer c.mu.Unlock()
	counts := map[string]int{}
	for k, n := range c.counts {
		if k.resource != "" {
			counts[k.verb+" "+joinResource(k.resource, k.subresource)] = n
		}
	}
	return counts
}

func joinResource(resource, subresource string) string {
	if subresource == "" {
		return resource
	}
	return resource + "/" + subresource
}
