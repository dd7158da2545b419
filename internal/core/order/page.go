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
	slot, moved := p.slotAt(p.count), span(rank, p.count)
	p.order = p.order&^moved | p.order<<4&moved&^span(rank, rank) | slot<<(4*rank&63)
	p.count++
	return slot
}

// vacate takes the slot at a rank out of the order, and returns it.
func (p *page[T]) vacate(rank int) uint64 {
	p.count--
	slot, moved := p.slotAt(rank), span(rank, p.count)
	p.order = p.order&^moved | p.order>>4&moved&^span(p.count, p.count) | slot<<(4*p.count&63)
	return slot
}

// span has the bits of the ranks from first to last.
func span(first, last int) uint64 { return width<<(4*last&63) - 1<<(4*first&63) }

func (p *page[T]) fill(slot uint64, e *Entry[T], item T, lead Lead, summary *Summary) {
	slot %= width
	p.leads[slot], p.items[slot], p.entries[slot], p.summaries[slot] = lead, item, e, *summary
	e.page, e.slot = p, slot
}

// clear lets go of what a vacant slot points to.
func (p *page[T]) clear(slot uint64) {
	var none T
	if p.items[slot%width], p.entries[slot%width] = none, nil; p.below != nil {
		p.below[slot%width], p.loose = nil, p.loose&^(1<<slot)
	}
}

// adopt puts a page below this one.
func (p *page[T]) adopt(rank int, child *page[T]) {
	slot, first, summary := p.occupy(rank), child.slotAt(0), child.tighten()
	p.fill(slot, &child.up, child.items[first], child.leads[first], &summary)
	p.below[slot] = child
}

// takeFrom appends the slots of another page from a rank on. The caller refreshes both.
func (p *page[T]) takeFrom(other *page[T], rank int) {
	for rank < other.count {
		from, to := other.slotAt(rank), p.occupy(p.count)
		if p.fill(to, other.entries[from], other.items[from], other.leads[from], &other.summaries[from]); p.below != nil {
			p.below[to], p.loose = other.below[from], p.loose|other.loose>>from&1<<to
		}
		other.clear(other.vacate(rank))
	}
}

// announceFirst tells the pages above that this one has another first item.
func (p *page[T]) announceFirst() {
	first := p.slotAt(0)
	for up := &p.up; up.page != nil; up = &up.page.up {
		if up.page.leads[up.slot%width], up.page.items[up.slot%width] = p.leads[first], p.items[first]; up.page.slotAt(0) != up.slot {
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
	p.summaries[slot%width], p.loose = p.below[slot%width].tighten(), p.loose&^(1<<slot)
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
