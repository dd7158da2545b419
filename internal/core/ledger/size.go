package ledger

import (
	"encoding/binary"
	"slices"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Size is a request, shared by all pods that make it. Its exported fields never change.
type Size struct {
	List    resource.List
	Request resource.Vector
	Sketch  resource.Sketch
	// Unknown is set if the list names a resource that neither a node nor the
	// configuration has named. That resource is not in the vector.
	Unknown bool
	// GPUs is what it asks for of the resource GPU, which is the first such in the list. It is 0 if there is none.
	GPUs    int64
	GPU     resource.ID
	Devices bool // it asks for any

	key  string
	pods int
}

// Pods is the number of pods that make the request.
func (s *Size) Pods() int { return s.pods }

type sizes struct {
	byKey map[string]*Size
	key   []byte
	known int // names when the sizes were last resolved
}

// sizeOf returns the shared record of a request. It lives while a pod has it.
func (l *Ledger) sizeOf(list resource.List) *Size {
	key := l.sizes.key[:0]
	for _, amount := range list {
		key = append(key, amount.Name...)
		key = append(key, 0)
		key = binary.AppendVarint(key, amount.Value)
	}
	l.sizes.key = key
	size := l.sizes.byKey[string(key)]
	if size == nil {
		size = l.Measure(list)
		size.key = string(key)
		l.sizes.byKey[size.key] = size
	}
	return size
}

// Measure returns a size that no pod shares. It holds until another resource becomes known.
func (l *Ledger) Measure(list resource.List) *Size {
	size := &Size{List: list}
	for _, amount := range list {
		if id, ok := l.names.Lookup(amount.Name); ok && amount.Value > 0 {
			size.Request.Set(id, min(amount.Value, resource.Largest))
			size.Devices = size.Devices || l.names.IsDevice(id)
			if size.GPUs == 0 && resource.IsGPU(amount.Name) {
				size.GPU = id
				size.GPUs = size.Request[id]
			}
		} else if amount.Value > 0 {
			size.Unknown = true
		}
	}
	size.Sketch = size.Request.Sketch()
	return size
}

func (l *Ledger) countSize(size *Size, sign int64) {
	size.pods += int(sign)
	if size.pods == 0 && l.sizes.byKey[size.key] == size {
		delete(l.sizes.byKey, size.key)
	}
	// A trial that is undone may give a shared size back to its last pod.
	shared := size.key != ""
	if sign > 0 && size.pods == 1 && shared && l.sizes.byKey[size.key] == nil {
		l.sizes.byKey[size.key] = size
	}
}

// Resolve counts in the resources that have become known since the last call.
func (l *Ledger) Resolve() {
	if l.sizes.known == l.names.Len() {
		return
	}
	isNew := func(amount resource.Amount) bool {
		id, ok := l.names.Lookup(amount.Name)
		return ok && int(id) >= l.sizes.known
	}
	outdated := map[*Size]bool{}
	for key, size := range l.sizes.byKey {
		if size.Unknown && slices.ContainsFunc(size.List, isNew) {
			outdated[size] = true
			delete(l.sizes.byKey, key)
		}
	}
	l.sizes.known = l.names.Len()
	if len(outdated) == 0 {
		return
	}
	for _, p := range l.pods {
		if outdated[p.Size()] {
			to := p.standing
			to.Size = l.sizeOf(p.Spec().Request)
			l.move(p, to)
		}
	}
}
