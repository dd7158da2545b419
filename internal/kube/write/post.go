package write

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/kube"
)

// poster sends Bindings over the clientset's own connection, with its
// credentials. A rest.Request would cost several times the rest of a pod's way,
// and its silent retries would hide the server's overload from the window.
type poster struct {
	transport http.RoundTripper
	root      url.URL     // of the core group
	header    http.Header // shared, since a transport may not change a request
	deadline  atomic.Pointer[deadline]
}

// deadline is shared by the Bindings of one moment, since a timer for each would cost more than encoding it.
type deadline struct {
	context.Context
	cancel context.CancelFunc // never called: the time or the parent ends it
	stale  time.Time
}

// bounded returns a context that ends within callTimeout, and at most a moment sooner. The parent must always be the same.
func (p *poster) bounded(parent context.Context, now time.Time) context.Context {
	const moment = 100 * time.Millisecond
	d := p.deadline.Load()
	if d == nil || now.After(d.stale) {
		d = &deadline{stale: now.Add(moment)}
		d.Context, d.cancel = context.WithDeadline(parent, now.Add(callTimeout)) //nolint:gosec // See cancel.
		p.deadline.Store(d)
	}
	return d.Context
}

// message is what one request points to, in one allocation.
type message struct {
	bytes.Reader
	target url.URL
	body   []byte
}

func (*message) Close() error { return nil }

// again is for a transport whose connection has gone away before the body was sent.
func (m *message) again() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(m.body)), nil }

func newPoster(client *kube.Client) *poster {
	return &poster{
		transport: client.HTTP.Transport, root: *client.CoreV1().RESTClient().Get().Timeout(callTimeout).URL(),
		header: http.Header{
			"Content-Type": {runtime.ContentTypeProtobuf}, "Accept": {client.Config.AcceptContentTypes}, "User-Agent": {client.Config.UserAgent},
		},
	}
}

// post sends one Binding. An answer that is no success is an *apierrors.StatusError.
func (p *poster) post(ctx context.Context, now time.Time, pod *ledger.PodSpec, node string) error {
	m := &message{target: p.root, body: encodeBinding(pod, node)}
	m.target.Path += "/namespaces/" + pod.Namespace + "/pods/" + pod.Name + "/binding"
	m.Reset(m.body)
	request := (&http.Request{
		Method: http.MethodPost, URL: &m.target, Header: p.header, ContentLength: m.Size(), Body: m, GetBody: m.again,
	}).WithContext(p.bounded(ctx, now))
	response, err := p.transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode/100 == 2 {
		_, _ = io.Copy(io.Discard, response.Body) // so that the connection can be used again
		return nil
	}
	return refusal(response, pod.Name)
}

// encodeBinding writes a v1.Binding as Kubernetes' protobuf serializer would,
// without its empty fields. The pod's UID keeps it from a successor of the same name.
func encodeBinding(pod *ledger.PodSpec, node string) []byte {
	text := func(to []byte, number protowire.Number, value string) []byte {
		return protowire.AppendString(protowire.AppendTag(to, number, protowire.BytesType), value)
	}
	nested := func(to []byte, number protowire.Number, value []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(to, number, protowire.BytesType), value)
	}
	var part, whole [256]byte
	binding := nested(whole[:0], 1, text(text(text(part[:0], 1, pod.Name), 3, pod.Namespace), 5, pod.UID)) // metadata
	binding = nested(binding, 2, text(text(part[:0], 1, "Node"), 3, node))                                 // target
	envelope := append(make([]byte, 0, len(binding)+32), "k8s\x00"...)
	return nested(nested(envelope, 1, text(text(part[:0], 1, "v1"), 2, "Binding")), 2, binding)
}

func refusal(response *http.Response, pod string) error {
	const longest = 64 << 10
	text, _ := io.ReadAll(io.LimitReader(response.Body, longest)) // The code alone is an answer.
	if object, _, err := scheme.Codecs.UniversalDeserializer().Decode(text, nil, nil); err == nil {
		if status, ok := object.(*metav1.Status); ok && status.Code != 0 {
			return &apierrors.StatusError{ErrStatus: *status}
		}
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	return apierrors.NewGenericServerResponse(response.StatusCode, http.MethodPost, v1.Resource("pods"), pod, clip(string(text)), seconds, true)
}
