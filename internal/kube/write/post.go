package write

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"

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
}

func newPoster(client *kube.Client) *poster {
	return &poster{
		transport: client.HTTP.Transport, root: *client.CoreV1().RESTClient().Get().Timeout(callTimeout).URL(),
		header: http.Header{
			"Content-Type": {runtime.ContentTypeProtobuf}, "Accept": {client.Config.AcceptContentTypes}, "User-Agent": {client.Config.UserAgent},
		},
	}
}

// post sends one Binding. An answer that is no success is an *apierrors.StatusError.
func (p *poster) post(ctx context.Context, pod *ledger.PodSpec, node string) error {
	body := encodeBinding(pod, node)
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	target := p.root
	target.Path += "/namespaces/" + pod.Namespace + "/pods/" + pod.Name + "/binding"
	request := (&http.Request{
		Method: http.MethodPost, URL: &target, Header: p.header, ContentLength: int64(len(body)),
		// The transport asks for the body again if a connection goes away before it is sent.
		GetBody: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil },
	}).WithContext(ctx)
	request.Body, _ = request.GetBody()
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
	message := func(to []byte, number protowire.Number, value []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(to, number, protowire.BytesType), value)
	}
	var part, whole [256]byte
	binding := message(whole[:0], 1, text(text(text(part[:0], 1, pod.Name), 3, pod.Namespace), 5, pod.UID)) // metadata
	binding = message(binding, 2, text(text(part[:0], 1, "Node"), 3, node))                                 // target
	envelope := append(make([]byte, 0, len(binding)+32), "k8s\x00"...)
	return message(message(envelope, 1, text(text(part[:0], 1, "v1"), 2, "Binding")), 2, binding)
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
