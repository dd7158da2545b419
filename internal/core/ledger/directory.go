package ledger

import "hash/maphash"

// directory finds pods by UID. It is a table with linear probing, in which a
// look-up reads one line of memory where a map reads three, and growing reads no
// UID. The seed differs between runs, and nothing depends on it but speed.
type directory struct {
	seed  maphash.Seed
	slots []listing // a power of two of them, at most half in use
	count int
}

type listing struct {
	hash uint64
	pod  *Pod
}

func newDirectory() directory { return directory{seed: maphash.MakeSeed(), slots: make([]listing, 16)} }

func (d *directory) mask() uint64 { return uint64(len(d.slots) - 1) } //nolint:gosec // It is positive.

func (d *directory) get(uid string) *Pod {
	hash, mask := maphash.String(d.seed, uid), d.mask()
	for at := hash & mask; ; at = (at + 1) & mask {
		if l := d.slots[at]; l.pod == nil || l.hash == hash && l.pod.Spec.UID == uid {
			return l.pod
		}
	}
}

func (d *directory) add(p *Pod) {
	if d.count++; 2*d.count > len(d.slots) {
		old := d.slots
		d.slots = make([]listing, 2*len(old))
		for _, l := range old {
			if l.pod != nil {
				d.put(l)
			}
		}
	}
	d.put(listing{maphash.String(d.seed, p.Spec.UID), p})
}

func (d *directory) put(l listing) {
	at := l.hash & d.mask()
	for d.slots[at].pod != nil {
		at = (at + 1) & d.mask()
	}
	d.slots[at] = l
}

// remove closes the gap with the listings after it that it would hide.
func (d *directory) remove(p *Pod) {
	mask := d.mask()
	gap := maphash.String(d.seed, p.Spec.UID) & mask
	for d.slots[gap].pod != p {
		gap = (gap + 1) & mask
	}
	for at := (gap + 1) & mask; d.slots[at].pod != nil; at = (at + 1) & mask {
		if (at-d.slots[at].hash)&mask >= (at-gap)&mask {
			d.slots[gap], gap = d.slots[at], at
		}
	}
	d.slots[gap] = listing{}
	d.count--
}
