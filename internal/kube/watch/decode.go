package watch

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/allot-scheduler/allot/internal/kube"
	"github.com/allot-scheduler/allot/internal/kube/translate"
)

// Decoding pods is most of a scheduler's work, and keeping them most of its
// memory. So a pod's bytes are split before they are decoded: what is never read
// is dropped, and what like pods have in common is decoded once and shared. As
// with any object from an informer, nobody may change the result.
//
// Sharing only saves time and memory. Like pods are not always shared, so other
// packages may cache by pointer but must give the same answers without it.
// FuzzSplitAgreesWithUnmarshal compares the split with Kubernetes' own decoder.

// podClient returns a client of the core group that decodes pods that way.
func podClient(client *kube.Client) (rest.Interface, error) {
	config := rest.CopyConfig(client.Config)
	config.APIPath = "/api"
	config.GroupVersion = &v1.SchemeGroupVersion
	usual := scheme.Codecs.WithoutConversion()
	types := slices.Clone(usual.SupportedMediaTypes())
	for i := range types {
		if types[i].MediaType == runtime.ContentTypeProtobuf {
			stream := *types[i].StreamSerializer
			stream.Serializer = eventDecoder{stream.Serializer}
			types[i].Serializer = &podDecoder{Serializer: types[i].Serializer}
			types[i].StreamSerializer = &stream
		}
	}
	config.NegotiatedSerializer = serializers{usual, types}
	return rest.RESTClientForConfigAndClient(config, client.HTTP)
}

type serializers struct {
	runtime.NegotiatedSerializer
	types []runtime.SerializerInfo
}

func (s serializers) SupportedMediaTypes() []runtime.SerializerInfo { return s.types }

// eventDecoder lets a watch event point into its frame, where the usual one
// copies the object out. client-go decodes the object before it reads on.
type eventDecoder struct{ runtime.Serializer }

var (
	eventKind = v1.SchemeGroupVersion.WithKind(metav1.WatchEventKind)
	podKind   = v1.SchemeGroupVersion.WithKind("Pod")
	listKind  = v1.SchemeGroupVersion.WithKind("PodList")
)

func (d eventDecoder) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	const typeField, objectField, rawField = 1, 2, 1
	event, ok := into.(*metav1.WatchEvent)
	if !ok {
		return d.Serializer.Decode(data, defaults, into)
	}
	event.Type = string(field(data, typeField))
	event.Object.Raw = field(field(data, objectField), rawField)
	return event, &eventKind, nil
}

type podDecoder struct {
	runtime.Serializer

	mu     sync.Mutex
	meta   part[metav1.ObjectMeta, *metav1.ObjectMeta]
	spec   part[v1.PodSpec, *v1.PodSpec]
	status part[v1.PodStatus, *v1.PodStatus]
	labels labelDecoder
}

var errMalformed = errors.New("malformed protobuf in a pod")

// Decode leaves all but pods and lists of pods to the usual serializer.
func (d *podDecoder) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	// Kubernetes wraps a message in a runtime.Unknown, behind four magic bytes.
	const typeField, kindField, rawField = 1, 2, 2
	envelope, _ := bytes.CutPrefix(data, []byte("k8s\x00"))
	kind := field(field(envelope, typeField), kindField)
	message := field(envelope, rawField)
	switch {
	case into != nil:
	case string(kind) == "Pod":
		pod := &v1.Pod{}
		return pod, &podKind, d.decodePod(message, pod)
	case string(kind) == "PodList":
		list := &v1.PodList{}
		return list, &listKind, d.decodeList(message, list)
	}
	return d.Serializer.Decode(data, defaults, into)
}

func (d *podDecoder) decodeList(message []byte, list *v1.PodList) error {
	const itemsField = 2
	for len(message) > 0 {
		number, whole, value := next(message)
		var err error
		switch {
		case whole == nil:
			err = errMalformed
		case number == itemsField:
			list.Items = append(list.Items, v1.Pod{})
			err = d.decodePod(value, &list.Items[len(list.Items)-1])
		default:
			err = list.Unmarshal(whole)
		}
		if err != nil {
			return err
		}
		message = message[len(whole):]
	}
	return nil
}

func (d *podDecoder) decodePod(message []byte, pod *v1.Pod) error {
	const metaField, specField, statusField = 1, 2, 3
	d.mu.Lock()
	defer d.mu.Unlock()
	d.meta.reset()
	d.spec.reset()
	d.status.reset()
	for len(message) > 0 {
		number, whole, value := next(message)
		if whole == nil ||
			number == metaField && !d.meta.split(value, metaPlan) ||
			number == specField && !d.spec.split(value, specPlan) ||
			number == statusField && !d.status.split(value, statusPlan) {
			return errMalformed
		}
		message = message[len(whole):]
	}
	if err := cmp.Or(d.meta.decode(&pod.ObjectMeta), d.spec.decode(&pod.Spec), d.status.decode(&pod.Status)); err != nil {
		return err
	}
	if len(d.meta.labels) > 0 {
		pod.Labels = d.labels.decode(d.meta.labels)
	}
	if d.meta.grant != nil {
		// The template keeps its own map, and goes on serving like pods.
		const valueField = 2
		annotations := make(map[string]string, len(pod.Annotations)+1)
		maps.Copy(annotations, pod.Annotations)
		annotations[translate.GrantKey] = string(field(d.meta.grant, valueField))
		pod.Annotations = annotations
	}
	return nil
}
