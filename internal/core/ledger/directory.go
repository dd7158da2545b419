package ledger

import "hash/maphash"

// directory finds pods by UID. It is keyed by the UID's hash, since a map of
// strings reads every string again each time that it grows. The seed differs
// between runs, and nothing depends on it but speed.
type directory struct {
	seed     maphash.Seed
	byHash   map[uint64]*Pod
	collided map[string]*Pod
}

func newDirectory() directory {
	return directory{maphash.MakeSeed(), map[uint64]*Pod{}, map[string]*Pod{}}
}

func (d *directory) get(uid string) *Pod {
	if p := d.byHash[maphash.String(d.seed, uid)]; p != nil && p.Spec.UID == uid {
		return p
	}
	return d.collided[uid]
}

func (d *directory) add(p *Pod) {
	if hash := maphash.String(d.seed, p.Spec.UID); d.byHash[hash] == nil {
		d.byHash[hash] = p
	} else {
		d.collided[p.Spec.UID] = p
	}
}

func (d *directory) remove(p *Pod) {
	if hash := maphash.String(d.seed, p.Spec.UID); d.byHash[hash] == p {
		delete(d.byHash, hash)
	} else {
		delete(d.collided, p.Spec.UID)
	}
}

func (d *directory) len() int { return len(d.byHash) + len(d.collided) }
