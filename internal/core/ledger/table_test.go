package ledger

import "testing"

func TestATableHasAValueForEachPod(t *testing.T) {
	b := newBooks(t)
	first := b.add("first")
	second := b.add("second")
	var table Table[string]
	table.Delete(second)
	table.Set(second, "two")
	if table.Get(first) != "" || table.Get(second) != "two" {
		t.Fatalf("the values are %q and %q", table.Get(first), table.Get(second))
	}
	table.Set(first, "one")
	table.Delete(second)
	if table.Get(first) != "one" || table.Get(second) != "" {
		t.Errorf("the values are %q and %q", table.Get(first), table.Get(second))
	}
}

func TestASlotIsUsedAgainOnlyOnceItsPodsRemovalIsPublished(t *testing.T) {
	b := newBooks(t)
	gone := b.add("gone")
	var table Table[string]
	table.Set(gone, "old")
	b.Remove(gone)
	table.Set(b.add("early"), "early")
	if table.Get(gone) != "old" {
		t.Fatal("followers would not find the value of the pod that has gone")
	}

	b.Publish()
	heir := b.add("heir")
	if heir.slot != gone.slot || table.Get(heir) != "" {
		t.Fatalf("the next pod has slot %d and the value %q", heir.slot, table.Get(heir))
	}
	table.Set(heir, "new")
	table.Delete(gone)
	if table.Get(heir) != "new" || table.Get(gone) != "" {
		t.Errorf("the values are %q and %q", table.Get(heir), table.Get(gone))
	}
}

func TestTheStandInsOfTrialsGiveTheirSlotsBack(t *testing.T) {
	b := newBooks(t)
	p := b.add("p")
	for range 10 {
		mark := b.Mark()
		b.standIn(p)
		b.Rollback(mark)
		b.Publish()
	}
	if b.slots.made != 2 {
		t.Errorf("%d slots were made for two records at a time", b.slots.made)
	}
}
