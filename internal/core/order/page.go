package order

import "math/bits"

const (
	width    = 16
	identity = 0xfedc_ba98_7654_3210
)

// page is a node of a Tree. A leaf has items in its slots; an inner page has
// pages, each with its first item. Slots keep their contents where they are, and
// one word says in which order they go.
type page[T any] struct {
	order uint64 // the slot of each rank, in four bits; those from count on are vacant
	count int
	up    Entry[T]
	below *[width]*page[T] // nil in a leaf
	// loose has a bit for each page below whose summary may be too great. If any
	// is set, so is this page's bit above.
	loose uint64

	leads     [width]Lead
	items     [width]T
	entries   [width]*Entry[T]
	summaries [width]Summary
}

func (p *page[T]) slotAt(rank int) uint64 { return p.order >> (4 * rank & 63) % width }

func (p *page[T]) rankOf(slot uint64) int {
	const ones = 0x1111_1111_1111_1111
	others := p.order ^ slot*ones
	return bits.TrailingZeros64((others-ones)&^others&(8*ones)) / 4
}

// occupy gives a rank to the slot that was vacated last, and returns it.
func (p *page[T]) occupy(rank int) uint64 {
	slot := p.slotAt(p.count)
	moved := span(rank, p.count)
	p.order = p.order&^moved | p.order<<4&moved&^span(rank, rank) | slot<<(4*rank&63)
	p.count++
	return slot
}

// vacate takes the slot at a rank out of the order, and returns it.
func (p *page[T]) vacate(rank int) uint64 {
	p.count--
	slot := p.slotAt(rank)
	moved := span(rank, p.count)
	p.order = p.order&^moved | p.order>>4&moved&^span(p.count, p.count) | slot<<(4*p.count&63)
	return slot
}

// span has the bits of the ranks from first to last.
func span(first, last int) uint64 { return width<<(4*last&63) - 1<<(4*first&63) }

func (p *page[T]) fill(slot uint64, e *Entry[T], item T, lead Lead, summary *Summary) {
	slot %= width
	p.leads[slot] = lead
	p.items[slot] = item
	p.entries[slot] = e
	p.summaries[slot] = *summary
	e.page = p
	e.slot = slot
}

// clear lets go of what a vacant slot points to.
func (p *page[T]) clear(slot uint64) {
	var none T
	p.items[slot%width] = none
	p.entries[slot%width] = nil
	if p.below != nil {
		p.below[slot%width] = nil
		p.loose = p.loose &^ (1 << slot)
	}
}

// adopt puts a page below this one.
func (p *page[T]) adopt(rank int, child *page[T]) {
	slot := p.occupy(rank)
	first := child.slotAt(0)
	summary := child.tighten()
	p.fill(slot, &child.up, child.items[first], child.leads[first], &summary)
	p.below[slot] = child
}

// takeFrom appends the slots of another page from a rank on. The caller refreshes both.
func (p *page[T]) takeFrom(other *page[T], rank int) {
	for rank < other.count {
		from := other.slotAt(rank)
		to := p.occupy(p.count)
		p.fill(to, other.entries[from], other.items[from], other.leads[from], &other.summaries[from])
		if p.below != nil {
			p.below[to] = other.below[from]
			p.loose = p.loose | other.loose>>from&1<<to
		}
		other.clear(other.vacate(rank))
	}
}

// announceFirst tells the pages above that this one has another first item.
func (p *page[T]) announceFirst() {
	first := p.slotAt(0)
	for up := &p.up; up.page != nil; up = &up.page.up {
		up.page.leads[up.slot%width] = p.leads[first]
		up.page.items[up.slot%width] = p.items[first]
		if up.page.slotAt(0) != up.slot {
			return
		}
	}
}

// hasTwin reports whether a leaf's summary is plainly the same without a slot.
func (p *page[T]) hasTwin(slot uint64) bool {
	other := p.slotAt(p.count - 1)
	if other == slot {
		other = p.slotAt(0)
	}
	return p.below == nil && other != slot && p.summaries[other] == p.summaries[slot%width]
}

func (p *page[T]) loosen() {
	for up := p.up; up.page != nil && up.page.loose&(1<<up.slot) == 0; up = up.page.up {
		up.page.loose |= 1 << up.slot
	}
}

// tighten returns the exact summary of a subtree.
func (p *page[T]) tighten() (all Summary) {
	for p.loose != 0 {
		p.refresh(uint64(bits.TrailingZeros64(p.loose))) //nolint:gosec // It is not negative.
	}
	for order, left := p.order, p.count; left > 0; order, left = order>>4, left-1 {
		s := &p.summaries[order%width]
		all.Mask |= s.Mask
		all.Sketch = all.Sketch.Max(s.Sketch)
	}
	return all
}

// refresh makes the summary of a page below exact.
func (p *page[T]) refresh(slot uint64) {
	p.summaries[slot%width] = p.below[slot%width].tighten()
	p.loose = p.loose &^ (1 << slot)
}

func (p *page[T]) search(suits func(*Summary) bool, visit func(T) bool) bool {
	for order, left := p.order, p.count; left > 0; order, left = order>>4, left-1 {
		switch slot := order % width; {
		case !suits(&p.summaries[slot]):
		case p.below == nil:
			if visit(p.items[slot]) {
				return true
			}
		case p.below[slot].search(suits, visit):
			return true
		case p.loose&(1<<slot) != 0:
			p.refresh(slot)
		}
	}
	return false
}

func (p *page[T]) walk(backward bool, visit func(T) bool) bool {
	for rank := range p.count {
		if backward {
			rank = p.count - 1 - rank
		}
		if slot := p.slotAt(rank); p.below == nil && visit(p.items[slot]) || p.below != nil && p.below[slot].walk(backward, visit) {
			return true
		}
	}
	return false
}
