package mockcluster

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// format is a media type in which the API speaks.
type format string

const (
	formatJSON     = format(runtime.ContentTypeJSON)
	formatProtobuf = format(runtime.ContentTypeProtobuf)

	protobufMagic = "k8s\x00"
)

// Field numbers, from Kubernetes' generated.proto files. Protobuf merges a message that occurs twice, so a field
// can be set in stored bytes by appending to them.
const (
	objectMetadata, podSpec, podStatus               = 1, 2, 3
	metadataVersion, metadataLabels, metadataNotes   = 6, 11, 12
	specNodeName                                     = 10
	listMetadata, listItems, listMetadataVersion     = 1, 2, 2
	envelopeType, envelopeRaw, typeVersion, typeKind = 1, 2, 1, 2
	eventType, eventObject, extensionRaw             = 1, 2, 1
	entryKey, entryValue                             = 1, 2
)

// negotiate takes the first acceptable format. It offers no tables or partial objects, which have parameters.
func negotiate(accept string, k *kind) format {
	for offer := range strings.SplitSeq(accept, ",") {
		switch f := format(strings.TrimSpace(offer)); {
		case f == formatJSON, f == formatProtobuf && k != nil && k.goType != nil:
			return f
		}
	}
	return formatJSON
}

// decodeBody reads a request's body, in either format.
func decodeBody(body []byte, into any) error {
	var err error
	if raw, ok := bytes.CutPrefix(body, []byte(protobufMagic)); !ok {
		err = utiljson.Unmarshal(body, into)
	} else if m, ok := into.(message); !ok {
		return apierrors.NewBadRequest("this resource is served as JSON only")
	} else {
		raw = lastField(raw, envelopeRaw)
		if raw == nil {
			err = errors.New("it has no object")
		} else {
			err = m.Unmarshal(raw)
		}
	}
	if err != nil {
		return apierrors.NewBadRequest("cannot decode the body: " + err.Error())
	}
	return nil
}

// appendObject appends an object that the server made or has already encoded once, so it cannot fail.
func (f format) appendObject(b []byte, gvk schema.GroupVersionKind, object runtime.Object) []byte {
	if f == formatJSON {
		object.GetObjectKind().SetGroupVersionKind(gvk)
		text, err := json.Marshal(object)
		utilruntime.Must(err)
		return append(b, text...)
	}
	data, err := object.(message).Marshal()
	utilruntime.Must(err)
	return append(appendEnvelope(b, gvk, len(data)), data...)
}

// appendRecord appends a stored object under the given revision.
func (f format) appendRecord(b []byte, k *kind, r *record, revision uint64) []byte {
	if f == formatJSON || k.fromStored != nil {
		object := k.decode(r)
		object.SetResourceVersion(formatRevision(revision))
		return f.appendObject(b, k.gvk, object)
	}
	var space [32]byte
	version := appendVersion(space[:0], revision)
	b = appendEnvelope(b, k.gvk, len(r.data)+len(r.tail)+len(version))
	return append(append(append(b, r.data...), r.tail...), version...)
}

func (f format) encodeList(k *kind, records []*record, revision uint64) []byte {
	gvk := k.gvk.GroupVersion().WithKind(k.gvk.Kind + "List")
	if f == formatJSON {
		b := fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":{"resourceVersion":"%d"},"items":[`,
			gvk.GroupVersion(), gvk.Kind, revision)
		for i, r := range records {
			if i > 0 {
				b = append(b, ',')
			}
			b = f.appendRecord(b, k, r, r.revision)
		}
		return append(b, "]}"...)
	}
	list := appendField(nil, listMetadata, appendField(nil, listMetadataVersion, formatRevision(revision)))
	var item []byte
	for _, r := range records {
		item = f.appendRecord(item[:0], k, r, r.revision)
		list = appendField(list, listItems, lastField(item[len(protobufMagic):], envelopeRaw))
	}
	return append(appendEnvelope(nil, gvk, len(list)), list...)
}

// appendEvent appends one frame of a watch around an encoded object.
func (f format) appendEvent(b []byte, what watch.EventType, object []byte) []byte {
	if f == formatJSON {
		return fmt.Appendf(b, "{\"type\":%q,\"object\":%s}\n", what, object)
	}
	b = binary.BigEndian.AppendUint32(b, uint32(fieldSize(len(what))+fieldSize(fieldSize(len(object))))) //nolint:gosec // No object is that large.
	b = appendField(b, eventType, string(what))
	b = appendHeader(b, eventObject, fieldSize(len(object)))
	return appendField(b, extensionRaw, object)
}

// appendEnvelope appends what precedes a protobuf object of the given size.
func appendEnvelope(b []byte, gvk schema.GroupVersionKind, size int) []byte {
	version := gvk.GroupVersion().String()
	b = append(b, protobufMagic...)
	b = appendHeader(b, envelopeType, fieldSize(len(version))+fieldSize(len(gvk.Kind)))
	b = appendField(appendField(b, typeVersion, version), typeKind, gvk.Kind)
	return appendHeader(b, envelopeRaw, size)
}

// appendVersion sets metadata.resourceVersion in the object that b ends.
func appendVersion(b []byte, revision uint64) []byte {
	var space [20]byte
	digits := strconv.AppendUint(space[:0], revision, 10)
	return appendField(appendHeader(b, objectMetadata, fieldSize(len(digits))), metadataVersion, digits)
}

// appendEntries adds to a map of the message that b ends.
func appendEntries(b []byte, number protowire.Number, entries map[string]string) []byte {
	for name, value := range entries {
		b = appendHeader(b, number, fieldSize(len(name))+fieldSize(len(value)))
		b = appendField(appendField(b, entryKey, name), entryValue, value)
	}
	return b
}

func appendField[T string | []byte](b []byte, number protowire.Number, value T) []byte {
	return append(appendHeader(b, number, len(value)), value...)
}

func appendHeader(b []byte, number protowire.Number, size int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(b, number, protowire.BytesType), uint64(size)) //nolint:gosec // A length is not negative.
}

// fieldSize is right for field numbers below 16, whose tag is one byte.
func fieldSize(size int) int { return 1 + protowire.SizeBytes(size) }

// lastField returns a field of a message that has only length-delimited ones. It is nil if there is none, or the message is malformed.
func lastField(data []byte, want protowire.Number) (found []byte) {
	for len(data) > 0 {
		number, kind, tagSize := protowire.ConsumeTag(data)
		if tagSize < 0 || kind != protowire.BytesType {
			return nil
		}
		value, size := protowire.ConsumeBytes(data[tagSize:])
		if size < 0 {
			return nil
		}
		data = data[tagSize+size:]
		if number == want {
			found = value
		}
	}
	return found
}
