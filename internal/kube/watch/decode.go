package watch

import (
	"bytes"
	"errors"
	"hash/maphash"
	"slices"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/allot-scheduler/allot/internal/kube"
)

// Decoding pods is most of a scheduler's work, and holding them most of its
// memory. So a pod's bytes are split before they are decoded: what is never read
// is dropped, and what like pods have in common is decoded once and shared. As
// with any object from an informer, nobody may change the result.

// podClient returns a client of the core group that decodes pods that way.
func podClient(client *kube.Client) (rest.Interface, error) {
	config := rest.CopyConfig(client.Config)
	config.APIPath, config.GroupVersion = "/api", &v1.SchemeGroupVersion
	usual := scheme.Codecs.WithoutConversion()
	types := slices.Clone(usual.SupportedMediaTypes())
	for i := range types {
		if types[i].MediaType == runtime.ContentTypeProtobuf {
			stream := *types[i].StreamSerializer
			stream.Serializer = eventDecoder{stream.Serializer}
			types[i].Serializer, types[i].StreamSerializer = &podDecoder{Serializer: types[i].Serializer}, &stream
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
	event.Type, event.Object.Raw = string(field(data, typeField)), field(field(data, objectField), rawField)
	return event, &eventKind, nil
}

// templateBytes bounds the encoded size of the shared parts that are kept for reuse.
const templateBytes = 4 << 20

type podDecoder struct {
	runtime.Serializer

	mu          sync.Mutex
	templates   map[string]*v1.Pod
	size        int
	shared, own []byte
	labels      [][]byte
	texts       [1024]string // recent keys and values of labels, by hash
}

var errMalformed = errors.New("malformed protobuf in a pod")

// Decode leaves all but pods and lists of pods to the usual serializer.
func (d *podDecoder) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	// Kubernetes wraps a message in a runtime.Unknown, behind four magic bytes.
	const typeField, kindField, rawField = 1, 2, 2
	envelope, _ := bytes.CutPrefix(data, []byte("k8s\x00"))
	kind, message := field(field(envelope, typeField), kindField), field(envelope, rawField)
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
	d.mu.Lock()
	defer d.mu.Unlock()
	d.shared, d.own, d.labels = d.shared[:0], d.own[:0], d.labels[:0]
	if !d.split(message, podPlan) {
		return errMalformed
	}
	template := d.templates[string(d.shared)]
	if template == nil {
		template = &v1.Pod{}
		if err := template.Unmarshal(d.shared); err != nil {
			return err
		}
		if d.size += len(d.shared); d.templates == nil || d.size > templateBytes {
			d.templates, d.size = map[string]*v1.Pod{}, len(d.shared)
		}
		d.templates[string(d.shared)] = template
	}
	*pod = *template
	if len(d.labels) > 0 {
		pod.Labels = make(map[string]string, len(d.labels))
		for _, entry := range d.labels {
			pod.Labels[d.text(field(entry, 1))] = d.text(field(entry, 2))
		}
	}
	return pod.Unmarshal(d.own) // It adds to what is there, and no own field is.
}

var textSeed = maphash.MakeSeed()

// text returns a string that other pods' labels have, if there is one at hand.
func (d *podDecoder) text(raw []byte) string {
	known := &d.texts[maphash.Bytes(textSeed, raw)%uint64(len(d.texts))]
	if *known != string(raw) {
		*known = string(raw)
	}
	return *known
}

// split appends the fields of a message to the shared and the own bytes, by a plan.
func (d *podDecoder) split(message []byte, p plan) bool {
	for len(message) > 0 {
		number, whole, value := next(message)
		if whole == nil {
			return false
		}
		message = message[len(whole):]
		var r rule
		if int(number) < len(p) {
			r = p[number]
		}
		switch {
		case r.keep != nil && !r.keep(value):
		case r.within != nil:
			shared, own := len(d.shared), len(d.own)
			if !d.split(value, r.within) {
				return false
			}
			if d.shared = wrap(d.shared, shared, number); len(d.own) > own {
				d.own = wrap(d.own, own, number)
			}
		case r.label:
			d.labels = append(d.labels, value)
		case r.own:
			d.own = append(d.own, whole...)
		default:
			d.shared = append(d.shared, whole...)
		}
	}
	return true
}

// wrap makes the bytes from an offset on into one field.
func wrap(buffer []byte, from int, number protowire.Number) []byte {
	var storage [16]byte
	header := protowire.AppendTag(storage[:0], number, protowire.BytesType)
	header = protowire.AppendVarint(header, uint64(len(buffer[from:])))
	return slices.Insert(buffer, from, header...)
}

// next returns a message's first field, whole, and its value if that is bytes.
// Whole is nil if the message is malformed.
func next(message []byte) (number protowire.Number, whole, value []byte) {
	number, kind, tag := protowire.ConsumeTag(message)
	if tag < 0 {
		return 0, nil, nil
	}
	var length int
	if kind == protowire.BytesType {
		value, length = protowire.ConsumeBytes(message[tag:])
	} else {
		length = protowire.ConsumeFieldValue(number, kind, message[tag:])
	}
	if length < 0 {
		return 0, nil, nil
	}
	return number, message[:tag+length], value
}

// field returns the bytes of a message's first field with a number, or nil.
func field(message []byte, want protowire.Number) []byte {
	for len(message) > 0 {
		number, whole, value := next(message)
		if whole == nil || number == want {
			return value
		}
		message = message[len(whole):]
	}
	return nil
}
