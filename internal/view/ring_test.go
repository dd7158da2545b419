package view

import (
	"slices"
	"testing"
)

func TestARingKeepsTheLatestThroughAnySize(t *testing.T) {
	var r ring[int]
	var want []int
	for _, most := range []int{3, 0, 2*blockSize + 1, blockSize, 1, 5 * blockSize} {
		r.resize(most)
		for range 3*blockSize + 7 {
			want = append(want, r.next)
			want = want[max(len(want)-most, 0):]
			r.add(r.next)
			if got := r.all(); !slices.Equal(got, want) || r.lowest() != r.next-len(want) || len(r.blocks) > most/blockSize+2 {
				t.Fatalf("with room for %d, %d blocks hold %v from ID %d, want %v", most, len(r.blocks), got, r.lowest(), want)
			}
		}
	}
}
