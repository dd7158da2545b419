package watch

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// templateBytes limits the encoded size of what each part keeps for reuse.
const templateBytes = 2 << 20

// part decodes a pod's metadata, spec or status. Each has its own templates, so
// that pods of different owners still share a spec.
type part[T any, P interface {
	*T
	Unmarshal([]byte) error
}] struct {
	pieces
	templates map[string]*T
	size      int
}

// decode fills in a part from its pieces.
func (p *part[T, P]) decode(into P) error {
	template := p.templates[string(p.shared)]
	if template == nil {
		template = new(T)
		if err := P(template).Unmarshal(p.shared); err != nil {
			return err
		}
		p.size += len(p.shared)
		if p.templates == nil || p.size > templateBytes {
			p.templates = map[string]*T{}
			p.size = len(p.shared)
		}
		p.templates[string(p.shared)] = template
	}
	*into = *template
	// Unmarshal merges into what is there. No field is both own and shared, so
	// it writes to nothing that the template points to.
	return into.Unmarshal(p.own)
}

// pieces are the encoded fields of one message that a plan keeps: those that like
// pods may share, those of this pod alone, the entries of its labels, and that of its grant.
type pieces struct {
	shared, own []byte
	labels      [][]byte
	grant       []byte
}

func (p *pieces) reset() {
	clear(p.labels) // They point into the last message, which may be a whole list.
	p.shared = p.shared[:0]
	p.own = p.own[:0]
	p.labels = p.labels[:0]
	p.grant = nil
}

// split adds the fields of a message, and reports whether it is well formed.
func (p *pieces) split(message []byte, by plan) bool {
	for len(message) > 0 {
		number, whole, value := next(message)
		if whole == nil {
			return false
		}
		message = message[len(whole):]
		r := &shared
		if int(number) < len(by) {
			r = &by[number]
		}
		switch {
		case r.keep != nil && !r.keep(value):
		case r.within != nil:
			from := len(p.shared)
			if !p.split(value, r.within) {
				return false
			}
			p.shared = wrap(p.shared, from, number)
		case r.label:
			p.labels = append(p.labels, value)
		case r.isGrant != nil && r.isGrant(value):
			p.grant = value
		case r.own:
			p.own = append(p.own, whole...)
		default:
			p.shared = append(p.shared, whole...)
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
	// Most fields have a tag of one byte, and then one byte of length.
	if len(message) > 1 && message[0]&0x87 == byte(protowire.BytesType) && message[0] > 7 && message[1] < 0x80 {
		if end := 2 + int(message[1]); end <= len(message) {
			return protowire.Number(message[0] >> 3), message[:end], message[2:end]
		}
	}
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
