package order

// Tree keeps items in order, and for each subtree a summary that is at least
// that of every item in it. A search so finds the first item that suits it
// without visiting the rest.
//
// It is a B+ tree. Taking an item out lowers no summary: that is left to the
// next search that is misled by one, and most never are.
type Tree[T interface{ Compare(T) int }] struct {
	root  *page[T]
	all   Summary
	loose bool // all may be too great
	// Most trees never have a second item, and need no page.
	lone  *Entry[T]
	item  T
	lead  Lead
	spare *page[T] // save allocations when pages empty at one end and split at another
}

// Entry is the position of an item in a Tree. Items embed theirs.
type Entry[T any] struct {
	page *page[T]
	slot uint64 // width for the lone item of a tree
}

// Linked reports whether the entry is in a tree.
func (e *Entry[T]) Linked() bool { return e.page != nil || e.slot == width }

// Empty reports whether the tree has no items.
func (t *Tree[T]) Empty() bool { return t.root == nil && t.lone == nil }

// Summary sums up all items, exactly.
func (t *Tree[T]) Summary() *Summary {
	if t.loose {
		t.all = t.root.tighten()
		t.loose = false
	}
	return &t.all
}

// First returns the first item of a tree that is not empty.
func (t *Tree[T]) First() T {
	if t.root == nil {
		return t.item
	}
	return t.root.items[t.root.slotAt(0)]
}

// Put adds an item, or moves it after its key has changed. The keys of all
// other items must be as they were when those were put.
func (t *Tree[T]) Put(e *Entry[T], item T, lead Lead, own *Summary) {
	if t.root == nil {
		if t.lone == nil || t.lone == e {
			t.lone = e
			t.item = item
			t.lead = lead
			t.all = *own
			e.slot = width
			return
		}
		t.root = t.newPage(false)
		t.root.fill(t.root.occupy(0), t.lone, t.item, t.lead, &t.all)
		t.forgetLone()
	}
	p := e.page
	if p == nil || p.summaries[e.slot%width] != *own {
		t.all.include(own)
		t.loose = t.loose || p != nil
	}
	switch {
	case p != nil && p == t.root:
		p.vacate(p.rankOf(e.slot))
		p.occupy(t.rankFor(p, 0, lead, item))
		p.leads[e.slot%width] = lead
		p.summaries[e.slot%width] = *own
		return
	case p != nil:
		t.unlink(e)
	}
	if t.root.count == width {
		t.deepen()
	}
	for p = t.root; p.below != nil; {
		rank := t.rankFor(p, 1, lead, item) - 1
		if p.below[p.slotAt(rank)].count == width {
			t.split(p, rank)
			continue
		}
		slot := p.slotAt(rank)
		p.summaries[slot].include(own)
		p = p.below[slot]
	}
	rank := t.rankFor(p, 0, lead, item)
	p.fill(p.occupy(rank), e, item, lead, own)
	if rank == 0 {
		p.announceFirst()
	}
}

// Summarize changes the summary of an item whose key is unchanged.
func (t *Tree[T]) Summarize(e *Entry[T], own *Summary) {
	if e.page == nil {
		t.all = *own
	}
	if e.page == nil || e.page.summaries[e.slot%width] == *own {
		return
	}
	e.page.summaries[e.slot%width] = *own
	t.loose = true
	e.page.loosen()
	for up := &e.page.up; up.page != nil; up = &up.page.up {
		up.page.summaries[up.slot%width].include(own)
	}
	t.all.include(own)
}

// Remove takes an item out. It compares no keys.
func (t *Tree[T]) Remove(e *Entry[T]) {
	if e.page == nil {
		t.forgetLone()
		*e = Entry[T]{}
	} else {
		t.loose = t.loose || !e.page.hasTwin(e.slot)
		t.unlink(e)
	}
	if t.root == nil {
		t.all = Summary{}
		t.loose = false
	}
}

func (t *Tree[T]) forgetLone() {
	var none T
	t.lone = nil
	t.item = none
}

// Search visits in order the items whose summary suits, until visit returns
// true, and reports whether it did. What suits an item's summary must suit
// every greater one. Visit must not change the tree.
func (t *Tree[T]) Search(suits func(*Summary) bool, visit func(T) bool) bool {
	switch {
	case t.Empty() || !suits(&t.all):
		return false
	case t.root == nil:
		return visit(t.item)
	case t.root.search(suits, visit):
		return true
	}
	t.Summary()
	return false
}

// Each visits all items in order.
func (t *Tree[T]) Each(visit func(T)) {
	t.Walk(false, func(item T) bool { visit(item); return false })
}

// Walk visits the items, from the first or from the last, until visit returns true.
func (t *Tree[T]) Walk(backward bool, visit func(T) bool) bool {
	return t.lone != nil && visit(t.item) || t.root != nil && t.root.walk(backward, visit)
}

// rankFor returns how many of a page's slots go before an item, given that some do.
func (t *Tree[T]) rankFor(p *page[T], some int, lead Lead, item T) int {
	for left := p.count - some; left > 0; {
		half := left >> 1
		slot := p.slotAt(some + half)
		before := p.leads[slot].before(lead)
		if p.leads[slot] == lead && p.items[slot].Compare(item) < 0 {
			before = 1
		}
		// This takes the upper half or the lower with no branch to mispredict.
		some = some + (half+1)&-before
		left = (left - before) >> 1
	}
	return some
}

func (t *Tree[T]) newPage(inner bool) *page[T] {
	p := t.spare
	if p == nil {
		p = &page[T]{order: identity}
	} else {
		t.spare = p.up.page
		p.up = Entry[T]{}
	}
	p.below = nil
	if inner {
		p.below = new([width]*page[T])
	}
	return p
}

// keep puts an empty page with the spare ones, unless there are enough. Their slots count them.
func (t *Tree[T]) keep(p *page[T]) {
	if t.spare == nil {
		t.spare = p
	} else if t.spare.up.slot < width {
		p.up = Entry[T]{t.spare, t.spare.up.slot + 1}
		t.spare = p
	}
}

// deepen puts a page above the root.
func (t *Tree[T]) deepen() {
	old := t.root
	t.root = t.newPage(true)
	t.root.adopt(0, old)
}

// split halves the full page at a rank of one that is not full.
func (t *Tree[T]) split(parent *page[T], rank int) {
	full := parent.below[parent.slotAt(rank)]
	second := t.newPage(full.below != nil)
	second.takeFrom(full, width/2)
	parent.refresh(full.up.slot)
	parent.adopt(rank+1, second)
}

// unlink empties the slot of an item or a page, and then keeps the pages from being mostly empty.
func (t *Tree[T]) unlink(e *Entry[T]) {
	p := e.page
	rank := e.page.rankOf(e.slot)
	if !p.hasTwin(e.slot) {
		p.loosen()
	}
	p.clear(p.vacate(rank))
	*e = Entry[T]{}
	switch {
	case p.count == 0 && p == t.root:
		t.root = nil
		t.keep(p)
	case p.count == 0:
		t.unlink(&p.up)
		t.keep(p)
	case p.count == 1 && p == t.root && p.below != nil:
		// The page below may have only one too, and Put needs a root that outlasts any one item.
		for t.root.count == 1 && t.root.below != nil {
			t.root = t.root.below[t.root.slotAt(0)]
		}
		t.root.up = Entry[T]{}
	default:
		if rank == 0 {
			p.announceFirst()
		}
		if p.count <= width/4 && p != t.root {
			t.merge(p)
		}
	}
}

// merge joins a page to the one before it, if half a page holds both.
func (t *Tree[T]) merge(p *page[T]) {
	parent := p.up.page
	rank := parent.rankOf(p.up.slot)
	if rank == 0 {
		return
	}
	if before := parent.below[parent.slotAt(rank-1)]; before.count+p.count <= width/2 {
		before.takeFrom(p, 0)
		parent.refresh(before.up.slot)
		t.unlink(&p.up)
		t.keep(p)
	}
}
