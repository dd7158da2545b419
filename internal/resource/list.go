package resource

import (
	"slices"
	"strings"
)

// Largest is the most of one resource that a pod is counted with: 128Ti. It
// keeps sums over a cluster's pods far from the end of an int64.
const Largest = 1 << 47

// Amount is a quantity of one resource.
type Amount struct {
	Name  string
	Value int64
}

// List is a set of amounts, sorted by name. A listed zero differs from an
// absent name where the list is a limit.
type List []Amount

// ListOf returns the amounts of a map as a List.
func ListOf(amounts map[string]int64) List {
	list := make(List, 0, len(amounts))
	for name, value := range amounts {
		list = append(list, Amount{name, value})
	}
	list.Sort()
	return list
}

// Sort puts a list that was built by appending into order.
func (l List) Sort() {
	slices.SortFunc(l, func(a, b Amount) int { return strings.Compare(a.Name, b.Name) })
}

// Get returns the amount of a resource and whether it is listed.
func (l List) Get(name string) (int64, bool) {
	for _, amount := range l {
		if amount.Name == name {
			return amount.Value, true
		}
	}
	return 0, false
}

// String writes the list as "memory=1Gi,vcore=2".
func (l List) String() string {
	parts := make([]string, len(l))
	for i, amount := range l {
		parts[i] = amount.Name + "=" + Round(amount.Name, amount.Value)
	}
	return strings.Join(parts, ",")
}

// Add adds another list a number of times, which may be negative.
func (l *List) Add(other List, times int64) {
	for _, amount := range other {
		if amount.Value != 0 && times != 0 {
			own := l.entry(amount.Name)
			own.Value = Sum(own.Value, product(amount.Value, times))
		}
	}
}

// Raise lifts each amount to that of another list.
func (l *List) Raise(other List) {
	for _, amount := range other {
		own := l.entry(amount.Name)
		own.Value = max(own.Value, amount.Value)
	}
}

// entry returns the amount with a name, which it adds if need be.
func (l *List) entry(name string) *Amount {
	at, found := slices.BinarySearchFunc(*l, name, func(a Amount, name string) int { return strings.Compare(a.Name, name) })
	if !found {
		*l = slices.Insert(*l, at, Amount{Name: name})
	}
	return &(*l)[at]
}
