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
