package watch

import (
	"hash/maphash"
	"slices"
)

var seed = maphash.MakeSeed()

// labelDecoder has pods share their labels: the whole map where a recent pod has the same, or else its strings.
type labelDecoder struct {
	maps [1024]struct {
		hash   uint64
		labels map[string]string
	}
	texts [4096]string
}

// decode takes the entries of a protobuf map.
func (d *labelDecoder) decode(entries [][]byte) map[string]string {
	const keyField, valueField = 1, 2
	var hash uint64
	for _, entry := range entries {
		hash += maphash.Bytes(seed, entry)
	}
	known := &d.maps[hash%uint64(len(d.maps))]
	differs := func(entry []byte) bool {
		value, has := known.labels[string(field(entry, keyField))]
		return !has || value != string(field(entry, valueField))
	}
	if known.hash != hash || len(known.labels) != len(entries) || slices.ContainsFunc(entries, differs) {
		known.hash = hash
		known.labels = make(map[string]string, len(entries))
		for _, entry := range entries {
			known.labels[d.text(field(entry, keyField))] = d.text(field(entry, valueField))
		}
	}
	return known.labels
}

func (d *labelDecoder) text(raw []byte) string {
	known := &d.texts[maphash.Bytes(seed, raw)%uint64(len(d.texts))]
	if *known != string(raw) {
		*known = string(raw)
	}
	return *known
}
